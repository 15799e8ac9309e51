"""A reference page as Markdown, whatever the language that it describes."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field


class CannotGenerate(Exception):
    """A tool is missing, or a name that the page lists is not in the source."""


@dataclass
class Member:
    declaration: str
    doc: str = ""


@dataclass
class Entry:
    """A type, or the overloads of a function."""

    name: str
    summary: str = ""
    doc: str = ""
    members: list[Member] = field(default_factory=list)


def render(title: str, preface: str, sections: Mapping[str, list[Entry]]) -> str:
    blocks = [
        f"# {title}",
        "<!-- Written by scripts/make_reference.py. Edit the source, and run it again. -->",
        preface,
        "\n".join(f"- {name}: {_links(entries)}" for name, entries in sections.items()),
    ]
    for name, entries in sections.items():
        blocks.append(f"## {name}")
        for entry in entries:
            blocks += [f"### {entry.name}", entry.summary, *_paragraphs(entry.doc)]
            blocks.append("\n".join(map(_item, entry.members)))
    return "\n\n".join(filter(None, blocks)) + "\n"


def _links(entries: Iterable[Entry]) -> str:
    return ", ".join(f"[{e.name}](#{e.name.lower().replace('.', '')})" for e in entries)


def _item(member: Member) -> str:
    doc = "\n\n  ".join(_paragraphs(member.doc))
    return f"- `{member.declaration}`" + (f"\\\n  {doc}" if doc else "")


def _paragraphs(doc: str) -> list[str]:
    """A paragraph that is indented is code. Elsewhere, `Result<void>` must not pass for HTML."""
    return [
        text
        if text.startswith("    ")
        else re.sub(r"(`[^`]*`)|([<*])", lambda m: m[1] or f"\\{m[2]}", " ".join(text.split()))
        for text in doc.split("\n\n")
        if text.strip()
    ]
