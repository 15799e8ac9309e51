"""Which values of a template an XRL's atom can carry. The manager passes them as text."""

import ipaddress
import re
from collections.abc import Callable

NODE_TYPE_OF_ATOM = {
    name: name
    for name in ("i32", "u32", "u64", "bool", "txt", "ipv4", "ipv4net", "ipv6", "ipv6net")
} | {"mac": "macaddr"}

_WIDER_ATOMS = {
    "toggle": ("bool",),
    "i32": ("i64", "fp64"),
    "u32": ("u64", "i64", "fp64"),
    "u64": ("fp64",),
    # Templates have no type for these, so text is the only way to configure them.
    "txt": ("i64", "fp64", "list"),
}
_INTEGERS = {
    "i32": range(-(2**31), 2**31),
    "u32": range(2**32),
    "i64": range(-(2**63), 2**63),
    "u64": range(2**64),
}
_PATTERNS = {"bool": r"(?i)true|false|[01]", "mac": r"[0-9A-Fa-f]{1,2}(:[0-9A-Fa-f]{1,2}){5}"}
_PARSERS: dict[str, Callable[[str], object]] = {
    "fp64": float,
    "ipv4": ipaddress.IPv4Address,
    "ipv6": ipaddress.IPv6Address,
    "ipv4net": ipaddress.IPv4Interface,
    "ipv6net": ipaddress.IPv6Interface,
}


def type_fits(node_type: str, atom_type: str) -> bool:
    """Whether every value of a node can be sent as that atom."""
    same = NODE_TYPE_OF_ATOM.get(atom_type) == node_type
    return same or atom_type in ("txt", "binary", *_WIDER_ATOMS.get(node_type, ()))


def is_default_of(text: str, node_type: str) -> bool:
    """Ranges and URLs are taken on trust."""
    if node_type in ("bool", "toggle"):
        return text in ("true", "false")
    return text_fits(text, "mac" if node_type == "macaddr" else node_type)


def text_fits(text: str, atom_type: str) -> bool:
    if atom_type in _INTEGERS:
        return bool(re.fullmatch(r"[-+]?[0-9]{1,20}", text)) and int(text) in _INTEGERS[atom_type]
    if atom_type in _PATTERNS:
        return bool(re.fullmatch(_PATTERNS[atom_type], text))
    try:
        _PARSERS.get(atom_type, str)(text)
    except ValueError:
        return False
    return "/" in text or not atom_type.endswith("net")
