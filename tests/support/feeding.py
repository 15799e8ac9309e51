"""What the tests of route_feed share, whichever RIB they use."""

import re

from tests.support.rig import eventually

NEXTHOP = "192.0.2.1"


def network(number):
    """The first three octets of a /24."""
    return f"{10 + number // 65536}.{number // 256 % 256}.{number % 256}"


def many_routes(count):
    return "".join(f"{network(number)}.0/24 {NEXTHOP} {number % 16}\n" for number in range(count))


def start_feed(rig, routes, *options, **settings):
    path = rig.dir / f"routes{len(rig.children)}.txt"
    path.write_text(routes)
    return rig.start("route_feed", path, *options, **settings)


def wait_until_fed(feed, times=1):
    """The figures in the line that it prints after each feeding: added, refused and distance."""

    def results():
        assert feed.poll() is None, feed.errors()
        pattern = r"Added (\d+) routes in \S+ s \(\d+ routes/s\); (\d+) refused; distance (\d+)\n"
        return re.findall(pattern, feed.output())[times - 1 :]

    return tuple(map(int, eventually(results, "the routes to be added", seconds=60)[0]))
