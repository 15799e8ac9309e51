"""The suites, by the name that the command line takes."""

from . import atoms, compare, latency, peers, sizes, targets

SUITES = {
    "compare": compare.SUITE,
    "atoms": atoms.SUITE,
    "sizes": sizes.SUITE,
    "latency": latency.SUITE,
    "peers": peers.SUITE,
    "targets": targets.SUITE,
}
