"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const setHidden = (element, hidden) => element.hidden === hidden || (element.hidden = hidden);

// The filter. A row stays when it fits every word: a port or a range, a node or a group of nodes, or a name.

const pageIndex = document.getElementById("index").dataset;
const nodeNames = all(".names").flatMap((list) => list.textContent.split("\n"));
const nodeSets = JSON.parse(pageIndex.nodeSets);
const PORTS = /^(\d+)(?:-(\d+))?(?:\/(\w*))?$/;
let items, maps;

function portsOf(text) {
  const [, first, last, protocol] = text.toLowerCase().match(PORTS) ?? [];
  return { first: Number(first), last: Number(last ?? first), protocol: protocol ?? "" };
}

const overlap = (one, other) => one.first <= other.last && other.first <= one.last;
const positionsIn = (edges) =>
  edges.flatMap((start, at) => (at % 2 ? [] : Array.from({ length: edges[at + 1] - start }, (_, step) => start + step)));

// For each set of nodes, whether it holds one that fits.
function setsWithNode(fits) {
  const before = [0];
  nodeNames.forEach((name, at) => before.push(before[at] + fits(name.toLowerCase(), at)));
  return nodeSets.map((edges) => edges.some((start, at) => at % 2 === 0 && before[edges[at + 1]] > before[start]));
}

// A label or a name answers to its whole, to what follows a slash, and to either side of an equals sign.
function isCalled(name, word) {
  const [key, value] = name.split("=");
  return [name, key, value].some((part) => part === word || part?.endsWith(`/${word}`));
}

function testFor(word, notes) {
  if (PORTS.test(word)) {
    const wanted = portsOf(word);
    if (overlap(wanted, portsOf(pageIndex.nodePorts))) notes.push(`${word} is in the NodePort range`);
    if (overlap(wanted, portsOf(pageIndex.sourcePorts))) notes.push(`${word} is in the source-port range`);
    const fits = (held) => overlap(held, wanted) && (!held.protocol || held.protocol.startsWith(wanted.protocol));
    return (item) => item.ports.some(fits);
  }
  if (["tcp", "udp", "sctp"].includes(word)) return (item) => item.ports.some((held) => held.protocol === word);
  // A whole name beats a part, so that n1 does not find n10.
  const labels = Object.entries(JSON.parse(pageIndex.nodeLabels)).map(([label, set]) => [label.toLowerCase(), set]);
  const words = [...items, ...maps.flatMap((map) => map.rows.flatMap((row) => row.chips))].flatMap((item) => item.words);
  const names = [...nodeNames.map((name) => name.toLowerCase()), ...labels.map(([label]) => label), ...words];
  const isWhole = (name) => isCalled(name, word.replace(/^role\//, "")) || name.startsWith(`${word}.`);
  const isSeverity = ["error", "warning", "info", "waived"].includes(word);
  const fits = isSeverity || names.some(isWhole) ? isWhole : (name) => name.includes(word);
  if (!isSeverity && !names.some(fits)) notes.push(`nothing in this report is called ${word}`);
  const labelled = new Set(labels.filter(([label]) => fits(label)).flatMap(([, set]) => positionsIn(nodeSets[set])));
  const sets = setsWithNode((name, at) => labelled.has(at) || fits(name));
  return (item) => sets[item.nodes] || item.words.some(fits);
}

function itemOf(element, { words, ports, nodes } = element.dataset) {
  return { element, words: words.toLowerCase().split(/[ ,]/), ports: ports ? ports.split(" ").map(portsOf) : [], nodes };
}

function mapOf(element) {
  const columns = all("thead th", element).map((heading) => heading.dataset);
  const chipOf = (chip, row) => {
    const { nodes, group } = columns[chip.parentNode.cellIndex];
    const ports = row.dataset.port + row.querySelector("small").textContent;
    return itemOf(chip, { words: `${chip.title} ${chip.dataset.tags} ${group}`, ports, nodes });
  };
  const rows = all("tr[data-port]", element).map((row) => ({
    row,
    chips: all(".chip", row).map((chip) => chipOf(chip, row)),
  }));
  return { element, rows, width: columns.length };
}

function filterMap({ element, rows, width }, show) {
  const used = new Set();
  for (const { row, chips } of rows) {
    const shown = chips.filter(show);
    shown.forEach((chip) => used.add(chip.element.parentNode.cellIndex));
    setHidden(row, !shown.length);
  }
  for (let column = 1; column < width; column++) element.classList.toggle(`without-${column}`, !used.has(column));
  element.dataset.columns = used.size;
  setHidden(element, !used.size);
}

function filter(query) {
  items ??= all("[data-words]").map((element) => itemOf(element));
  maps ??= all(".map").map(mapOf);
  const notes = [];
  const tests = query.toLowerCase().split(/[\s,]+/).filter(Boolean).map((word) => testFor(word, notes));
  const show = (item) => {
    const fits = tests.every((test) => test(item));
    setHidden(item.element, !fits);
    return fits;
  };
  const shown = items.filter(show).map((item) => item.element);
  maps.forEach((map) => filterMap(map, show));
  all(".notes").forEach((fold) => setHidden(fold, !fold.querySelector(".finding:not([hidden])")));
  const tally = (kind) => `${shown.filter((one) => one.matches(`.${kind}`)).length} of ${all(`.${kind}`).length} ${kind}s`;
  const summary = [`${tally("finding")}, ${tally("workload")}`, ...notes].join("; ");
  document.querySelector("output").value = tests.length ? summary : "";
  document.body.classList.toggle("filtered", tests.length > 0);
  for (const section of all("section")) {
    section.classList.toggle("empty", !section.querySelector("[data-words]:not([hidden]), .map:not([hidden])"));
  }
  if (tests.length) all(".unfolds").forEach((details) => (details.open = true));
}

// The address holds the view, as #TARGET&filter=WORDS, so that a reload or a shared link shows the same.

const field = document.getElementById("filter");
const addressOf = (target, query) => `#${target}${query ? `&filter=${encodeURIComponent(query)}` : ""}`;

function showAddress() {
  const [id] = location.hash.slice(1).split("&");
  const query = new URLSearchParams(location.hash.slice(1)).get("filter") ?? "";
  if (query || field.value) filter((field.value = query));
  all(".target").forEach((one) => one.classList.remove("target"));
  const target = document.getElementById(id);
  if (!target) return;
  target.classList.add("target");
  all("details.target, .notes:has(.target), #reserved.target details").forEach((one) => (one.open = true));
  target.scrollIntoView();
}

field.hidden = false;
field.addEventListener("input", () => {
  filter(field.value);
  history.replaceState(null, "", addressOf("", field.value));
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === field) return;
  event.preventDefault();
  field.focus();
});
document.addEventListener("click", (event) => {
  const id = event.target.closest("a[href^='#']")?.hash.slice(1);
  if (!id || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  // The filter stays, unless it hides where the link leads.
  history.pushState(null, "", addressOf(id, document.getElementById(id).hidden ? "" : field.value));
  showAddress();
});
addEventListener("hashchange", showAddress);

// The map's headings stick just below the bar, whose height depends on what it holds.
const bar = document.querySelector("nav");
const measureBar = () => document.documentElement.style.setProperty("--bar", `${bar.offsetHeight}px`);
new ResizeObserver(measureBar).observe(bar);

// A long list of nodes is cut short until someone asks for it.

for (const list of all("[data-all]")) {
  const button = Object.assign(document.createElement("button"), { type: "button", ariaLabel: "Show all" });
  button.addEventListener("click", () => {
    list.textContent = positionsIn(nodeSets[list.dataset.all]).map((at) => nodeNames[at]).sort().join(", ");
    button.remove();
  });
  list.after(button);
}

// Copying a fix: its lines of inventory where it has any, else all of it.

async function copy(source, button) {
  const lines = source.textContent.trimEnd().split("\n");
  const indent = Math.min(...lines.map((line) => line.search(/\S|$/)));
  try {
    await navigator.clipboard.writeText(lines.map((line) => line.slice(indent)).join("\n"));
    button.ariaLabel = "Copied";
  } catch {
    // A page served over plain HTTP has no clipboard.
    getSelection().selectAllChildren(source);
    button.ariaLabel = "Selected";
  }
}

for (const source of all(".fix pre, .fix:not(:has(pre))")) {
  const button = Object.assign(document.createElement("button"), { type: "button", ariaLabel: "Copy" });
  button.addEventListener("click", () => copy(source, button));
  button.addEventListener("blur", () => (button.ariaLabel = "Copy"));
  source.prepend(button);
}

// What is folded opens for print. The platform's own ports, and many notes of one kind, would fill pages.

addEventListener("beforeprint", () => {
  const folded = all("details:not([open], .unfolds)");
  folded.forEach((details) => (details.open = true));
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});

measureBar();
showAddress();
