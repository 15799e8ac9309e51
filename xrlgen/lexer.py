"""Splits preprocessed text into tokens that know their source line and their doc comment."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

from xrlgen.model import Location
from xrlgen.preprocess import LINE_MARKER, Preprocessed, marker_file

_TOKEN = re.compile(
    rf"(?P<marker>{LINE_MARKER})\n?"
    r"|(?P<block>/\*(?s:.*?)\*/)"
    r"|(?P<remark>//.*)"
    r"|(?P<blank>\n|[^\S\n]+|\\(?!\w))"
    r"|(?P<word>\w(?:[\w.]|-(?!>))*)"
    r"|(?P<sign>->|.)",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Token:
    text: str
    """Lower-cased, as XRL names are. Empty at the end of the input."""
    where: Location
    doc: tuple[str, ...] = ()

    def __str__(self) -> str:
        return repr(self.text) if self.text else "the end of the file"


def tokenize(source: Preprocessed, file: str) -> Iterator[Token]:
    line = 1
    last = Location(file, line)
    doc: tuple[str, ...] = ()
    for match in _TOKEN.finditer(source.text):
        piece = match[0]
        if match["marker"]:
            if marker_file(match) != file:
                doc = ()
            file, line = marker_file(match), int(match["line"])
            continue
        if match["word"] or match["sign"]:
            last = Location(file, line)
            yield Token(piece.lower(), last, doc)
            doc = ()
        elif piece.startswith(("/**<", "///<")):
            pass  # Describes what came before it.
        elif piece.startswith("/**"):
            doc = _block_lines(piece.replace("\n\n", "\n") if file in source.crlf_files else piece)
        elif piece.startswith("///"):
            doc += (piece.lstrip("/").removeprefix(" "),)
        line += piece.count("\n")
    yield Token("", last)


def _block_lines(comment: str) -> tuple[str, ...]:
    first, *rest = comment[2:-2].strip("*").expandtabs().split("\n")
    body = textwrap.dedent("\n".join(re.sub(r"^\s*\*+", "", line).rstrip() for line in rest))
    return tuple(f"{first.strip()}\n{body}".strip().splitlines())
