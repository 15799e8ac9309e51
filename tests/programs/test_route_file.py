"""How route_feed reads its file, seen through --check."""

import pytest

from tests.support.rig import SOURCE_DIR

PLAIN = "10.1.0.0/16 192.0.2.1 5\n10.2.0.0/16 192.0.2.2 1\n2001:db8:1::/48 2001:db8::1 7\n"
ROWS = [line.split() for line in PLAIN.splitlines()]


def table(row_format, header=""):
    return header + "".join(row_format.format(*row) + "\n" for row in ROWS)


SAME_ROUTES = {
    "plain": PLAIN,
    "no_last_line_end": PLAIN.rstrip(),
    "crlf": PLAIN.replace("\n", "\r\n"),
    "cr": PLAIN.replace("\n", "\r"),
    "ctrl_z": PLAIN + "\x1a",
    "metric_left_out": PLAIN.replace(" 1\n", "\n"),
    "host_bits": PLAIN.replace("10.1.0.0", "10.1.2.3"),
    "upper_case": PLAIN.upper(),
    "commas": table("{},{},{}"),
    "commas_and_blanks": table(" {} , {} , {} ,"),
    "decimal_points": table("{},{},{}.0"),
    "semicolons": table("{};{};{}", "sep=;\n"),
    "tabs": table("{}\t\t{}\t{}"),
    "no_break_spaces": table("{}\u00a0{}\u00a0{}"),
    "quotes": table('"{}","{}","{}"', '"prefix","nexthop","metric"\n'),
    "comments": table("{} {} {} # don't, \"é\n\n  # 10.9.0.0/16 192.0.2.1\n,,", "// routes\n"),
    "header": table("{} {} {}", "Prefix  Next hop  Metric\n"),
    "header_without_metric": table("{},{},{}", "network,gateway\n"),
    "header_lined_up": table("{}\t{}\t{}", "prefix\t\tnext_hop\tmetric\n"),
    "title": table("{},{},{}", "Routes, as of 1.2.2025\n\nprefix,nexthop,metric\n"),
    "columns_reordered": table("{2};{1};{0}", "Cost;Gateway;Destination\n"),
    "more_columns": table('site #1,{},,{},"a, b",{}', "name,prefix,vlan,next hop,note,metric\n"),
    "inch_marks": table('{},{},19" rack,{}', "prefix,nexthop,note,metric\n"),
    "stray_quotes": table('{},{},"old,{},"b"', "prefix,nexthop,note,metric,more\n"),
    "doubled_quotes": table('{},{},"a "","" b",{}', "prefix,nexthop,note,metric\n"),
    "notes_of_several_lines": table(
        '{},{},"was\r\n10.9.0.0/16,192.0.2.9,\n\n# x",{}', "prefix,nexthop,note,metric\n"
    ),
    "index_column": table("0\t{}\t{}\t{}", "\tprefix\tnexthop\tmetric\n"),
    "joined_files": table("\ufeffprefix,nexthop,metric\n{},{},{}"),
}


@pytest.fixture
def check(rig):
    def run(content):
        (rig.dir / "routes").write_bytes(content.encode() if isinstance(content, str) else content)
        return rig.run("route_feed", "--check", "routes", cwd=rig.dir)

    return run


@pytest.mark.parametrize("form", SAME_ROUTES)
def test_each_form_gives_the_same_routes(check, form):
    result = check(SAME_ROUTES[form])
    assert (result.returncode, result.stdout, result.stderr) == (0, PLAIN, "")


@pytest.mark.parametrize(
    ("encoding", "mark"),
    [("utf-8", ""), *((f"utf-{form}", "\ufeff") for form in ("8", "16le", "16be", "32le", "32be"))],
)
def test_each_encoding_gives_the_same_routes(check, encoding, mark):
    result = check(f"{mark}# Zürich \u010a\r\n{PLAIN}".encode(encoding))
    assert (result.returncode, result.stdout, result.stderr) == (0, PLAIN, "")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("10.9.0.0 192.0.2.1", "has no /length"),
        ("10.9.0.0/33 192.0.2.1", "length from 0 to 32"),
        ("10.256.0.0/16 192.0.2.1", '"10.256.0.0" is not an IPv4 address'),
        ("10.9.0.0/16", "the next hop is missing"),
        ("10.9.0.0/16 2001:db8::1", 'the next hop "2001:db8::1" is not an IPv4 address'),
        ("2001:db8:9::/48 192.0.2.1", 'the next hop "192.0.2.1" is not an IPv6 address'),
        ("10.9.0.0/16 192.0.2.1 -1", 'the metric "-1"'),
        ("10.9.0.0/16 192.0.2.1 4294967296", 'the metric "4294967296"'),
        ("10.9.0.0/16,192.0.2.1,1.000", 'the metric "1.000"'),
        ("10.9.0.0/16,192.0.2.1,#N/A", 'the metric "#N/A"'),
        ("#REF!,192.0.2.1", '"#REF!" is not a prefix'),
        ("10.9.0.0/16;192.0.2.1;1,5", 'at most 3 fields, but "5" follows'),
        ("10.1.0.9/16 192.0.2.9", "line 1 has the same prefix"),
        ("network 10.9.0.0/16 gateway 192.0.2.1", "at most 3 fields"),
        ("\x1b[2J 192.0.2.1", r"\x1b[2J"),
    ],
)
def test_a_bad_line_is_named_and_the_rest_are_kept(check, line, cause):
    first, rest = PLAIN.split("\n", 1)
    result = check(f"{first}\r\n\r\n{line}\r\n{rest}")
    assert (result.returncode, result.stdout) == (1, PLAIN)
    [message] = result.stderr.splitlines()
    assert message.startswith("routes:3: ")
    assert cause.lower() in message.lower()


def test_lines_are_counted_inside_a_quoted_cell(check):
    result = check('note,prefix,nexthop\n"a\nb",10.1.0.0/16,192.0.2.1\nc,10.2.0.0/16\n')
    assert result.stdout == "10.1.0.0/16 192.0.2.1 1\n"
    assert result.stderr == "routes:4: the next hop is missing\n"


@pytest.mark.parametrize("header", ["", "prefix nexthop\n"])
def test_a_mistyped_first_route_is_not_taken_for_a_title(check, header):
    result = check(f"1O.9.0.0/16 192.0.2.1\n{header}{PLAIN}")
    assert (result.returncode, result.stdout) == (1, PLAIN)
    assert result.stderr.startswith("routes:1: ")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "holds no routes"),
        (b"prefix,nexthop\n# none yet\n", "holds no routes"),
        (b"PK\x03\x04\x14\0\0\0", "is not a text file"),
        (PLAIN.encode("utf-16le"), "is not a text file"),
    ],
)
def test_a_file_of_no_use_is_refused(check, content, cause):
    result = check(content)
    assert (result.returncode, result.stdout) == (1, "")
    assert f"routes {cause}" in result.stderr


@pytest.mark.parametrize(("name", "cause"), [("absent", "No such file"), ("run", "Is a directory")])
def test_a_file_that_cannot_be_read_is_named(rig, name, cause):
    result = rig.run("route_feed", name, cwd=rig.dir)
    assert result.returncode == 1
    assert f"cannot read {name}: {cause}" in result.stderr


def test_a_dash_reads_standard_input(rig):
    assert rig.run("route_feed", "--check", "-", input=PLAIN).stdout == PLAIN


def test_output_that_cannot_be_written_is_a_failure(rig):
    into_full_disk = ("sh", "-c", '"$@" >/dev/full', "sh")
    result = rig.run("route_feed", "--check", "-", input=PLAIN, prefix=into_full_disk)
    assert result.returncode == 1
    assert "cannot write" in result.stderr


def test_the_sample_file_is_sound(rig):
    result = rig.run("route_feed", "--check", SOURCE_DIR / "tools/route_feed/routes.txt")
    assert (result.returncode, len(result.stdout.splitlines())) == (0, 3)
