"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const setHidden = (element, hidden) => element.hidden === hidden || (element.hidden = hidden);

// The filter. A row stays when it fits every word: a port, a range of ports, or part of a node's or workload's name.

const nodeNames = all(".names").flatMap((list) => list.textContent.toLowerCase().split("\n"));
const nodeSets = JSON.parse(document.querySelector("main").dataset.nodeSets);
let items, maps;
const span = (text) => [Number(text.split("-")[0]), Number(text.split("-").at(-1))];

// For each set of nodes, whether it holds one whose name fits.
function setsWithNode(fits) {
  const before = [0];
  nodeNames.forEach((name, at) => before.push(before[at] + fits(name)));
  return nodeSets.map((edges) => edges.some((start, at) => at % 2 === 0 && before[edges[at + 1]] > before[start]));
}

function testFor(word) {
  const ports = word.match(/^(\d+(?:-\d+)?)(?:\/\w*)?$/);
  if (ports) {
    const [low, high] = span(ports[1]);
    return (item) => item.ports.some(([first, last]) => first <= high && low <= last);
  }
  // A whole name beats a part, so that n1 does not find n10. A workload's is whole without its namespace too.
  const tail = `/${word}`;
  const isWhole = (name) => name === word || name.endsWith(tail);
  const known = nodeNames.some(isWhole) || items.some((item) => item.words.some(isWhole));
  const fits = known ? isWhole : (name) => name.includes(word);
  const sets = setsWithNode(fits);
  return (item) => sets[item.nodes] || item.words.some(fits);
}

function itemOf(element, { words, ports, nodes } = element.dataset) {
  return { element, words: words.toLowerCase().split(/[ ,]/), ports: ports ? ports.split(" ").map(span) : [], nodes };
}

function mapOf(element) {
  const columns = all("thead th", element).map((heading) => heading.dataset.nodes);
  const chipOf = (chip, row) =>
    itemOf(chip, { words: chip.title, ports: row.dataset.port, nodes: columns[chip.parentNode.cellIndex] });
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
  setHidden(element, !used.size);
}

function filter(query) {
  items ??= all("[data-words]:not(th)").map((element) => itemOf(element));
  maps ??= all(".map").map(mapOf);
  const tests = query.toLowerCase().split(/[\s,]+/).filter(Boolean).map(testFor);
  const show = (item) => {
    const fits = tests.every((test) => test(item));
    setHidden(item.element, !fits);
    return fits;
  };
  const shown = items.filter(show).map((item) => item.element);
  maps.forEach((map) => filterMap(map, show));
  const tally = (kind) => `${shown.filter((one) => one.matches(`.${kind}`)).length} of ${all(`.${kind}`).length} ${kind}s`;
  document.querySelector("output").value = tests.length ? `${tally("finding")}, ${tally("workload")}` : "";
  document.body.classList.toggle("filtered", tests.length > 0);
  for (const section of all("section")) {
    section.classList.toggle("empty", !section.querySelector("[data-words]:not(th, [hidden]), .map:not([hidden])"));
  }
  if (tests.length) all(".unfolds").forEach((details) => (details.open = true));
}

const field = document.getElementById("filter");
field.hidden = false;
field.addEventListener("input", () => filter(field.value));
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === field) return;
  event.preventDefault();
  field.focus();
});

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

for (const source of all(".fix code, .fix:not(:has(code))")) {
  const button = Object.assign(document.createElement("button"), { type: "button", ariaLabel: "Copy" });
  button.addEventListener("click", () => copy(source, button));
  button.addEventListener("blur", () => (button.ariaLabel = "Copy"));
  source.prepend(button);
}

// What is folded opens when a link leads to it, and for print. The platform's own ports would fill pages.

addEventListener("hashchange", () => all("details:target, #reserved:target details").forEach((one) => (one.open = true)));
addEventListener("beforeprint", () => {
  const folded = all("details:not([open], .unfolds)");
  folded.forEach((details) => (details.open = true));
  addEventListener("afterprint", () => folded.forEach((details) => (details.open = false)), { once: true });
});
