"""Which headers are public. Only they, and what they include, are installed."""

import re
from pathlib import Path

# Those that the manual names.
_PUBLIC_HEADERS = (
    "libxipc/xipc.hh",
    "libxipc/asio.hh",
    "libxipc/module.hh",
    "libxipc/route_table.hh",
    "libxipc/testbed.hh",
    "libxipc/finder/server.hh",
    "libxipc/transports/family.hh",
    "libxipc/transports/plugin_api.h",
)

_INCLUDE = re.compile(r'^\s*#\s*include\s*["<](.+?)[">]', re.MULTILINE)


def public_headers() -> list[Path]:
    """Those listed and all that they include, less the generated version.hh."""
    found: set[Path] = set()
    waiting = list(map(Path, _PUBLIC_HEADERS))
    while waiting:
        header = waiting.pop()
        if header not in found:
            found.add(header)
            waiting += _included_by(header)
    return sorted(found)


def _included_by(header: Path) -> list[Path]:
    names = _INCLUDE.findall(header.read_text("utf-8"))
    return [Path(name) for name in names if Path(name).is_file()]
