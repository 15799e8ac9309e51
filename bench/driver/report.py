"""A suite's output folder: samples, report.md and pictures. The text is printed too."""

import re
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from .errors import BenchError
from .plots import Panel, can_draw, draw
from .rounds import Results


def _sample_file(case: str) -> str:
    return re.sub(r"[^\w.]+", "-", case).strip("-") + ".txt"


def _rounds_table(results: Results) -> str:
    lines = ["round\tseconds\tsteal_seconds\tothers_cpu_seconds\tdisturbed\tkept"]
    for number, taken in enumerate(results.rounds, 1):
        seen = taken.disturbance
        seconds = (f"{value:.3f}" for value in (seen.elapsed, seen.steal, seen.others))
        flags = ("yes" if flag else "no" for flag in (seen.too_much, taken.kept))
        lines.append("\t".join([str(number), *seconds, *flags]))
    return "\n".join(lines) + "\n"


def _disturbance_summary(results: Results) -> str:
    kept = [taken.disturbance for taken in results.rounds if taken.kept]
    elapsed = sum(seen.elapsed for seen in kept)
    return (
        f"Rounds repeated because of disturbance: {results.repeats}. In the {len(kept)} kept, "
        f"steal time was {sum(seen.steal for seen in kept) / elapsed:.0%} of a CPU, "
        f"and other processes used {sum(seen.others for seen in kept) / elapsed:.0%}."
    )


def _busy_warning(results: Results) -> str:
    disturbed = [taken.disturbance.too_much for taken in results.rounds if taken.kept]
    if not any(disturbed):
        return ""
    return (
        f"WARNING: the machine stayed too busy to judge. {sum(disturbed)} of the "
        f"{len(disturbed)} rounds kept were disturbed, so do not trust these figures."
    )


class Report:
    def __init__(self, folder: Path, title: str, facts: Mapping[str, str]) -> None:
        self.folder = folder
        self._text = folder / "report.md"
        self._warnings: dict[str, str] = {}  # By case.
        folder.mkdir(parents=True, exist_ok=True)
        lines = "".join(f"- {name}: {value}\n" for name, value in facts.items())
        self._text.write_text(f"# {title}\n\n{lines}", encoding="utf-8")

    def keep(self, results: Results, part: str = "") -> None:
        """Writes samples/METRIC/CASE.txt, one number a line, and says how calm the rounds were."""
        warning = _busy_warning(results)
        for (case, metric), values in results.values.items():
            path = self.folder / "samples" / metric / _sample_file(case)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(f"{value:.9g}\n" for value in values))
            self._warnings[case] = warning
        (self.folder / "samples" / _sample_file(f"rounds {part}")).write_text(
            _rounds_table(results)
        )
        self.say(f"{_disturbance_summary(results)}\n{warning}".rstrip())

    def say(self, text: str) -> None:
        print(f"\n{text}", flush=True)
        self._append(text)

    def table(self, caption: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
        """A Markdown table that is also aligned for a terminal."""
        cells = [header, *rows]
        widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]

        def line(row: Sequence[str]) -> str:
            rest = (cell.rjust(width) for cell, width in zip(row[1:], widths[1:], strict=True))
            return "| " + " | ".join([row[0].ljust(widths[0]), *rest]) + " |"

        rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
        self.say(f"{caption}\n\n" + "\n".join(map(line, [header, rule, *cells[1:]])))

    def ministat(self, cases: Sequence[str], metric: str = "rate") -> None:
        """Shows ministat's plot, and its verdict on each case against the first."""
        output = self._run_ministat(cases, metric)
        print(f"\n{output}", flush=True)
        self._append(f"```\n{output}\n```")
        if warning := self._warnings[cases[0]]:
            self.say(warning)

    def rates_differ(self, base: str, case: str) -> bool:
        """Whether ministat finds a difference with 95% confidence."""
        return "Difference at" in self._run_ministat([base, case], "rate")

    def picture(self, name: str, *panels: Panel) -> None:
        if can_draw():
            draw(self.folder / name, panels)
            self._append(f"![{panels[0].title}]({name}.svg)")

    def _run_ministat(self, cases: Sequence[str], metric: str) -> str:
        done = subprocess.run(
            ["ministat", "-s", "-w", "74", *map(_sample_file, cases)],
            cwd=self.folder / "samples" / metric,
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode != 0:
            raise BenchError(f"ministat failed: {done.stderr.strip()}")
        return done.stdout.rstrip()

    def _append(self, text: str) -> None:
        with self._text.open("a", encoding="utf-8") as file:
            file.write(f"\n{text}\n")
