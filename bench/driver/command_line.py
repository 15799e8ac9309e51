"""Reads the options, builds what the suite needs, and runs it."""

import argparse
import shlex
import shutil
import sys
import time
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from .builds import Build
from .capture import read_capture
from .context import Context
from .errors import BenchError
from .families import is_plugin, parse_family
from .interruptions import interruptions
from .lab import PINNINGS, Lab, Placement, usable_cpus
from .machine import describe_machine
from .origins import Origin
from .plots import can_draw
from .report import Report
from .router.bgp_messages import MOST_PER_UPDATE
from .router.table import MOST_PREFIXES
from .suites import SUITES
from .suites.router import DEFAULT_PARTS, PART_OPTIONS, PARTS

_FEWEST_RUNS = 4  # ministat needs three samples, and the first run is thrown away.
_CALLS, _QUICK_CALLS = 100_000, 2_000


def _at_least(least: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of {least} or more")
        return int(text)

    return parse


def _up_to(most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not text.isdecimal() or not 1 <= int(text) <= most:
            raise argparse.ArgumentTypeError(f"'{text}' is not a whole number from 1 to {most}")
        return int(text)

    return parse


def _some_of(choices: Collection[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        chosen = list(dict.fromkeys(word.strip() for word in text.lower().split(",")))
        for word in chosen:
            if word not in choices:
                raise argparse.ArgumentTypeError(f"'{word}' is none of {', '.join(choices)}")
        return chosen

    return parse


def _families(text: str) -> list[str]:
    families = []
    for word in text.split(","):
        if not (family := parse_family(word)):
            raise argparse.ArgumentTypeError(f"{word!r} cannot name a family or a plugin")
        families.append(family)
    return list(dict.fromkeys(families))


def _per_update(text: str) -> list[int]:
    return list(dict.fromkeys(map(_up_to(MOST_PER_UPDATE), text.split(","))))


def _sender_flags(text: str) -> list[str]:
    flags = shlex.split(text)
    for ours, theirs in (("--calls", "-N"), ("--runs", "--runs")):
        if any(flag.startswith(theirs) for flag in flags):
            raise argparse.ArgumentTypeError(f"give {ours} to this script instead of {theirs}")
    return flags


def _parser(origin: Origin) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog=Path(origin.command).name,
        description="Measures XRLs between processes. docs/performance.md gives the method.",
        epilog="suites:\n" + "\n".join(f"  {name:9}{s.summary}" for name, s in SUITES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("suite", nargs="?", default="compare", choices=SUITES, metavar="SUITE", help="see below")
    add("capture", nargs="?", type=Path, metavar="FILE", help="for replay: from xrl capture")
    families = "some of t,x,p,s,i,tls, their names, or plugins (compare: t,x)"
    add("--families", type=_families, metavar="LIST", help=families)
    add("--runs", type=_at_least(_FEWEST_RUNS), metavar="N", help="with the first (compare: 20)")
    add("--calls", type=_at_least(100), metavar="N", help=f"the sender's -N ({_CALLS})")
    add("--sender-flags", type=_sender_flags, metavar="FLAGS", help="as in --sender-flags='-s 2'")
    add("--pin", choices=PINNINGS, help="a CPU each (the default), both on one, or no pinning")
    add("--xorp", type=Path, metavar="DIR", help="add stock XORP's programs, found under DIR")
    add(
        "--parts",
        type=_some_of(PARTS),
        metavar="LIST",
        help=f"some of {','.join(PARTS)} (table,lone)",
    )
    add("--prefixes", type=_up_to(MOST_PREFIXES), metavar="N", help="in router's table (100000)")
    add("--per-update", type=_per_update, metavar="LIST", help="prefixes in an UPDATE (10,2,1)")
    add("--fea", choices=("real", "dummy"), help="whether routes go on into the kernel (real)")
    add("--against", type=Path, metavar="DIR", help="add another build of libxipc")
    add("--build", type=Path, metavar="DIR", help="measure the programs under DIR, as they are")
    add("--output", type=Path, metavar="DIR", help=f"for the results ({origin.results}/SUITE-TIME)")
    add("--quick", action="store_true", help="only see that it works; the figures mean little")
    return parser


def _parse(arguments: Sequence[str], origin: Origin) -> argparse.Namespace:
    parser = _parser(origin)
    options = parser.parse_intermixed_args(arguments)
    suite = SUITES[options.suite]
    for name in sorted({name for other in SUITES.values() for name in other.options}):
        if getattr(options, name.replace("-", "_")) and name not in suite.options:
            parser.error(f"the suite {options.suite} does not take --{name}")
    if "i" in (options.families or ()) and not suite.in_process:
        parser.error(f"the suite {options.suite} needs two processes, so it cannot measure i")
    if (options.suite == "replay") != bool(options.capture):
        parser.error("the suite replay, and no other, takes the FILE of an xrl capture")
    if suite.adapts_xorp and not options.xorp:
        parser.error(f"the suite {options.suite} needs --xorp DIR")
    for name, part in PART_OPTIONS.items():
        given = getattr(options, name.replace("-", "_"))
        if given and "parts" in suite.options and part not in (options.parts or DEFAULT_PARTS):
            parser.error(f"--{name} is for the part {part}; add that to --parts")
    return options


def _run(options: argparse.Namespace, arguments: Sequence[str], origin: Origin) -> None:
    suite = SUITES[options.suite]
    if not shutil.which("ministat"):
        raise BenchError(
            f"ministat is missing; `{origin.installer('bench', 'ministat')}` installs it"
        )
    xorp, against = (Build(path) if path else None for path in (options.xorp, options.against))
    recording = read_capture(options.capture) if options.capture else None
    extras = []
    if xorp and (suite.adapts_xorp or suite.stock_targets):
        extras += ["remember=0", f"xorp={xorp.folder}", *suite.stock_targets]
    if any(map(is_plugin, options.families or ())):
        extras.append("build/lib/xipc/plugins")
    build = Build(options.build) if options.build else origin.build(suite.scons_targets, extras)
    pinning = options.pin or ("two" if len(usable_cpus()) > 1 else "one")
    if pinning == "two" and len(usable_cpus()) < 2:
        raise BenchError("--pin two needs two CPUs")
    runs = options.runs or (_FEWEST_RUNS if options.quick else suite.runs)
    processes = PINNINGS[pinning]
    if suite.adapts_xorp:
        processes = f"daemons not pinned; for the pair, {processes}"
    facts = {
        "Command": f"`{shlex.join([origin.command, *arguments])}`",
        **describe_machine(),
        "Revision": origin.revision(),
        "Processes": processes,
        "Rounds": f"{runs}, the first thrown away",
    }
    folder = options.output or origin.results_folder() / time.strftime(f"{options.suite}-%F-%H%M%S")
    report = Report(folder, suite.summary[0].upper() + suite.summary[1:], facts)
    print(f"{facts['Machine']}; {processes}", flush=True)
    if options.quick:
        report.say("These runs are too short to trust (--quick).")
    with Lab() as lab:
        context = Context(
            lab=lab,
            report=report,
            build=build,
            xorp=xorp,
            against=against,
            families=options.families or list(suite.families),
            runs=runs,
            calls=options.calls or (_QUICK_CALLS if options.quick else _CALLS),
            sender_flags=options.sender_flags or [],
            placement=Placement.of(pinning),
            quick=options.quick,
            parts=options.parts or [],
            prefixes=options.prefixes,
            per_update=options.per_update or [],
            fea=options.fea,
            recording=recording,
        )
        suite.run(context)
    print(f"\nThe samples and the report are in {folder}")
    if not can_draw():
        installer = origin.installer("plots", "gnuplot-nox")
        print(f"For pictures too, install gnuplot with `{installer}`.")


def main(arguments: Sequence[str], origin: Origin) -> int:
    options = _parse(arguments, origin)
    interruptions.exit_on_signals()
    try:
        _run(options, arguments, origin)
    except (BenchError, OSError) as error:
        print(f"{Path(origin.command).name}: {error}", file=sys.stderr)
        return 1
    return 0
