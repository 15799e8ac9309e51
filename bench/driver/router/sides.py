"""The ways of running XORP's programs that the suite sets against each other."""

from dataclasses import dataclass
from pathlib import Path

from ..builds import Build
from ..context import Context
from ..errors import BenchError
from ..plots import OURS, REFERENCE


@dataclass(frozen=True)
class Side:
    xorp: Build
    family: str
    launcher: Path | None = None  # xipc_run, unless the side is stock.
    has_real_fea: bool = True

    @property
    def name(self) -> str:
        return f"adapted {self.family}" if self.launcher else "stock"

    @property
    def colour(self) -> str:
        return OURS if self.launcher else REFERENCE

    def case(self, work: str) -> str:
        return f"{self.name}, {work}"


def choose_sides(context: Context) -> list[Side]:
    """Stock comes first, on the faster of its two families."""
    if context.xorp is None:
        raise BenchError("the suite router needs --xorp DIR")
    launcher = context.build.program("xipc_run")
    has_real_fea = context.fea != "dummy"
    adapted = [Side(context.xorp, family, launcher, has_real_fea) for family in context.families]
    return [Side(context.xorp, "x", None, has_real_fea), *adapted]
