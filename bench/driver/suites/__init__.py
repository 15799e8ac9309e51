"""The suites, by the name that the command line takes."""

from . import (
    atoms,
    burst,
    compare,
    latency,
    mixed,
    peers,
    python,
    replay,
    router,
    scale,
    sizes,
    styles,
    targets,
)

SUITES = {
    "compare": compare.SUITE,
    "mixed": mixed.SUITE,
    "replay": replay.SUITE,
    "atoms": atoms.SUITE,
    "sizes": sizes.SUITE,
    "latency": latency.SUITE,
    "styles": styles.SUITE,
    "scale": scale.SUITE,
    "burst": burst.SUITE,
    "peers": peers.SUITE,
    "python": python.SUITE,
    "targets": targets.SUITE,
    "router": router.SUITE,
}
