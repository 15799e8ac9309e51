"""libxipc's build. Sources are found by folder, so a new file needs no change here."""

from typing import Any, TypeAlias

VERSION = "0.2.0"
# In the shared library's name. It changes whenever programs must be compiled again.
BINARY_VERSION = "0.2"

# SCons has no type annotations; these names at least tell the reader what is meant.
Env: TypeAlias = Any
Node: TypeAlias = Any
Nodes: TypeAlias = list[Any]
