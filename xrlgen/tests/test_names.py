import pytest

from xrlgen.names import field_names, function_names, type_stems


@pytest.mark.parametrize(
    ("wire", "expected"),
    [
        (["addr", "export", "errno", "unix"], ["addr", "export_", "errno_", "unix_"]),
        (["xrl_fields", "router", "major"], ["xrl_fields_", "router", "major"]),
        (["next-hop", "next_hop"], ["next_hop_", "next_hop"]),
        (["class", "class_"], ["class_2", "class_"]),
        (["6to4", "__asm", "_"], ["x6to4", "asm_", "x"]),
    ],
)
def test_fields(wire, expected):
    assert field_names(wire) == expected


@pytest.mark.parametrize(
    ("wire", "expected"),
    [
        (["delete", "call", "family", "assert"], ["delete_", "call_", "family_", "assert_"]),
        (["go", "async_go"], ["go", "async_go_"]),
        (["async_go", "go"], ["async_go", "go_"]),
        (["args", "registrations_"], ["args_", "registrations_2"]),
    ],
)
def test_functions(wire, expected):
    assert function_names(wire) == expected


def test_type_stems():
    wire = ["add_route4", "add_xrlx", "add_route_4", "delete"]
    assert type_stems(wire) == ["AddRoute4", "AddXrlx", "AddRoute4_2", "Delete"]
