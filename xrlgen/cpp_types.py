"""The C++ types of atoms. A view borrows from a frame; an owned value outlives it."""

from xrlgen.model import Atom

_PLAIN = {
    "i32": "std::int32_t",
    "u32": "std::uint32_t",
    "i64": "std::int64_t",
    "u64": "std::uint64_t",
    "fp64": "double",
    "bool": "bool",
    "ipv4": "xipc::Ipv4",
    "ipv4net": "xipc::Ipv4Net",
    "ipv6": "xipc::Ipv6",
    "ipv6net": "xipc::Ipv6Net",
    "mac": "xipc::Mac",
}
_VIEW = _PLAIN | {"txt": "std::string_view", "binary": "xipc::Bytes", "list": "xipc::ArgsView"}
_OWNED = _PLAIN | {
    "txt": "std::string",
    "binary": "std::vector<std::uint8_t>",
    "list": "xipc::Args",
}


def is_plain(atom: Atom) -> bool:
    return atom.type in _PLAIN


def view_type(atom: Atom) -> str:
    return _spell(atom, _VIEW, "xipc::List")


def owned_type(atom: Atom) -> str:
    return _spell(atom, _OWNED, "std::vector")


def _spell(atom: Atom, types: dict[str, str], container: str) -> str:
    if atom.member_type is None or atom.member_type == "list":
        return types[atom.type]
    return f"{container}<{types[atom.member_type]}>"
