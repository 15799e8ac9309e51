"""The transport families, by their letter in XORP_PF."""

from .errors import BenchError

# As the programs report them.
FAMILY_NAMES = {"t": "stcp", "x": "unix", "p": "pipe", "s": "shm", "i": "inproc", "tls": "tls"}
STOCK_FAMILIES = ("t", "x")
# The other spellings that XORP_PF takes.
FAMILY_LETTERS = {"tcp": "t"} | {name: letter for letter, name in FAMILY_NAMES.items()}


def family_label(letter: str) -> str:
    return f"{letter} ({FAMILY_NAMES[letter]})"


def check_family(letter: str, used: str) -> None:
    """A caller falls back by itself, which would put one family's figures under another's name."""
    if used != FAMILY_NAMES[letter]:
        raise BenchError(f"the calls went over {used}, not {FAMILY_NAMES[letter]}")
