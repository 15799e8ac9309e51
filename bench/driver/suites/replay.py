"""The calls of a capture, over each family, to stand-ins for their targets."""

from ..context import Context, Suite
from ..errors import BenchError
from ..families import family_label
from ..plots import Bar, Bars, short_number
from ..probe import PROBE_PROGRAMS, Probe

_METHODS_SHOWN = 10


def _run(context: Context) -> None:
    recording, report, families = context.recording, context.report, context.families
    if recording is None:
        raise BenchError("the suite replay needs a capture")
    calls = recording.methods.total()
    report.table(
        f"Calls in the capture: {calls:,}. Methods: {len(recording.methods):,}. "
        f"Targets: {recording.targets}.",
        ["Most called", "Calls"],
        [
            [f"`{name}`".replace("|", "\\|"), f"{count:,}"]
            for name, count in recording.methods.most_common(_METHODS_SHOWN)
        ],
    )
    if recording.remarks:
        report.say("\n".join(recording.remarks))

    script = context.lab.new_folder() / "script"
    script.write_bytes(recording.script)
    play = ("replay", str(script), "--seconds", context.seconds(0.2))
    results = context.measure(
        {
            family: Probe(context, family, target=("stand-in", script)).case(*play)
            for family in families
        }
    )
    rates = {family_label(family): results.median(family) for family in families}
    report.table(
        f"Medians of {context.runs - 1} runs, 40 calls in flight:",
        ["Family", "Calls/s"],
        [[label, f"{rate:,.0f}"] for label, rate in rates.items()],
    )
    bars = [Bar(label, rate, short_number(rate)) for label, rate in rates.items()]
    report.picture("replay", Bars("The capture's calls, by family", "calls a second", bars))
    report.ministat(families)


SUITE = Suite(
    "the calls of an xrl capture over each family, with ministat's verdict",
    _run,
    runs=12,
    families="txps",
    options=("families", "pin"),
    scons_targets=PROBE_PROGRAMS,
)
