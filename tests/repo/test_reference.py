"""The reference pages say what the headers and the docstrings say."""

import subprocess
import sys

import pytest

from tests.support.rig import SOURCE_DIR


def members_of(page, name):
    text = (SOURCE_DIR / "docs" / page).read_text()
    return text.split(f"\n### {name}\n")[1].split("\n#")[0]


def test_the_pages_are_up_to_date():
    command = [sys.executable, SOURCE_DIR / "scripts/make_reference.py", "--check"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


@pytest.mark.parametrize(
    ("page", "name", "text"),
    [
        ("reference.md", "Prefix", "using Ipv4Net = "),
        ("reference.md", "Prefix", " address() const"),
        ("reference.md", "TargetEvent", "std::string instance_name"),
        ("reference.md", "Module", "<libxipc/module.hh>"),
        ("reference.md", "co_serve", "<libxipc/asio.hh>"),
        ("reference.md", "printable", r"`\xHH`"),
        ("reference-python.md", "Event", "is_birth: bool"),
        ("reference-python.md", "aio.Method", "with_timeout("),
    ],
)
def test_a_user_finds(page, name, text):
    assert text in members_of(page, name)


@pytest.mark.parametrize("word", ["ReplyPort", "Launcher", "XIPC_API"])
def test_internals_are_left_out(word):
    assert word not in (SOURCE_DIR / "docs/reference.md").read_text()
