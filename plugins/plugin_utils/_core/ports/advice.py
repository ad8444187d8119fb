"""The fix for a port that cannot stay: the inventory lines that move it, to a number that is free."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence

from ..ingress_controller.pods import chooses_ports, port_patch
from ..model.fix_lines import block, change
from ..model.sockets import FIRST_UNPRIVILEGED, IN_ITS_LAST_WORDS, IN_ITS_LOG, SEEN_ON_A_HOST, Claim, Socket
from ..model.workload import Workload
from .brought_workload import BroughtWorkload
from .ledger import Ledger
from .obstacles import Obstacles
from .port_fixes import how_to_hand_over, registry_entry, why_it_stays
from .registry import is_platform_workload
from .renumber import is_movable, port_named
from .rewrites import Statements, how_to_replace, how_to_rewrite, places_that_say, rewrites_of_port
from .slots import LAST_RESORT_POOL, LOOPBACK_POOL, OPERATOR_POOL, ROUTER_POOLS, Berth, PortPool, Slot, variable_of
from .source_fixes import how_to_move_in_source


class MoveAdvice:
    """Words the fixes that move ports to free numbers.

    No two fixes name one number, and a port has the same one in each, so all can be followed at once.
    """

    def __init__(
        self,
        berths: Sequence[Berth],
        ledger: Ledger,
        obstacles: Obstacles,
        release: str | None,
        stated: Statements = lambda where: (),
        *,
        registers: bool = False,
        spoken_for: Iterable[int] = (),
    ) -> None:
        """Starts with no number offered, and never offers those that are `spoken_for`.

        `registers`: the site keeps a registry, which has to learn the new number.
        """
        self._release, self._stated, self._registers = release, stated, registers
        self._berths = {(berth.workload.kind, berth.workload.key): berth for berth in berths}
        self._ledger, self._obstacles = ledger, obstacles
        self._offered: dict[tuple[tuple[str, str, str], int], int | None] = {}
        self._spent = set(spoken_for)
        self._cursors: dict[Hashable, int] = {}

    def how_to_move(self, workload: Workload, claim: Claim) -> str:
        if claim.cannot_move and not (workload.is_router or claim.origin == "assigned"):
            return why_it_stays(claim)
        if workload.kind == "IngressController" and not chooses_ports(self._release):
            return f"{workload.key} cannot move: an IngressController chooses its ports only from OpenShift 4.11."
        berth = self._berths.get((workload.kind, workload.key)) if workload.where else None
        slot = next((slot for slot in berth.slots if slot.name == claim.name), None) if berth else None
        old, key = claim.socket.port, (workload.identity, claim.socket.port)
        if key not in self._offered:
            self._offered[key] = self._offer(workload, claim.socket, slot.pool if slot else _pool_for(workload, claim))
        if (new := self._offered[key]) is None:
            return f"No port is free to move {old} to: give {workload.key} other nodes."
        move = self._to_number(workload, claim, berth, slot, new)
        if self._registers and workload.where and not (workload.is_router or is_platform_workload(workload)):
            move += f"\nAnd add to berth_reserved_ports:\n{registry_entry(workload, claim.socket._replace(port=new))}"
        return move

    def _to_number(self, workload: Workload, claim: Claim, berth: Berth | None, slot: Slot | None, new: int) -> str:
        old = claim.socket.port
        if workload.kind == "IngressController" and not workload.where and not claim.socket.is_loopback:
            command = port_patch(workload.name, claim.name, new)
            return f"Move {old} of {workload.key} to the free port {new}:\n  {command}"
        if not workload.managed:
            others = (one.workload for one in self._berths.values())
            return "\n".join(
                [how_to_move_in_source(workload, claim, new, self._stated, others), *self._binds(workload, claim, new)]
            )
        if berth and berth.moves_by_name and (fix := self._for_brought(workload, claim, slot, new)):
            return fix
        if berth and slot:
            # A generated operator's key moves its variable, but not a number that the user wrote in its arguments.
            words = [] if workload.is_router else places_that_say(workload, old, self._stated, r"\.(args|command)\[")
            variable = f"$({variable_of(slot.name)})"
            steps = (how_to_replace(place, old, variable, self._stated(workload.where)) for place in words)
            return "\n".join([_by_slot(workload, slot, old, new), *steps, *self._binds(workload, claim, new)])
        if berth and not workload.is_router:
            return self._by_setting(workload, claim, new)
        if claim.is_in_config_map and (
            how := how_to_rewrite(workload, rewrites_of_port(workload, claim, new), self._stated)
        ):
            too = ["Change its containerPort and probes too."] if claim.declared else []
            return "\n".join([f"Move {old} of {workload.key} to the free port {new}.", *how, *too])
        if claim.setting and claim.is_default:
            setting = f"{claim.setting} of container {claim.container}"
            return f"Move {old} of {workload.key} to the free port {new}, with {setting}."
        also = (
            ""
            if claim.source.startswith((SEEN_ON_A_HOST, IN_ITS_LOG, IN_ITS_LAST_WORDS))
            else f" and in {claim.source}"
        )
        return f"Move {old} of {workload.key} to the free port {new}, in the program's settings{also}."

    def _by_setting(self, workload: Workload, claim: Claim, new: int) -> str:
        old, how = claim.socket.port, how_to_hand_over(workload, claim, new, self._stated)
        return "\n".join(
            [f"Move {old} of {workload.key} to the free port {new}.", how, *self._binds(workload, claim, new)]
        )

    def _binds(self, workload: Workload, claim: Claim, new: int) -> list[str]:
        """Returns the steps that move the entries of `binds` along. The entry's other workloads may have their own."""
        places = places_that_say(workload, claim.socket.port, self._stated, r"\.binds\[")
        return [
            change(place, claim.socket.port, new) for place in ([claim.source] if claim.source in places else places)
        ]

    def _for_brought(self, workload: Workload, claim: Claim, slot: Slot | None, new: int) -> str | None:
        old, around = claim.socket.port, workload.surroundings
        found = port_named(workload.manifest, claim.name, around) if claim.name else None
        too = change(slot.source, old, new) if slot and slot.setting and slot.origin == "written" else ""
        if workload.kind == "IngressController" and not (slot or claim.socket.is_loopback):
            return self._by_name(workload, claim, new)
        if isinstance(workload, BroughtWorkload) and (edits := workload.written_by.get(claim.socket[:2])):
            return f"In {edits} change {old} to the free port {new}. {too}".strip()
        if found is None or found.socket[:2] != claim.socket[:2]:
            return None
        if not is_movable(workload.manifest, found, around):
            return f"{self._by_setting(workload, found, new)}\n{too}".strip()
        return None if slot else self._by_name(workload, found._replace(name=claim.name), new)

    def _by_name(self, workload: Workload, claim: Claim, new: int) -> str:
        siblings = (berth.workload for berth in self._berths.values() if berth.workload.where == workload.where)
        users = [other for other in siblings if port_named(other.manifest, claim.name, workload.surroundings)]
        key = f"{workload.name}/{claim.name}" if any(other.key != workload.key for other in users) else claim.name
        by = f", for which berth sets {claim.setting}" if claim.is_default and claim.setting else ""
        return f"In {workload.where}.ports move it to the free port {new}{by}:\n{block({key: new})}"

    def _offer(self, workload: Workload, socket: Socket, pool: PortPool) -> int | None:
        # One setting may open a number for both TCP and UDP.
        protocols = frozenset(claim.socket.protocol for claim in workload.claims if claim.socket.port == socket.port)
        for strictly, numbers in [(True, part) for part in (*pool, *LAST_RESORT_POOL)] + [(False, p) for p in pool]:
            cursor = workload.nodes, numbers, protocols, strictly
            for position in range(self._cursors.get(cursor, 0), len(numbers)):
                self._cursors[cursor], port = position + 1, numbers[position]
                sockets = [Socket(port, protocol, socket.address) for protocol in {socket.protocol, *protocols}]
                if not (
                    port < FIRST_UNPRIVILEGED
                    or port in self._spent
                    or (strictly and self._obstacles.is_ephemeral(workload, port))
                    or any(self._ledger.is_taken_near(workload, free) for free in sockets)
                    or any(self._obstacles.discourages(workload, free) for free in sockets)
                ):
                    self._spent.add(port)
                    return port
        return None


def _pool_for(workload: Workload, claim: Claim) -> PortPool:
    if workload.is_router and claim.name in ROUTER_POOLS:
        return ROUTER_POOLS[claim.name]
    return LOOPBACK_POOL if claim.socket.is_loopback else OPERATOR_POOL


def _by_slot(workload: Workload, slot: Slot, old: int, new: int) -> str:
    if not slot.setting:
        return f"In {slot.source} change {'auto' if slot.origin == 'assigned' else old} to the free port {new}."
    line = slot.setting.replace("{}", str(new))
    return f"In {slot.holder(workload)} move it to the free port {new}:\n  {line}"
