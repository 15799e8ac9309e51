"""Prints a .xrls file: each method of each target, as XORP's router manager reads them."""

from xrlgen.model import Unit


def listing(unit: Unit) -> str:
    return "".join(
        f"finder://{target.name}/{interface.full_name}/{method.name}"
        f"{method.signature(member_types=False)}\n"
        for target in unit.targets
        for interface in target.interfaces
        for method in interface.methods
    )
