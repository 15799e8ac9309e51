"""route_feed reads a table or another program's listing rightly, or refuses it with the cause."""

import pytest

from tests.support.feeding import many_routes
from tests.support.rig import SOURCE_DIR

DATA = SOURCE_DIR / "tests/programs/data/routes"
A, B, HOP = "198.51.100.0/24", "203.0.113.0/24", "192.0.2.1"
ROUTES = f"{A} {HOP} 5\n{B} {HOP} 200\n"
SKIPPED = "route_feed: routes skipped for having no next hop: {}\n"
NO_METRIC = (
    "route_feed: the header on line 1 names no metric or cost, so its routes have the metric 1\n"
)


@pytest.fixture
def check(rig):
    return lambda text: rig.run("route_feed", "--check", "-", input=text)


def table(header, row_format):
    return f"{header}\n{row_format.format(A, HOP, 5)}\n{row_format.format(B, HOP, 200)}\n"


SAME_ROUTES = {
    "title_with_column_words": table("Routes via uplink A", "{} {} {}"),
    "title_with_them_later": table("Static routes via the core", "{},{},{}"),
    "title_with_the_word_metric": table("Routes via uplink A with metric", "{} {} {}"),
    "title_then_header": table("Routes via uplink A\ncost via net", "{2} {1} {0}"),
    "header_then_title": table("prefix via vlan cost\nRoutes via the new uplink", "{} {} 9 {}"),
    "two_words": table("Prefix            Gateway IP   Metric", "{:18}{:13}{}"),
    "two_words_unaligned": table("Prefix Gateway IP Address Metric", "{} {} {}"),
    "two_words_each": table("IP prefix  Default gateway  Route metric", "{} {} {}"),
    "unknown_two_words": table(
        "Prefix            Gateway      Out Port    Metric   Dist", "{:18}{:13}Ethernet10  {:<9}1"
    ),
    "unit_in_brackets": table("Prefix  Next hop  Metric (hops)", "{} {} {}"),
    "comma_in_a_heading": table(
        "Prefix            Gateway      Dist   Metric   Note (site, floor)",
        "{:18}{:13}110    {:<9}a",
    ),
    "comma_in_an_earlier_heading": table(
        "Prefix            Gateway      Site, floor   Metric", "{:18}{:13}7             {}"
    ),
    "two_words_between_tabs": table("Site name\t\tprefix\tnexthop\tmetric", "a\t{}\t{}\t{}"),
    "blank_cell": table(
        "Prefix            Gateway      Kind   Metric   Dist.", "{:18}{:13}       {:<9}110"
    ),
    "blank_first_cell": table("Site  Prefix            Gateway      Metric", "      {:18}{:13}{}"),
    "blank_cell_between_tabs": table("Prefix\t\tGateway\t\tKind\tCost\tDist", "{}\t{}\t\t{}\t1"),
    "cell_of_two_words": table(
        "Prefix            Gateway      Note       Metric", "{:18}{:13}Zürich 12  {}"
    ),
    "right_aligned": table(
        "           Prefix      Gateway  Tag  Metric  Dist", "{:>17}{:>13}     {:>8}   110"
    ),
    "unaligned": table("prefix  nexthop  vlan  metric  dist", "{} {} 30 {} 110"),
    "single_blanks": table("Destination via Metric Rack VLAN", "{} {} {} 110 110"),
    "single_blanks_and_two_words": table("Destination Next hop Admin Dist Cost", "{} {} 110 {}"),
    "last_cell_left_out": table("prefix nexthop iface metric note", "{} {} eth0 {}"),
    "route_metric": table("InterfaceMetric,DestinationPrefix,NextHop,RouteMetric", "25,{},{},{}"),
    "metric_with_a_qualifier": table("prefix,nexthop,IGP metric", "{},{},{}"),
    "metric_type": table("prefix,nexthop,Metric type,Metric value", "{},{},2,{}"),
    "markdown": table("| Prefix | Via | Cost |\n|:--|---|--:|", "| {} | {} | {} |"),
    "netmask": table("Subnet mask,Subnet,Gateway,Cost", "255.255.255.0,{},{},{}").replace(
        "/24", ""
    ),
    "prefix_length": table("Prefix length;Prefix;Via;Cost", "24;{};{};{}").replace("/24", ""),
    "netmask_with_no_header": ROUTES.replace("/24", " 255.255.255.0"),
    "colours": table("", "\x1b[1;35m{} \x1b[0mvia \x1b[35m{} \x1b[0mdev eth0 metric {}"),
    "ip_route": table("", "{} via {} dev eth0 proto static metric {} linkdown"),
}


def test_a_title_with_a_comma_and_a_gap_is_no_header(check):
    assert check(f"Network via uplink,  site A\n{ROUTES}").stdout == ROUTES


@pytest.mark.parametrize("form", SAME_ROUTES)
def test_each_table_gives_the_same_routes(check, form):
    result = check(SAME_ROUTES[form])
    assert (result.returncode, result.stdout, result.stderr) == (0, ROUTES, "")


@pytest.mark.parametrize(
    "text",
    [
        f"Prefix            Gateway      Metric   Dist\n{A:18}{HOP:13}         110\n",
        f"Prefix          Gateway   Dist Metric\n{A} {HOP} 110\n",
    ],
)
def test_a_blank_metric_is_not_filled_from_another_column(check, text):
    result = check(text)
    assert (result.returncode, result.stdout) == (0, f"{A} {HOP} 1\n")


@pytest.mark.parametrize(
    ("header", "note"),
    [
        ("prefix nexthop Kosten", NO_METRIC),
        ("Network Gateway VLAN", ""),
        ("net,gw,Cost center", ""),
    ],
)
def test_other_columns_are_not_the_metric(check, header, note):
    result = check(table(header, "{},{},{}"))
    assert (result.returncode, result.stdout) == (0, f"{A} {HOP} 1\n{B} {HOP} 1\n")
    assert result.stderr == note


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (table("Routes via uplink", "{} {} {}"), "whether line 1 is a title or a header"),
        (table("Network gateway list for Monday", "{} {} {}"), "line 1 is a title or a header"),
        (table("Routes Gateway Router Rack", "{} {} {}"), "line 1 is a title or a header"),
        (f"Destination Next hop Link cost Dist.\n10.0.0.0/16 {HOP} 250 9\n", '"250" is the metric'),
        (table("Routes, gateway A, draft", "{},{},{}"), "line 1 is a title or a header"),
        (table("Prefix Gateway Kind Metric Dist", "{} {} {} 110"), 'whether "5" is the metric'),
        (table("Prefix  Gateway  Out Port  Metric", "{} {} eth0 {}"), 'whether "5" is the metric'),
        (table("Prefix            Gateway      Link Metric", "{:18}{:13}{}"), '"5" is the metric'),
        (
            table("Prefix            Gateway      Interface    Metric", "{:18}{:13}port {}"),
            'whether "5" is the metric',
        ),
        (
            table(
                "Prefix            Gateway      Kind   Metric   Dist", "  {:18}{:13}       {:<9}1"
            ),
            'whether "5" is the metric',
        ),
        (
            table(
                "    Destination  Gateway Router  Cost  Tag  Note", "{:>15}{:>16}{:>6}    9  a 12"
            ),
            'whether "9" is the metric',
        ),
        (
            table("Prefix          Gateway   Metric Distance", "{:16}{:10}         {}"),
            'whether "5" is the metric',
        ),
        (table("prefix,nexthop,Old metric,New metric", "{},{},{},9"), "columns 3 and 4 could each"),
        (f"net,mask,via\n10.0.0.0,255.0.255.0,{HOP}\n", '"255.0.255.0" is not a netmask'),
        (f"net,mask,via\n{A},255.0.0.0,{HOP}\n", "contradicts the prefix"),
        (f"Destination Gateway Flags Netif\n10.1 {HOP} UGS en0\n", 'how long "10.1" is'),
        (f"Destination Gateway Flags Netif\n{A} {HOP} 5\n", "does not fit the header"),
        ("If Metric Network Destination Gateway\n1 5 ::/0\n", "does not fit the header"),
        (f"{A} via {HOP} 5\n", '"5" is not a known word of ip route'),
        (f"{A} via {HOP} dev eth0 metric\n", '"metric" has no value'),
        (f"{A} metric 5\n", "the next hop is missing"),
        (f"{A} via {HOP} dev eth0 table 7\n", 'in the table "7"'),
        (f"{A} via inet6 fe80::1 dev eth0\n", "is not an IPv4 address"),
        ("default from 2001:db8::/48 via fe80::1 dev eth0\n", 'a route with "from"'),
        (f"BGP4MP|1700000000|W|{HOP}|64500|{A}\n", "this is a BGP update"),
        (f"TABLE_DUMP2|1700000000|B|{HOP}|64500|{A}|64500|IGP|{HOP}|0|2\n", "is cut short"),
    ],
)
def test_what_could_be_misread_is_refused(check, text, cause):
    result = check(text)
    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr.splitlines()[0]


KERNEL4 = f"0.0.0.0/0 {HOP} 100\n10.0.0.7/32 {HOP} 3\n"
LISTINGS = {
    "ip-route": (KERNEL4, SKIPPED.format(2)),
    "ip-route-details": (KERNEL4, SKIPPED.format(2)),
    "route-n": (KERNEL4, SKIPPED.format(2)),
    "netstat-rn": (f"0.0.0.0/0 {HOP} 1\n10.0.0.7/32 {HOP} 1\n", SKIPPED.format(2)),
    "ip-6-route": ("2001:db8:1::/48 2001:db8::1 7\n::/0 fe80::1 1024\n", SKIPPED.format(4)),
    "route-6-n": ("2001:db8:1::/48 2001:db8::1 7\n::/0 fe80::1 1024\n", SKIPPED.format(8)),
    "windows-route-print": (f"0.0.0.0/0 {HOP} 25\n{A} 192.0.2.2 281\n", SKIPPED.format(1)),
    "windows-route-print-whole": (
        f"{A} 192.0.2.254 36\n2001:db8:aaaa:bbbb:cccc:dddd::/96 2001:db8::7 291\n",
        "",
    ),
    "bsd-netstat": (
        "0.0.0.0/0 192.0.2.254 1\n198.18.0.0/15 192.0.2.8 1\n198.51.100.9/32 192.0.2.7 1\n"
        "2001:db8:a::/48 2001:db8::9 1\n",
        SKIPPED.format(3),
    ),
    "bgpdump-own-route": (f"{B} 192.0.2.5 20\n", SKIPPED.format(1)),
    "get-netroute": (f"{A} {HOP} 256\n::/0 2001:db8::1 16\n", SKIPPED.format(1)),
    "show-ip-bgp": (f"{A} {HOP} 20\n{B} 192.0.2.2 1\n", ""),
    "bgpdump": (
        f"{A} {HOP} 20\n{B} 192.0.2.2 0\n2001:db8:1::/48 2001:db8::1 7\n",
        "route_feed: BGP paths skipped after the first for their prefix: 1\n",
    ),
}


@pytest.mark.parametrize("name", LISTINGS)
def test_another_programs_listing_is_read(check, name):
    result = check((DATA / f"{name}.txt").read_text())
    assert (result.returncode, result.stdout, result.stderr) == (0, *LISTINGS[name])


BSD = "Destination  Gateway  Flags  Netif Expire\n"
LINUX = "Destination  Gateway  Genmask  Flags Metric Ref  Use Iface\n"


@pytest.mark.parametrize(
    ("text", "route"),
    [
        (f"{BSD}172.16 {HOP} UGSc en0", f"172.16.0.0/16 {HOP} 1"),
        (f"{BSD}default fe80::1%en0 UGcg en0", "::/0 fe80::1 1"),
        (f"{BSD}2001:db8::9 2001:db8::1 UGH en0", "2001:db8::9/128 2001:db8::1 1"),
        (f"{BSD}10/8 {HOP} UGRS lo0\n11/8 {HOP} UGSB lo0\ndefault {HOP} UGScI en1", None),
        (f"{LINUX}10.0.0.0 {HOP} 255.0.0.0 UGR 7 0 0 eth0", f"10.0.0.0/8 {HOP} 7"),
        (f"{LINUX}10.0.0.0 {HOP} 255.0.0.0 !G 7 - 0 -", None),
        (f"{LINUX}10.0.0.0 {HOP} 255.0.0.0 UG 7 0 0 eth0".replace(" ", ","), f"10.0.0.0/8 {HOP} 7"),
        (
            "Persistent Routes:\nNetwork Address Netmask Gateway Address Metric\n"
            f"10.0.0.0 255.0.0.0 {HOP} Default",
            f"10.0.0.0/8 {HOP} 1",
        ),
    ],
)
def test_a_listings_flags_and_short_forms_are_read_as_its_program_means_them(check, text, route):
    result = check(f"{B} {HOP} 200\n{text}\n")
    assert (result.returncode, result.stdout.splitlines()[1:]) == (0, [route] if route else [])


@pytest.mark.parametrize("gap", ["\n\t", "\\\t"], ids=["lines", "oneline"])
def test_the_first_of_several_next_hops_is_used_and_reported(check, gap):
    hops = "".join(f" {gap}nexthop via 192.0.2.{n} dev eth0 weight 1" for n in (1, 2))
    result = check(f"{A} metric 5{hops}\n{B} via {HOP} dev eth0 metric 200\n")
    assert (result.returncode, result.stdout) == (1, ROUTES)
    assert result.stderr == "<stdin>:1: the route has 2 next hops, and the first is the one used\n"


def test_only_the_first_errors_of_a_wrong_file_are_shown(check):
    result = check(many_routes(1) + "not a route at all\n" * 100_000)
    assert (result.returncode, result.stdout) == (1, many_routes(1))
    *shown, count = result.stderr.splitlines()
    assert (len(shown), count) == (100, "route_feed: bad lines not shown: 99900")


@pytest.mark.parametrize("separator", [",", " "])
def test_a_cell_may_be_padded_with_millions_of_blanks(check, separator):
    """Quadratic work on this would outlast the rig's patience."""
    header = separator.join(["prefix", "nexthop", "note", "metric"])
    result = check(table(header, separator.join(["{}", "{}", " " * 3_000_000 + "x", "{}"])))
    assert (result.returncode, result.stdout) == (0, ROUTES)
