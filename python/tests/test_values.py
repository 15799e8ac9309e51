from ipaddress import ip_address, ip_interface, ip_network

import pytest
import xipc

VALUES = {
    "small": -(2**31),
    "count": 2**32 - 1,
    "big": -(2**63),
    "huge": 2**64 - 1,
    "real": 0.1,
    "flag": True,
    "text": "café\0 \udcff",
    "blob": bytes(range(256)),
    "v4": ip_address("192.0.2.1"),
    "v6": ip_address("2001:db8::1"),
    "net4": ip_network("192.0.2.0/24"),
    "net6": ip_network("2001:db8::/32"),
    "mac": "0:0:5e:0:53:1",
    "tags": [1, 2],
    "any": xipc.List("list", [xipc.List("ipv4", [ip_address("10.0.0.1")]), []]),
}

CIRCLE = xipc.List("list")
CIRCLE.append(CIRCLE)

MISFITS = [
    ("small", 2**31, ValueError),
    ("count", -1, ValueError),
    ("count", 2**32, ValueError),
    ("big", 2**63, ValueError),
    ("huge", 2**64, ValueError),
    ("count", True, TypeError),
    ("count", 1.0, TypeError),
    ("count", "1", TypeError),
    ("count", None, TypeError),
    ("real", 10**400, ValueError),
    ("real", "1.5", TypeError),
    ("flag", 1, TypeError),
    ("text", b"a", TypeError),
    ("text", "\ud800", ValueError),
    ("blob", "a", TypeError),
    ("blob", 3, TypeError),
    ("v4", ip_address("::1"), TypeError),
    ("v4", 1, TypeError),
    ("v4", ip_interface("192.0.2.1/24"), ValueError),
    ("v4", "192.0.2.256", ValueError),
    ("v6", ip_address("fe80::1%eth0"), ValueError),
    ("net4", ip_address("192.0.2.1"), TypeError),
    ("net4", "192.0.2.1/24", ValueError),
    ("net6", ip_network("192.0.2.0/24"), TypeError),
    ("mac", "0:0:5e", ValueError),
    ("tags", "12", TypeError),
    ("tags", [1, -1], ValueError),
    ("tags", xipc.List("txt", ["a"]), ValueError),
    ("any", [1], TypeError),
    ("any", xipc.List("u8", [1]), ValueError),
    ("any", CIRCLE, ValueError),
]


def echoes_served(target):
    stats = target.get_method_page(after="")
    return stats.calls[stats.methods.index("sample/0.1/echo")]


def test_each_type_comes_back_as_it_went(sample):
    reply = vars(sample.echo(**dict(reversed(VALUES.items()))))
    assert reply == VALUES
    assert list(map(type, reply.values())) == list(map(type, VALUES.values()))
    assert reply["any"][0].member_type == "ipv4"


def test_other_spellings_give_the_same_values(sample):
    others = {name: str(VALUES[name]) for name in ("v4", "v6", "net4", "net6")}
    others |= {"blob": bytearray(VALUES["blob"]), "tags": (1, 2), "mac": "00:00:5E:00:53:01"}
    assert vars(sample.echo(**VALUES | others)) == VALUES


def test_a_value_that_does_not_fit_is_named_and_never_sent(sample):
    for name, value, error in MISFITS:
        with pytest.raises(error, match=rf"^{name}\b|members of {name}\b"):
            sample.echo(**VALUES | {name: value})
    with pytest.raises(
        ValueError, match=r"tags\[1\] does not fit u32: the range is 0 to 4294967295"
    ):
        sample.echo(**VALUES | {"tags": [1, -1]})
    assert echoes_served(sample) == 0


def test_wrong_names_are_refused(sample):
    with pytest.raises(TypeError, match="there is no numbr .*did you mean number"):
        sample.note(numbr=1)
    with pytest.raises(TypeError, match="no value is given for number"):
        sample.note()
    assert sample.history().numbers == []


def test_names_that_python_cannot_spell_are_changed(sample):
    assert sample.make_blob(from_=3).in_ == bytes(3)


def test_a_call_past_the_frame_limit_fails_alone(sample):
    with pytest.raises(xipc.Error, match="frame limit") as failure:
        sample.refuse(why="x" * (17 << 20))
    assert failure.value.code == 101
    assert sample.note(number=1).number == 1
