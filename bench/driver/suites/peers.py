"""libxipc beside other RPC systems, and beside loops that only move the bytes."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from ..context import PAIR_PROGRAMS, Context, Suite
from ..families import STOCK_FAMILIES, family_label
from ..goals import Goal, show_goals
from ..lab import PINNINGS, Lab, Placement, usable_cpus
from ..pair import OurPair, StockPair, Workload
from ..plots import OTHER, OURS, REFERENCE, Bar, Bars, short_number
from ..probe import parse_result
from ..rounds import Case, Results, Sample

_WINDOW = 40  # As test_xrl_sender's.
_OTHER_WINDOWS = (1, 1000)  # For s and Aeron.


@dataclass(frozen=True)
class _Program:
    label: str
    name: str
    calls: int  # Enough for a few tenths of a second.
    group: str = "peers"  # That of scripts/install_deps.sh.
    spins: bool = False  # If so, it needs two CPUs.
    memory: str | None = None  # A tmpfs for its files, if they must be on one.


_SOCKET_PEERS = (
    _Program("ZeroMQ", "bench_zeromq", 50_000),
    _Program("Cap'n Proto", "bench_capnproto", 25_000),
    _Program("gRPC", "bench_grpc", 10_000),
)
_AERON = _Program(
    "Aeron IPC", "bench_aeron", 5_000_000, group="aeron", spins=True, memory="/dev/shm"
)
_BARE_LOOPS = (
    _Program("bare socket", "bench_bare_socket", 1_000_000),
    _Program("bare pipes", "bench_bare_pipe", 2_000_000),
    _Program("bare ring", "bench_bare_ring", 10_000_000),
)


@dataclass(frozen=True)
class _PeerCase(Case):
    """The server lasts for one sample, since a bare one never sleeps."""

    lab: Lab
    program: Path
    calls: int
    placement: Placement
    memory: str | None
    window: int = _WINDOW

    def measure(self) -> Sample:
        if not self.memory:
            return self._measure_at(self.lab.new_folder() / "peer")
        # The server is killed, so it cannot remove its own files.
        with tempfile.TemporaryDirectory(prefix="xb", dir=self.memory) as folder:
            return self._measure_at(Path(folder) / "peer")

    def _measure_at(self, path: Path) -> Sample:
        server = self.lab.start([self.program, "serve", path], {}, self.placement.target)
        try:
            server.read_line("ready")
            caller = self.lab.start(
                [self.program, "call", path, self.calls, self.window], {}, self.placement.caller
            )
            return {"rate": float(parse_result(caller.finish())["rate"])}
        finally:
            server.stop()


def _show_goals(
    context: Context, results: Results, best: dict[_Program, str], bare: list[str]
) -> None:
    goals = []
    for family, whom, rivals, wanted in (
        ("x", "the best peer", [best[peer] for peer in _SOCKET_PEERS if peer in best], 3),
        ("x", "the bare loop", bare[:1], 0.65),
        ("s", _AERON.label, [best[_AERON]] if _AERON in best else [], 0.75),
    ):
        if family in context.families and rivals:
            rival = max(rivals, key=results.median)
            ratio = results.ratio(f"libxipc {family_label(family)}", rival)
            goals.append(Goal(f"{family} over {whom}", ratio, wanted, basis=rival))
    if goals:
        show_goals(context.report, "Targets:", goals)


def _window_cases(context: Context) -> dict[str, Case]:
    program = context.build.program(_AERON.name)
    cases: dict[str, Case] = {}
    for window in _OTHER_WINDOWS:
        calls = context.scaled(_AERON.calls // (5 if window == 1 else 1))
        work = Workload("s", calls, context.placement, ["--window", str(window)])
        cases[f"s, window {window}"] = OurPair(context.lab, context.build, work)
        cases[f"Aeron, window {window}"] = _PeerCase(
            context.lab, program, calls, context.placement, _AERON.memory, window
        )
    return cases


def _show_windows(context: Context, results: Results) -> None:
    one, many = _OTHER_WINDOWS
    context.report.table(
        "In shared memory, with a CPU each:",
        ["System", "Mean round trip, µs", f"Calls/s, {many:,} in flight"],
        [
            [
                name,
                f"{1e6 / results.median(f'{name}, window {one}'):.3f}",
                f"{results.median(f'{name}, window {many}'):,.0f}",
            ]
            for name in ("s", "Aeron")
        ],
    )


def _run(context: Context) -> None:
    def pair_work(family: str) -> Workload:
        return Workload(family, context.calls, context.placement)

    def peer_case(program: _Program, placement: Placement) -> Case:
        path = context.build.program(program.name)
        calls = context.scaled(program.calls)
        return _PeerCase(context.lab, path, calls, placement, program.memory)

    ours = {
        f"libxipc {family_label(family)}": OurPair(context.lab, context.build, pair_work(family))
        for family in context.families
    }
    stock = {
        f"stock XORP {family_label(family)}": StockPair(context.lab, xorp, pair_work(family))
        for family in STOCK_FAMILIES
        if (xorp := context.xorp)
    }
    # Some peers have threads of their own, so each gets the pinning that suits it best.
    two_cpus = len(usable_cpus()) > 1
    tries: dict[_Program, dict[str, Case]] = {}
    for peer in (*_SOCKET_PEERS, _AERON):
        if not context.build.find(peer.name):
            remedy = f"scripts/install_deps.sh {peer.group}"
            context.report.say(f"{peer.label} is left out: see `{remedy}`.")
        elif peer.spins and not two_cpus:
            context.report.say(f"{peer.label} is left out: it needs two CPUs.")
        else:
            tries[peer] = {
                f"{peer.label}, {PINNINGS[pinning]}": peer_case(peer, Placement.of(pinning))
                for pinning in (PINNINGS if two_cpus else ["one"])
                if not (peer.spins and pinning == "one")
            }
    bare = {loop.label: peer_case(loop, context.placement) for loop in _BARE_LOOPS if two_cpus}
    peers = {name: case for group in tries.values() for name, case in group.items()}

    cases = {**ours, **stock, **peers, **bare}
    windows = _window_cases(context) if _AERON in tries and "s" in context.families else {}
    results = context.measure(cases | windows)
    context.report.table(
        f"Requests of 12 bytes and replies of 8, as ours are, {_WINDOW} in flight:",
        ["System", "Calls/s"],
        [[name, f"{results.median(name):,.0f}"] for name in cases],
    )
    if windows:
        _show_windows(context, results)
    best = {peer: max(group, key=results.median) for peer, group in tries.items()}
    _show_goals(context, results, best, list(bare))
    bars = [
        Bar(
            name.partition(",")[0],
            results.median(name),
            short_number(results.median(name)),
            OURS if name in ours else REFERENCE if name in bare else OTHER,
        )
        for name in sorted([*ours, *stock, *best.values(), *bare], key=results.median, reverse=True)
    ]
    title = f"Calls between two processes, {_WINDOW} in flight"
    context.report.picture("peers", Bars(title, "calls a second (log scale)", bars, log_x=True))


SUITE = Suite(
    "beside ZeroMQ, Cap'n Proto, gRPC, Aeron, stock XORP and bare loops",
    _run,
    runs=9,
    families="txps",
    options=("families", "calls", "xorp"),
    scons_targets=(*PAIR_PROGRAMS, "peers"),
)
