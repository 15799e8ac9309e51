"""Says what a change to an interface file does to programs that were built from the older one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from xrlgen.model import Atom, Interface, Method, Unit

_OLD_CALLERS = "breaks old callers of a new target"
_BOTH = "breaks old callers of a new target, and new callers of an old one"
_NEW_CALLERS = "new callers need a new target"


@dataclass(frozen=True)
class Change:
    subject: str
    what: str
    effect: str

    @property
    def is_breaking(self) -> bool:
        """Whether it is unsafe even if every target is updated before its callers."""
        return self.effect.startswith("breaks")

    def __str__(self) -> str:
        return f"{self.subject}: {self.what}: {self.effect}"


def changes(old: Unit, new: Unit) -> Iterator[Change]:
    before, after = ({each.full_name: each for each in unit.interfaces} for unit in (old, new))
    for name in before | after:
        if name not in after:
            yield Change(name, "the interface is gone", _OLD_CALLERS)
        elif name not in before:
            yield Change(name, "the interface is new", _NEW_CALLERS)
        else:
            yield from _interface_changes(before[name], after[name])

    served = {each.name: {one.full_name for one in each.interfaces} for each in new.targets}
    for target in old.targets:
        for interface in target.interfaces:
            name = interface.full_name
            if name in after and name not in served.get(target.name, ()):
                yield Change(f"target {target.name}", f"it no longer serves {name}", _OLD_CALLERS)


def _interface_changes(old: Interface, new: Interface) -> Iterator[Change]:
    before, after = ({each.name: each for each in one.methods} for one in (old, new))
    for name in before | after:
        subject = f"{old.full_name}/{name}"
        if name not in after:
            yield Change(subject, "the method is gone", _OLD_CALLERS)
        elif name not in before:
            yield Change(subject, "the method is new", _NEW_CALLERS)
        else:
            for what, effect in _method_changes(before[name], after[name]):
                yield Change(subject, what, effect)


def _method_changes(old: Method, new: Method) -> Iterator[tuple[str, str]]:
    yield from _atom_changes("argument", old.arguments, new.arguments, gone=_BOTH, added=_BOTH)
    added = f"{_NEW_CALLERS}; old callers ignore it, except XORP's and libxipc 0.1.0's"
    yield from _atom_changes("value", old.values, new.values, gone=_OLD_CALLERS, added=added)


def _atom_changes(
    kind: str, old: Sequence[Atom], new: Sequence[Atom], *, gone: str, added: str
) -> Iterator[tuple[str, str]]:
    before, after = ({atom.name: atom for atom in atoms} for atoms in (old, new))
    for name in before | after:
        if name not in after:
            yield f"the {kind} {name} is gone", gone
        elif name not in before:
            yield f"the {kind} {name} is new", added
        elif not _travel_alike(before[name], after[name]):
            was, now = (atoms[name].declaration(member_types=True) for atoms in (before, after))
            yield f"the {kind} {was} is now {now}", _BOTH
    if [name for name in before if name in after] != [name for name in after if name in before]:
        yield f"the {kind}s are in another order", "breaks XORP's programs on either side"


def _travel_alike(old: Atom, new: Atom) -> bool:
    members = {old.member_type, new.member_type}
    return old.type == new.type and (len(members) == 1 or members == {"i32", "u32"})
