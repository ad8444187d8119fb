"""What a snapshot keeps of a router, so that `discover` can describe it, and how it marks what it withholds."""

from __future__ import annotations

import re

from ..model import marks
from ..model.objects import Obj, clone, containers_of, entries, mapping, pod_template
from .masking import is_credential

# Only in snapshots: `container/VARIABLE` for each value that is left out, and _MORE for anything else in the spec.
_WITHHELD = "berth.openshift/withheld"
_MORE = "*"
# The router's own settings. Those that end in HEADERS hold the headers' values, which may be credentials.
_SETTING = re.compile(
    r"ROUTER?_\w+(?<!HEADERS)|DEFAULT_(CERTIFICATE_(DIR|PATH)|DESTINATION_CA_PATH)|STATS_USERNAME|TEMPLATE_FILE"
    r"|RELOAD_(INTERVAL|SCRIPT)|EXTENDED_VALIDATION|PROJECT_LABELS|DROP_SYN_DURING_RESTART|GRACEFUL_SHUTDOWN_DELAY"
    r"|SSL_MIN_VERSION|GODEBUG|TZ"
)
_FLAG = re.compile(r"--?([A-Za-z][\w.-]*)(?<!header)(?<!headers)(?:=([\w./:,=-]*))?")
_PROGRAM = re.compile(r"(/[\w.-]+)+|openshift-router")
# It reads as a credential, so the inventory gets a reference in its place.
_STAND_IN = "secret=withheld"


def with_router_settings(scrubbed: Obj, router: Obj) -> Obj:
    """Returns a router's scrubbed workload with its harmless settings put back, and a mark of what is still missing."""
    kept: Obj = clone(scrubbed)
    expected: Obj = clone(router)
    withheld = _withheld(router)
    for container, whole in zip(containers_of(pod_template(kept)), containers_of(pod_template(expected)), strict=False):
        for key in ("command", "args"):
            if whole.get(key) and all(_is_harmless(str(word)) for word in whole[key]):
                container[key] = whole[key]
        for variable, original in zip(entries(container, "env"), entries(whole, "env"), strict=False):
            name, value = str(original.get("name")), str(original.get("value") or "")
            if "value" not in original or "value" in variable:
                continue
            if not value or (_SETTING.fullmatch(name) and not is_credential(name, value)):
                variable["value"] = original["value"]
            else:
                withheld.add(f"{container.get('name')}/{name}")
                del original["value"]
    if marks.SECRETS not in mapping(pod_template(kept), "metadata", "annotations"):
        mapping(pod_template(expected), "metadata", "annotations").pop(marks.SECRETS, None)
    if kept.get("spec") != expected.get("spec"):
        withheld.add(_MORE)
    if withheld:
        kept["metadata"]["annotations"] = mapping(kept, "metadata", "annotations") | {
            _WITHHELD: ",".join(sorted(withheld))
        }
    return kept


def with_placeholders(router: Obj) -> Obj:
    """Returns a snapshot's workload with a stand-in for each value that the snapshot withholds."""
    if not (withheld := _withheld(router)):
        return router
    filled: Obj = clone(router)
    for container in containers_of(pod_template(filled)):
        for variable in entries(container, "env"):
            if f"{container.get('name')}/{variable.get('name')}" in withheld:
                variable["value"] = _STAND_IN
    return filled


def lacks_more_than_values(router: Obj) -> bool:
    """Tells whether the snapshot left out arguments, annotations or probes' headers of the router's pod."""
    return _MORE in _withheld(router)


def _withheld(router: Obj) -> set[str]:
    return set(filter(None, marks.annotation_of(router, _WITHHELD).split(",")))


def _is_harmless(word: str) -> bool:
    if flag := _FLAG.fullmatch(word):
        return not is_credential(flag[1], flag[2] or "on")
    return bool(_PROGRAM.fullmatch(word))
