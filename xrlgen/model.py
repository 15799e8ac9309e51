"""What an interface file declares. Names are spelled as on the wire."""

from dataclasses import dataclass

ATOM_TYPES = (
    "i32", "u32", "i64", "u64", "fp64", "bool", "txt", "binary", "list",
    "ipv4", "ipv4net", "ipv6", "ipv6net", "mac",
)  # fmt: skip


@dataclass(frozen=True)
class Location:
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class InputError(Exception):
    """A fault in the user's files, worded for the user."""

    @classmethod
    def at(cls, where: Location | str, problem: str) -> "InputError":
        return cls(f"{where}: error: {problem}")


@dataclass(frozen=True)
class Atom:
    name: str
    type: str
    member_type: str | None = None

    def declaration(self, member_types: bool) -> str:
        member = f"<{self.member_type}>" if member_types and self.member_type else ""
        return f"{self.name}:{self.type}{member}"


@dataclass(frozen=True)
class Method:
    name: str
    arguments: tuple[Atom, ...]
    values: tuple[Atom, ...]
    doc: tuple[str, ...]

    def signature(self, member_types: bool = True) -> str:
        """What follows the method's name in an XRL: `?arguments->values`."""
        return "".join(
            lead + "&".join(atom.declaration(member_types) for atom in atoms)
            for lead, atoms in (("?", self.arguments), ("->", self.values))
            if atoms
        )


# Every router serves common/0.1, whether or not its target lists it.
COMMON_METHODS = (
    Method("get_target_name", (), (Atom("name", "txt"),), ()),
    Method("get_version", (), (Atom("version", "txt"),), ()),
    Method("get_status", (), (Atom("status", "u32"), Atom("reason", "txt")), ()),
    Method("shutdown", (), (), ()),
    Method("startup", (), (), ()),
)


@dataclass(frozen=True)
class Interface:
    name: str
    version: str
    methods: tuple[Method, ...]
    doc: tuple[str, ...]
    where: Location

    @property
    def full_name(self) -> str:
        return f"{self.name}/{self.version}"


@dataclass(frozen=True)
class Target:
    name: str
    interfaces: tuple[Interface, ...]
    doc: tuple[str, ...]
    where: Location


@dataclass(frozen=True)
class Unit:
    """One input file with everything that it includes."""

    interfaces: tuple[Interface, ...]
    targets: tuple[Target, ...]
