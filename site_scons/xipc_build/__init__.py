"""libxipc's build. Sources are found by folder, so a new file needs no change here."""

from typing import Any, TypeAlias

VERSION = "0.2.0"
# In the shared library's name. It changes whenever programs must be compiled again.
BINARY_VERSION = "0.2"

# The folders of the library. Each uses only those before it.
LAYERS = (
    "base",
    "wire",
    "observe",
    "dispatch",
    "engine",
    "io",
    "transports",
    "admission",
    "operations",
    "finder_client",
    "calling",
    "serving",
    "monitor",
    "router",
    "finder",
    "module",
    "rib",
    "testbed",
)

# SCons has no type annotations; these names at least tell the reader what is meant.
Env: TypeAlias = Any
Node: TypeAlias = Any
Nodes: TypeAlias = list[Any]
