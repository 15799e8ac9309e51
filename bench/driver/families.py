"""The transport families, by their letter in XORP_PF. A plugin goes by its name."""

import re

from .errors import BenchError

# As the programs report them.
_FAMILY_NAMES = {"t": "stcp", "x": "unix", "p": "pipe", "s": "shm", "i": "inproc", "tls": "tls"}
STOCK_FAMILIES = ("t", "x")
# The other spellings that XORP_PF takes.
_FAMILY_LETTERS = {"tcp": "t"} | {name: letter for letter, name in _FAMILY_NAMES.items()}


def parse_family(word: str) -> str | None:
    """None if it cannot name a family."""
    word = word.strip().lower()
    return _FAMILY_LETTERS.get(word, word) if re.fullmatch(r"[a-z0-9_-]+", word) else None


def is_plugin(family: str) -> bool:
    return family not in _FAMILY_NAMES


def family_name(family: str) -> str:
    return _FAMILY_NAMES.get(family, family)


def family_label(family: str) -> str:
    return family if family == family_name(family) else f"{family} ({family_name(family)})"


def check_family(family: str, used: str) -> None:
    """A caller falls back by itself, which would put one family's figures under another's name."""
    if used != family_name(family):
        raise BenchError(f"the calls went over {used}, not {family_name(family)}")
