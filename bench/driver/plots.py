"""Pictures, described as values and written as gnuplot scripts that carry their own data."""

import math
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from .errors import BenchError

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_COLOURS = ("0072B2", "D55E00", "009E73", "CC79A7", "E69F00", "56B4E9", "000000", "999999")
OURS, OTHER, REFERENCE = _COLOURS[0], _COLOURS[1], _COLOURS[7]

_STYLE = """\
set border 3 linecolor rgb '#555555'
set tics nomirror out scale 0.5
set grid linecolor rgb '#dddddd' linetype 1
"""


def _quoted(text: str) -> str:
    return "'" + " ".join(text.replace("'", "''").splitlines()) + "'"


def short_number(value: float) -> str:
    """Three significant digits: 2.85 M, 163 k, 41.2."""
    value = float(f"{value:.3g}")
    scale, suffix = (1e6, " M") if value >= 1e6 else (1e3, " k") if value >= 1e3 else (1, "")
    return f"{value / scale:g}{suffix}"


@dataclass(frozen=True)
class Curves:
    """Lines of y against x."""

    title: str
    x_label: str
    y_label: str
    series: Mapping[str, Mapping[int, float]]
    log_x: bool = True
    log_y: bool = False

    @property
    def height(self) -> int:
        return 400

    def script(self) -> str:
        lines = [
            f"set xlabel {_quoted(self.x_label)}",
            f"set ylabel {_quoted(self.y_label)}",
            "set bmargin 5.5; set key bmargin center horizontal samplen 2",
        ]
        highest = max(y for points in self.series.values() for y in points.values())
        lines.append("set logscale y" if self.log_y else f"set yrange [0:{1.1 * highest or 1}]")
        if highest >= 1e5:
            lines.append("set format y '%.0s %c'" if self.log_y else "set format y '%.1s %c'")
        if self.log_x:
            lines += ["set logscale x", "set format x '%.0s %c'", "set autoscale xfix"]
        plots = []
        for index, (name, points) in enumerate(self.series.items()):
            lines += [f"$data{index} << END", *(f"{x} {y}" for x, y in points.items()), "END"]
            colour = _COLOURS[index % len(_COLOURS)]
            plots.append(
                f"$data{index} title {_quoted(name)} with linespoints linewidth 2 pointsize 0.7 "
                f"pointtype {5 + 2 * (index % 5)} linecolor rgb '#{colour}'"
            )
        return "\n".join([*lines, "plot " + ", ".join(plots)])


@dataclass(frozen=True)
class Bar:
    label: str
    value: float
    caption: str
    colour: str = OURS
    mark: float | None = None  # Drawn as a stroke across the bar.


@dataclass(frozen=True)
class Bars:
    """Horizontal bars, the first on top."""

    title: str
    x_label: str
    bars: Sequence[Bar]
    log_x: bool = False

    @property
    def height(self) -> int:
        return 120 + 30 * len(self.bars)

    def script(self) -> str:
        ends = [max(bar.value, bar.mark or 0) for bar in self.bars]
        room = 0.08 + 0.018 * max(len(bar.caption) for bar in self.bars)  # For the captions.
        left, right = 0.0, (1 + room) * max(ends) or 1
        lines = [f"set xlabel {_quoted(self.x_label)}", "unset key", "set grid noytics"]
        if self.log_x:
            left = 10 ** math.floor(math.log10(min(bar.value for bar in self.bars) / 1.5))
            right = left * (max(ends) / left) ** (1 + room)
            lines.append("set logscale x")
        if right >= 1e5 and not 0 < left < 1:
            lines.append("set format x '%.0s %c'" if self.log_x else "set format x '%.1s %c'")
        labels = ", ".join(f"{_quoted(bar.label)} {row}" for row, bar in enumerate(self.bars))
        lines += [
            f"set xrange [{left}:{right}]",
            f"set yrange [{len(self.bars) - 0.4}:-0.6]",
            f"set ytics ({labels}) scale 0",
        ]
        for row, (bar, end) in enumerate(zip(self.bars, ends, strict=True)):
            lines.append(f"set label {_quoted(bar.caption)} at {end},{row} offset 0.7,0 front")
            if bar.mark is not None:
                lines.append(
                    f"set arrow from {bar.mark},{row - 0.42} to {bar.mark},{row + 0.42} "
                    "nohead linewidth 2 linecolor rgb 'black' front"
                )
        rows = (f"{row} {bar.value} {int(bar.colour, 16)}" for row, bar in enumerate(self.bars))
        plot = (
            f"plot $bars using 2:1:({left}):2:($1-0.32):($1+0.32):3 "
            "with boxxyerror fillstyle solid noborder linecolor rgb variable"
        )
        return "\n".join([*lines, "$bars << END", *rows, "END", plot])


Panel = Curves | Bars


def can_draw() -> bool:
    return shutil.which("gnuplot") is not None


def draw(stem: Path, panels: Sequence[Panel]) -> None:
    """Writes the script `stem`.gp, and from it `stem`.svg and `stem`.png."""
    columns = min(len(panels), 2)
    rows = math.ceil(len(panels) / columns)
    size = f"{820 if columns == 1 else 1120},{rows * max(panel.height for panel in panels)}"
    parts = [f"set multiplot layout {rows},{columns}"]
    for panel in panels:
        # `reset` would also forget the panel's place in the layout.
        parts += [
            "unset logscale; unset label; unset arrow; unset xlabel; unset ylabel",
            "set autoscale; set format; set bmargin; set ytics autofreq",
            f"{_STYLE}set title {_quoted(panel.title)} font ',13'",
            panel.script(),
        ]
    script = stem.with_suffix(".gp")
    script.write_text("\n".join([*parts, "unset multiplot\n"]), encoding="utf-8")
    for terminal, suffix, points in (("svg", ".svg", 13), ("pngcairo", ".png", 10)):
        setup = (
            f"set encoding utf8; set terminal {terminal} size {size} noenhanced "
            f"font 'sans,{points}' background 'white'; set output '{stem.name}{suffix}'"
        )
        command = ["gnuplot", "-e", setup, script.name]
        done = subprocess.run(command, cwd=stem.parent, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise BenchError(f"gnuplot failed on {script}:\n{done.stderr}")
