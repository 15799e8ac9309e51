"""Lays a XORP build out as an installed one, with symbolic links."""

import os
from pathlib import Path

PROGRAMS = {
    "lib/xorp/sbin": [
        "xorp_bgp",
        "xorp_fea",
        "xorp_fib2mrib",
        "xorp_igmp",
        "xorp_ospfv2",
        "xorp_pimsm4",
        "xorp_policy",
        "xorp_rib",
        "xorp_rip",
        "xorp_static_routes",
    ],
    "lib/xorp/bin": ["fea_show_interfaces", "rib_show_routes"],
}


def source_file(relative):
    """XORP's tree is XORP_SOURCE_DIR or its xorp/ subfolder."""
    given = Path(os.environ["XORP_SOURCE_DIR"]).resolve()
    return given / relative if (given / relative).exists() else given / "xorp" / relative


def _templates():
    source = source_file("etc/templates")
    # This one is generated, and depends on the firewall's only if the build has a firewall.
    fea = next(Path(os.environ["XORP_BUILD_DIR"]).resolve().rglob("fea.tp"))
    found = {path.name: path for path in [*source.glob("*.tp"), *source.glob("*.cmds"), fea]}
    if "firewall" not in fea.read_text():
        del found["firewall.tp"]
    return found


def assemble_root(root, stock, more=None):
    """`more` gives other files, by their places in the root."""
    contents = {folder: {name: stock(name) for name in names} for folder, names in PROGRAMS.items()}
    contents["share/xorp/templates"] = _templates()
    for folder, links in contents.items():
        (root / folder).mkdir(parents=True)
        for name, path in links.items():
            (root / folder / name).symlink_to(path)
    for place, path in (more or {}).items():
        (root / place).symlink_to(path)
    return root
