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


class Report:
    def __init__(self, folder: Path, title: str, facts: Mapping[str, str]) -> None:
        self.folder = folder
        self._text = folder / "report.md"
        folder.mkdir(parents=True, exist_ok=True)
        lines = "".join(f"- {name}: {value}\n" for name, value in facts.items())
        self._text.write_text(f"# {title}\n\n{lines}", encoding="utf-8")

    def keep(self, results: Results) -> None:
        """Writes samples/METRIC/CASE.txt, one number a line."""
        for (case, metric), values in results.values.items():
            path = self.folder / "samples" / metric / _sample_file(case)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text("".join(f"{value:.9g}\n" for value in values))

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

    def ministat(self, cases: Sequence[str]) -> None:
        """Shows ministat's plot, and its verdict on each case's rate against the first's."""
        output = self._run_ministat(cases)
        print(f"\n{output}", flush=True)
        self._append(f"```\n{output}\n```")

    def rates_differ(self, base: str, case: str) -> bool:
        """Whether ministat finds a difference with 95% confidence."""
        return "Difference at" in self._run_ministat([base, case])

    def picture(self, name: str, *panels: Panel) -> None:
        if can_draw():
            draw(self.folder / name, panels)
            self._append(f"![{panels[0].title}]({name}.svg)")

    def _run_ministat(self, cases: Sequence[str]) -> str:
        done = subprocess.run(
            ["ministat", "-s", "-w", "74", *map(_sample_file, cases)],
            cwd=self.folder / "samples" / "rate",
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
