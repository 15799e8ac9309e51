"""The configuration tree that xorp_rtrmgr builds from its .tp templates, and its variables."""

from dataclasses import dataclass, field

from xrlgen.model import Location

NODE_TYPES = (
    "txt", "i32", "u32", "u32range", "u64", "u64range", "bool", "toggle", "macaddr",
    "ipv4", "ipv4net", "ipv4range", "ipv6", "ipv6net", "ipv6range",
    "url_file", "url_ftp", "url_http", "url_tftp",
)  # fmt: skip
KEYWORDS = frozenset({*NODE_TYPES, "true", "false"})


@dataclass(eq=False)
class Node:
    """`route @: ipv4net` is two nodes: `route`, with no type, and its child `@`."""

    name: str
    parent: "Node | None" = None
    type: str | None = None
    default: str | None = None
    provides_module: bool = False
    default_target: str | None = None
    is_deprecated: bool = False
    allowed_values: list[str] = field(default_factory=list)
    children: dict[str, list["Node"]] = field(default_factory=dict)

    def child(self, name: str, node_type: str | None = None) -> "Node":
        """Finds or adds one. A block that gives no type reopens the node of that name."""
        namesakes = self.children.setdefault(name, [])
        for node in namesakes:
            if node_type is None or node.type in (None, node_type):
                node.type = node.type or node_type
                return node
        namesakes.append(Node(name, self, node_type))
        return namesakes[-1]

    def lineage(self) -> list["Node"]:
        """This node first, and the root last."""
        nodes = [self]
        while parent := nodes[-1].parent:
            nodes.append(parent)
        return nodes


@dataclass(frozen=True)
class Action:
    """An `xrl "..."` that a command of a node runs."""

    node: Node
    command: str
    xrl: str
    where: Location


def find_anchor(node: Node, name: str) -> Node | None:
    """Where a variable that begins with `name` starts, as seen from `node`."""
    if name == "@":
        return node
    lineage = node.lineage()
    enclosing = (each for each in lineage if each.name == name and each.type is None)
    return next(enclosing, None) or next(iter(lineage[-1].children.get(name, ())), None)


def descend(anchor: Node, path: list[str], origin: Node) -> Node | None:
    """Among namesakes, such as an IPv4 and an IPv6 route, prefers the one that holds `origin`."""
    holders = set(origin.lineage())
    nodes = [anchor]
    for name in path:
        found = [child for node in nodes for child in node.children.get(name, ())]
        nodes = [node for node in found if node in holders] or found
    return nodes[0] if nodes else None
