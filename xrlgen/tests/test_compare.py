"""`--since` says which side a change to an interface breaks."""

from pathlib import Path

import pytest

from xrlgen.cli import main

OLD = "interface a/0.1 { get ? key:txt & limit:u32 -> rows:list<u32> & more:bool; reset; }"
OLD_CALLERS, NEW_CALLERS = "breaks old callers of a new target", "new callers need a new target"
BOTH = f"{OLD_CALLERS}, and new callers of an old one"


@pytest.fixture
def since(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(new, old=OLD):
        Path("old.tgt").write_text(f"{old} target t implements a/0.1;")
        Path("new.tgt").write_text(new if "target" in new else f"{new} target t implements a/0.1;")
        status = main(["--since", "old.tgt", "new.tgt"])
        assert len(list(Path().iterdir())) == 2
        return status, capsys.readouterr().out.splitlines()

    return run


@pytest.mark.parametrize("new", [OLD, f"/** Doc. */ {OLD}", OLD.replace("<u32>", "<i32>")])
def test_what_travels_alike_is_no_change(since, new):
    assert since(new) == (0, [])


@pytest.mark.parametrize(
    ("old", "new", "status", "line"),
    [
        ("more:bool", "more:bool & n:u32", 0, f"a/0.1/get: the value n is new: {NEW_CALLERS}; "),
        ("reset;", "reset; stop;", 0, f"a/0.1/stop: the method is new: {NEW_CALLERS}"),
        ("}", "} interface a/0.2 {}", 0, f"a/0.2: the interface is new: {NEW_CALLERS}"),
        ("reset;", "", 1, f"a/0.1/reset: the method is gone: {OLD_CALLERS}"),
        (" & more:bool", "", 1, f"a/0.1/get: the value more is gone: {OLD_CALLERS}"),
        ("reset", "reset ? hard:bool", 1, f"a/0.1/reset: the argument hard is new: {BOTH}"),
        (" & limit:u32", "", 1, f"a/0.1/get: the argument limit is gone: {BOTH}"),
        ("<u32>", "<txt>", 1, f"a/0.1/get: the value rows:list<u32> is now rows:list<txt>: {BOTH}"),
        (
            "key:txt & limit:u32",
            "limit:u32 & key:txt",
            1,
            "a/0.1/get: the arguments are in another",
        ),
    ],
)
def test_a_change_is_named_with_the_side_that_it_breaks(since, old, new, status, line):
    found, [said] = since(OLD.replace(old, new))
    assert (found, said[: len(line)]) == (status, line)


def test_a_target_must_go_on_serving_its_old_version(since):
    status, lines = since(f"{OLD} interface a/0.2 {{}} target t implements a/0.2;")
    assert (status, lines[1]) == (1, f"target t: it no longer serves a/0.1: {OLD_CALLERS}")


def test_a_bad_file_is_an_error(since):
    assert since("interface a/0.1 { broken") == (1, [])
