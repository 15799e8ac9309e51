"""The Wireshark dissector, as tshark runs it."""

import itertools
import json
import random
import struct
from urllib.parse import unquote_to_bytes

import pytest

from tests.support import tshark
from tests.support.recording import UPPER_PDU, Recorder, Segment, pcap, pcap_of_packets, with_length
from tests.support.rig import SOURCE_DIR, Rig, eventually

FINDER_PORT = 19999
CALL, REPLY = ["2"], ["3"]
FLAGS = ("xrl.malformed", "xrl.incomplete", "xrl.gap")
AWKWARD = r'\x1b[2J\x0aforged "\ \xff\xc2\x9b\x7f caf\xc3\xa9'

# An argument as it is typed, its `xrl.arg`, and a filter on its typed value.
EVERY_TYPE = [
    ("a:i32=-2147483647", "a=-2147483647", "i32 == -2147483647"),
    ("b:u32=4294967295", "b=4294967295", "u32 == 4294967295"),
    ("c:ipv4=192.0.2.1", "c=192.0.2.1", "ipv4 == 192.0.2.0/24"),
    ("d:ipv4net=198.51.100.0/24", "d=198.51.100.0/24", "ipv4net == 198.51.0.0/16"),
    ("e:ipv6=2001:0:0:1::1", "e=2001:0:0:1::1", "ipv6 == 2001:0:0:1:0:0:0:1"),
    ("f:ipv6net=2001:db8::/48", "f=2001:db8::/48", "ipv6net == 2001:db8::/32"),
    ("g:ipv6net=::/0", "g=::/0", "prefix_length == 0"),
    ("h:mac=0:0:5e:0:53:1", "h=0:0:5e:0:53:1", "mac == 00:00:5e:00:53:01"),
    ("i:txt=two+words%26more", "i=two words&more", 'txt == "two words&more"'),
    ("j:list=:list=:u32=1%2C:u32=2,:list=", "j=[[1,2],[]]", 'member == "j=2"'),
    ("k:list=:txt=x,:txt=y,:txt=z", "k=[x,y,z]", "list == 3"),
    ("l:bool=false", "l=false", "bool == 0"),
    ("m:binary=%00%FFa", "m=00ff61", "binary == 00:ff:61"),
    ("n:i64=-9223372036854775807", "n=-9223372036854775807", "i64 == -9223372036854775807"),
    ("o:u64=18446744073709551614", "o=18446744073709551614", "u64 == 18446744073709551614"),
    ("p:fp64=-0.1", "p=-0.1", "fp64 == -0.1"),
]
EVERY_ARGUMENT = "&".join(typed for typed, _, _ in EVERY_TYPE)


def from_xorp(name):
    lines = (SOURCE_DIR / f"libxipc/tests/wire/captures/{name}.jsonl").read_text().splitlines()
    return [json.loads(line) for line in lines]


def atom(type_number, value, name=b""):
    if not name:
        return bytes([0x40 | type_number]) + value
    return struct.pack(">BH", 0xC0 | type_number, len(name)) + name + value


def txt(text, name=b""):
    return atom(8, with_length(text), name)


def argument_list(*atoms, count=None):
    return struct.pack(">I", 0xCC000000 | (count or len(atoms))) + b"".join(atoms)


def frame(kind, number, payload=b"", code=100):
    return b"STCP\1\1" + struct.pack(">IHIII", number, kind, code, 0, len(payload)) + payload


def call(number, *atoms, method=b"m", count=None):
    xrl = txt(b"stcp://127.0.0.1:1/i/0.1/%s-0123456789abcdef" % method)
    return frame(2, number, argument_list(xrl, *atoms, count=count))


def finder_message(kind, data):
    return with_length(f"Finder 0.2\nMsgType {kind}\nSeqNo 1\nMsgData {data}".encode())


def sent(*pieces, link=0):
    return [Segment(link, True, data) for data in pieces]


def cut_up(segments, sizes):
    """A link's first piece is long enough to be recognised."""
    seen = set()
    for link, from_client, data in segments:
        while data:
            size = next(sizes) if link in seen else 15
            seen.add(link)
            yield Segment(link, from_client, data[:size])
            data = data[size:]


def those(messages, **wanted):
    return [m for m in messages if all(m[f"xrl.{name}"] == wanted[name] for name in wanted)]


def flags(message):
    return [text for flag in FLAGS for text in message[flag]]


def content(message):
    """All that does not depend on where the segments end."""
    placed = ("xrl.call_in", "xrl.reply_in", "xrl.time")
    names = [name for name in message if name.startswith("xrl.") and name not in placed]
    return {name: message[name] for name in names if message[name]}


@pytest.fixture(scope="module")
def traffic():
    """Our finder, a target on TCP, and call_xrl, whose second call is in the short form."""
    with Rig() as rig:
        rig.start_finder()
        recorder = Recorder(rig.port)
        env = {"XORP_FINDER_SERVER_PORT": str(recorder.port), "XORP_PF": "t"}
        target = rig.start("tool_target", env=env)
        eventually(lambda: "ready" in target.output(), "the target to register")
        calls = [f"echo/demo/0.1/ping?{EVERY_ARGUMENT}", "echo/demo/0.1/awkward"]
        assert rig.run("call_xrl", "--window", 1, *calls, env=env).returncode == 0
        assert rig.run("call_xrl", "echo/demo/0.1/check?fail:u32=1", env=env).returncode == 3
        segments = list(recorder.segments)
        recorder.close()
    return segments


@pytest.fixture(scope="module")
def dissected(traffic, tmp_path_factory):
    path = tmp_path_factory.mktemp("dissector") / "traffic.pcap"
    path.write_bytes(pcap(traffic))
    return tshark.messages(path, "-2")


def test_a_call_shows_its_target_its_method_without_the_key_and_its_arguments(dissected):
    request, reply = those(dissected, method=["demo/0.1/ping"])
    assert (request["xrl.kind"], reply["xrl.kind"]) == (CALL, REPLY)
    assert len(request["xrl.key"][0]) == 16
    for message in (request, reply):
        assert (message["xrl.target"], message["xrl.family"]) == (["echo"], ["stcp"])
        assert message["xrl.arg"] == [shown for _, shown, _ in EVERY_TYPE]
        assert message["xrl.arg.name"] == list("abcdefghijklmnop")
    assert (reply["xrl.error.code"], reply["xrl.error"]) == (["100"], [])
    assert not any(flags(message) for message in dissected)


def test_every_reply_is_linked_with_its_call(dissected):
    replies = those(dissected, kind=REPLY)
    assert {reply["xrl.family"][0] for reply in replies} == {"finder", "stcp"}
    for reply in replies:
        (request,) = [
            message
            for message in those(dissected, kind=CALL, id=reply["xrl.id"])
            if message["frame.number"] == reply["xrl.call_in"]
        ]
        assert request["tcp.srcport"] == reply["tcp.dstport"]
        assert request["xrl.reply_in"] == reply["frame.number"]
        assert request["xrl.method"] == reply["xrl.method"] != []
        packets_later = int(reply["frame.number"][0]) - int(request["frame.number"][0])
        assert float(reply["xrl.time"][0]) == packets_later / 1000


def test_a_peers_text_stays_text(traffic, dissected):
    failure = those(dissected, method=["demo/0.1/check"])[1]
    assert (failure["xrl.error.code"], failure["xrl.error.note"]) == (["102"], [AWKWARD])
    odd_call = sent(call(1, txt(b"%s\0", b"\x1b"), method=b"\r\n"), link=99)
    where = r'xrl.error || xrl.arg contains "forged" || xrl.method == "i/0.1/\\x0d\\x0a"'
    lines = tshark.columns(pcap(traffic + odd_call), where=where)
    assert [
        line["Info"].removeprefix("Keepalive answer; ").removeprefix("Bind; ") for line in lines
    ] == [
        f"Reply demo/0.1/awkward text={AWKWARD}",
        f"Reply demo/0.1/check [102 Command failed: {AWKWARD}]",
        r"Call i/0.1/\x0d\x0a \x1b=%s\x00",
    ]


def test_every_type_can_be_filtered_by_value_in_frames_and_in_the_finders_text(traffic):
    as_text = sent(finder_message("x", f"finder://finder/i/0.1/m?{EVERY_ARGUMENT}"), link=99)
    where = " && ".join(f"xrl.arg.{test}" for _, _, test in EVERY_TYPE)
    found = tshark.messages(pcap(traffic + as_text), where=f'xrl.kind == "Call" && {where}')
    binary, text = those(found, arg=[shown for _, shown, _ in EVERY_TYPE])
    assert (binary["xrl.family"], text["xrl.family"]) == (["stcp"], ["finder"])
    for name in binary:
        assert not name.startswith("xrl.arg") or binary[name] == text[name]


@pytest.mark.parametrize("passes", [[], ["-2"]], ids=["one pass", "two passes"])
def test_messages_are_the_same_wherever_segments_end(traffic, dissected, passes, tmp_path):
    runs = itertools.groupby(traffic, key=lambda segment: segment[:2])
    joined = [Segment(*way, b"".join(segment.data for segment in run)) for way, run in runs]
    dice = random.Random(1)
    sizes = (dice.choice([1, 2, 3, 7, 23, 24, 25, 90, 400]) for _ in itertools.count())
    path = tmp_path / "cut.pcap"
    path.write_bytes(pcap(cut_up(joined, sizes)))
    assert list(map(content, tshark.messages(path, *passes))) == list(map(content, dissected))


def test_a_batch_is_listed_whole_and_paired_in_any_order():
    calls = b"".join(call(number, method=b"m%d" % number) for number in (1, 2, 3))
    replies = b"".join(frame(3, number, argument_list()) for number in (3, 1, 9, 2))
    segments = [*sent(calls[:30], calls[30:]), Segment(0, False, replies)]
    assert [line["Info"] for line in tshark.columns(pcap(segments))] == [
        "Call i/0.1/m1; Call i/0.1/m2; Call i/0.1/m3",
        "Reply i/0.1/m3; Reply i/0.1/m1; Reply; Reply i/0.1/m2",
    ]


def test_xorps_frames():
    segments = [
        Segment(0, side == "request", bytes.fromhex(case[side]))
        for case in from_xorp("frames")
        for side in ("request", "response")
    ]
    answers = tshark.messages(pcap(segments), where="xrl.call_in")
    names = ("xrl.method", "xrl.arg", "xrl.error")
    assert [[text for name in names for text in answer[name]] for answer in answers] == [
        [],
        ["test_xrls/0.1/add_xrl0"],
        ["test_xrls/0.1/add_xrl1"],
        ["common/0.1/get_target_name", "name=TestReceiver"],
        ["test_xrls/0.1/add_xrl2", "101 Bad argument(s)"],
        ["test_xrls/0.1/add_xrl0", "220 Internal error: corrupt xrl"],
    ]
    assert answers[1]["xrl.target"] == ["127.0.0.1:34085"]


def test_xorps_atoms_in_binary_and_as_it_prints_them():
    cases = from_xorp("arguments")
    packed = sent(*(frame(3, 1, bytes.fromhex(case["wire"])) for case in cases))
    printed = sent(*(finder_message("r", f"100 / \n{case['printed']}") for case in cases), link=1)
    found = tshark.messages(pcap(packed + printed))
    for case, binary, text in zip(cases, found[: len(cases)], found[len(cases) :], strict=True):
        assert flags(binary) == flags(text) == []
        for name in {*binary, *text}:
            # XORP prints an fp64 in hex.
            if name.startswith("xrl.arg.") or (name == "xrl.arg" and "fp64" not in case["typed"]):
                assert binary[name] == text[name], case
        if case["printed"].startswith("a:txt="):
            raw = unquote_to_bytes(case["printed"][6:].replace("+", " "))
            shown = "".join(chr(byte) if 32 <= byte < 127 else f"\\x{byte:02x}" for byte in raw)
            assert binary["xrl.arg"] == [f"a={shown}"]


@pytest.mark.parametrize("passes", [[], ["-2"]], ids=["one pass", "two passes"])
@pytest.mark.parametrize("port", [FINDER_PORT, 60999])
def test_xorps_finder_link_whose_lengths_have_segments_of_their_own(port, passes, tmp_path):
    lines = from_xorp("finder-watch")
    segments = [
        Segment(0, line["from"] == "client", piece)
        for line in lines
        for piece in (struct.pack(">I", len(line["text"])), line["text"].encode())
    ]
    path = tmp_path / "finder.pcap"
    path.write_bytes(pcap(segments, port=port))
    found = tshark.messages(path, *passes)
    assert len(found) == len(lines)
    assert not any(flags(message) for message in found)
    # Each end has a call with this number.
    assert [m["xrl.method"] + m["xrl.target"] for m in those(found, kind=REPLY, id=["1001"])] == [
        ["finder/0.2/register_finder_client", "finder"],
        ["finder_client/0.2/dispatch_tunneled_xrl", "watcher"],
    ]
    (refusal,) = those(found, kind=REPLY, id=["1010"])
    assert refusal["xrl.error.note"] == ['Target "nobody" does not exist or is not enabled.']


def test_a_capture_may_start_anywhere_in_a_stream():
    hello = finder_message("x", "finder://a/finder_client/0.2/hello")
    starts = [(whole, start) for whole in (call(1), hello) for start in range(5, len(whole))]
    segments = [
        segment
        for link, (whole, start) in enumerate(starts)
        for segment in sent(whole[start:] + whole + whole[:9], whole[9:], link=link)
    ]
    found = iter(tshark.messages(pcap(segments)))
    for whole, start in starts:
        gap, *calls = itertools.islice(found, 3)
        assert flags(gap) == [f"{len(whole) - start} bytes outside any whole message"]
        assert [(each["xrl.kind"], flags(each)) for each in calls] == [(CALL, [])] * 2


def test_short_frames_show_their_methods_and_names(rig):
    rig.start_finder()
    recorder = Recorder(rig.port)
    env = {"XORP_FINDER_SERVER_PORT": str(recorder.port), "XORP_PF": "t"}
    target = rig.start("tool_target", env=env)
    eventually(lambda: "ready" in target.output(), "the target to register")
    calls = [f"echo/demo/0.1/ping?{EVERY_ARGUMENT}", "echo/demo/0.1/check"] * 3
    assert rig.run("call_xrl", "--window", 1, *calls, env=env).returncode == 0
    segments = list(recorder.segments)
    recorder.close()

    path = rig.dir / "short.pcap"
    for pieces in (segments, cut_up(segments, itertools.cycle([1, 5, 11]))):
        path.write_bytes(pcap(pieces))
        messages = tshark.messages(path, "-2")
        assert [flags(each) for each in messages if flags(each)] == []
        for kind in (CALL, REPLY):
            pings = those(messages, method=["demo/0.1/ping"], kind=kind)
            assert [bool(each["xrl.number"]) for each in pings] == [False, True, True]
            assert all(each["xrl.arg"] == [shown for _, shown, _ in EVERY_TYPE] for each in pings)
            assert len(those(messages, method=["demo/0.1/check"], kind=kind)) == 3


def test_short_frames_are_read_from_the_next_binding_on():
    def short(number, value):
        return struct.pack(">BBHII", 0xC1, number, 4, value, value)

    xrl, labels = b"stcp://127.0.0.1:1/i/0.1/m-0123456789abcdef", b"\xc2\0\1n"
    bind = b"STCP\1\1" + struct.pack(">IBBIII", 0, 1, 6, 100, len(xrl), len(labels)) + xrl + labels
    gap, bound, read = tshark.messages(pcap(sent(short(1, 6) + bind + short(1, 7))))
    assert flags(gap) == ["12 bytes outside any whole message"]
    assert (bound["xrl.method"], bound["xrl.number"]) == (["i/0.1/m"], ["1"])
    assert (read["xrl.method"], read["xrl.arg"]) == (["i/0.1/m"], ["n=7"])


def test_other_protocols_are_left_alone():
    others = [b"GET / HTTP/1.1\r\n\r\n", b"\0\0\0\4", b"STCP\2\0" + bytes(30), b"Finder 0.2 is out"]
    segments = [Segment(link, True, data) for link, data in enumerate(others)]
    assert tshark.messages(pcap(segments)) == []


def test_tls_on_the_finders_port_is_still_tls():
    hello = b"\3\3" + bytes(32) + b"\0\0\2\0\x2f\1\0"
    record = b"\x16\3\1" + struct.pack(">HBxH", len(hello) + 4, 1, len(hello)) + hello
    (line,) = tshark.columns(pcap(sent(record), port=FINDER_PORT), where="tcp")
    assert line["Info"] == "Client Hello"


def test_decode_as_reads_a_port_that_another_protocol_claims():
    (message,) = tshark.messages(pcap(sent(call(1)), port=57000), "-d", "tcp.port==57000,xrl")
    assert message["xrl.method"] == ["i/0.1/m"]


def test_records_are_paired_within_their_interface_and_tell_what_is_missing():
    def u64(number, name):
        return atom(13, struct.pack(">Q", number), name)

    def packet(*facts, values=()):
        facts = argument_list(txt(b"rib", b"watched"), *facts)
        return b"\0\14\0\14xrl_capture" + bytes(5) + facts + argument_list(*values)

    def record(interface, outgoing, *facts, values=()):
        where = atom(2, struct.pack(">I", interface), b"interface"), u64(7, b"id")
        what = atom(10, bytes([outgoing]), b"outgoing"), txt(b"fea", b"peer"), txt(b"m", b"method")
        return packet(*where, *what, *facts, values=values)

    def ending(code):
        duration = atom(12, struct.pack(">q", 1_500_000_001), b"nanoseconds")
        return atom(2, struct.pack(">I", code), b"code"), txt(b"\n", b"note"), duration

    packets = [
        record(0, False, values=[txt(b"eth0", b"name")]),
        record(1, False, u64(300_000, b"omitted")),
        record(0, False, *ending(102)),
        packet(u64(42, b"dropped")),
        record(0, True, *ending(100)),
    ]
    capture = pcap_of_packets(packets, UPPER_PDU)
    assert [(c["Source"], c["Destination"], c["Info"]) for c in tshark.columns(capture)] == [
        ("fea", "rib", "Call m name=eth0"),
        ("fea", "rib", "Call m [300000 bytes of values are left out]"),
        ("rib", "fea", r"Reply m [102 Command failed: \x0a]"),
        ("rib", "", "Dropped [42 records lost]"),
        ("fea", "rib", "Reply m"),
    ]
    replies = tshark.messages(capture, where="xrl.time > 1.5")
    assert [(m["xrl.call_in"], m["xrl.target"], m["xrl.time"]) for m in replies] == [
        (["1"], ["rib"], ["1.500000001"]),
        ([], ["fea"], ["1.500000001"]),
    ]


def test_a_bad_message_is_named_and_the_next_is_still_read():
    deep = atom(9, struct.pack(">I", 1)) * 1000 + atom(10, b"\1")
    huge = b"STCP\1\1" + struct.pack(">IHIII", 1, 2, 100, 0xFFFFFFFF, 0xFFFFFFFF)
    cases = {
        huge: "the frame claims over 64 MiB",
        frame(7, 1): "the kind of frame is unknown",
        frame(2, 1): "a value runs past the end",
        frame(3, 1, bytes(4)): "the payload is not an argument list",
        frame(3, 1, argument_list() + b"xy"): "2 bytes follow the last atom",
        frame(2, 1, argument_list()): "the call does not start with an XRL",
        call(1, atom(15, b"")): "an atom has the unknown type 15",
        call(1, atom(8, b"\xff" * 4)): "a value runs past the end",
        call(1, atom(9, b"\xff" * 4)): "a value runs past the end",
        call(1, deep): "only 64 levels of lists are shown",
        finder_message("y", ""): "the header is not the finder's",
        finder_message("x", "hello"): "the call has no XRL",
        finder_message("r", "99999999999 / \n"): "the reply has no code",
        finder_message("r", "100 / \na:word=1"): "an atom has no known type",
    }
    found = tshark.messages(pcap(sent(*(bad + call(2) for bad in cases))))
    assert [flags(message) for message in found[::2]] == [[reason] for reason in cases.values()]
    assert [m["xrl.method"] + flags(m) for m in found[1::2]] == [["i/0.1/m"]] * len(cases)


def test_a_large_frame_is_put_together_and_shown_in_part():
    members = atom(9, struct.pack(">I", 500_000) + atom(10, b"\1") * 500_000, b"flags")
    segments = cut_up(sent(call(1, members), call(2)), itertools.repeat(60_000))
    large, small = tshark.columns(pcap(segments))
    assert large["Info"].startswith("Call i/0.1/m [only the first 20000 atoms are shown] flags=[tr")
    assert len(large["Info"]) < 250
    assert small["Info"] == "Call i/0.1/m"


def test_a_short_snap_length_shows_the_values_that_are_whole():
    binary = call(1, txt(b"1", b"a"), txt(b"x" * 200, b"b"))
    text = finder_message("x", f"finder://finder/i/0.1/m?a:txt=1&b:txt={'x' * 200}")
    found = tshark.messages(pcap(sent(binary, text), snap_length=160))
    assert [m["xrl.method"] + m["xrl.arg"] + flags(m) for m in found] == [
        ["i/0.1/m", "a=1", f"only 120 of {len(whole)} bytes are here"] for whole in (binary, text)
    ]


@pytest.mark.parametrize("reassembly", ["TRUE", "FALSE"])
def test_damaged_traffic_causes_no_error_in_lua(traffic, reassembly):
    dice = random.Random(2)
    samples = [segment.data for segment in traffic if b"two words" in segment.data]
    samples.append(finder_message("x", f"finder://finder/i/0.1/m?{EVERY_ARGUMENT}"))
    segments = []
    for link in range(600):
        data = bytearray(dice.choice(samples))
        for _ in range(3):
            data[dice.randrange(len(data))] = dice.choice([*b"\0\xff9%,:=/", dice.randrange(256)])
        end = dice.choice([len(data), dice.randrange(1, len(data))])
        segments += sent(bytes(data[:end]), call(2), link=link)
    option = f"tcp.desegment_tcp_streams:{reassembly}"
    assert len(tshark.columns(pcap(segments), "-o", option, where="xrl.malformed")) > 50
