import inspect
import pickle
import pydoc

import pytest
import xipc


def test_dir_and_help_show_the_methods(sample):
    assert {"note", "make_blob", "get_status"} <= set(dir(sample))
    assert "sample/0.1/note(number:u32) -> number:u32" in pydoc.render_doc(sample)
    assert "note(number:u32)" in pydoc.render_doc(sample.note)
    assert str(inspect.signature(sample.note)) == "(*, number: 'u32')"


def test_a_method_is_chosen_as_xrl_does_it(sample):
    with pytest.raises(TypeError, match="could be other/0.1/twin or sample/0.1/twin"):
        sample.twin()
    with pytest.raises(AttributeError, match="did you mean history"):
        sample.histroy()
    with pytest.raises(LookupError, match="no method other/note"):
        sample["other/note"]
    assert sample["other/twin"]().name == "other"
    assert sample["sample/0.1/twin"]() is None


def test_a_target_is_a_class_an_instance_or_the_finder(bus, server):
    assert bus.target(bus.instance_name).get_target_name().name == "python"
    assert bus.instance_name in bus.target("finder").get_xrl_targets().target_names
    with pytest.raises(xipc.Error, match="no target smaple is registered; did you mean sample"):
        bus.target("smaple")
    with xipc.connect("shy", enabled=False), pytest.raises(xipc.Error, match="is not enabled"):
        bus.target("shy")


def test_an_error_keeps_the_note_and_escapes_it_for_printing(sample):
    with pytest.raises(xipc.Error) as failure:
        sample.refuse(why="\x1b[2J\nforged\udcff")
    error = pickle.loads(pickle.dumps(failure.value))
    assert (error.code, error.note) == (xipc.Code.COMMAND_FAILED, "\x1b[2J\nforged\udcff")
    assert str(error) == r"sample/0.1/refuse: 102 Command failed: \x1b[2J\x0aforged\xff"


def test_xrls_files_give_docs_and_a_bad_one_is_reported(server, tmp_path, caplog):
    (tmp_path / "good.xrls").write_text(
        "/** Takes a note. */\nfinder://sample/sample/0.1/note?number:u32->number:u32\n"
    )
    (tmp_path / "bad.xrls").write_text("\nfinder://sample/sample/0.1/note?number:u8\n")
    with xipc.connect(xrls=tmp_path) as bus:
        assert "Takes a note." in pydoc.render_doc(bus.target("sample"))
    assert "bad.xrls:2:" in caplog.text


def test_bad_settings_are_named(xipc_finder, tmp_path):
    with pytest.raises(xipc.SetupError, match="cannot name a class"):
        xipc.connect("a b")
    with pytest.raises(ValueError, match="timeout"):
        xipc.connect(timeout=-1)
    with pytest.raises(xipc.Error, match="no finder at .*absent") as failure:
        xipc.connect(finder="unix:" + str(tmp_path.parent / "absent"))
    assert failure.value.code == xipc.Code.NO_FINDER
    with xipc.connect(listen=False) as bus, pytest.raises(xipc.SetupError, match="listen"):
        bus.watch("sample")


def test_a_call_goes_on_meaning_what_it_did_when_a_target_gains_a_version(bus, tmp_path):
    xif = tmp_path / "tab.xif"
    xif.write_text("""
        interface tab/0.10 { add ? key:txt & from:u32 -> by:txt; size -> by:txt; }
        interface tab/0.9 { add ? key:txt -> by:txt; size -> by:txt; }
    """)
    versions = {"0.9": lambda **_: "old", "0.10": lambda **_: "new"}
    bus.serve(xif, {f"tab/{v}/{name}": f for v, f in versions.items() for name in ("add", "size")})
    tab = bus.target("python")
    assert (tab.add(key="a").by, tab.add(key="a", from_=1).by, tab.size().by) == (
        "old",
        "new",
        "old",
    )
    assert [reply.by for reply in tab.add.map([{"key": "a"}])] == ["old"]
    with pytest.raises(TypeError, match="tab/0.10/add or tab/0.9/add, but none takes"):
        tab.add(wrong=1)


def test_an_interface_file_gives_the_methods_and_newer_values_do_no_harm(bus, server, tmp_path):
    xif = tmp_path / "part.xif"
    xif.write_text("interface sample/0.1 { history -> held:u32; note ? number:u32; absent; }")
    sample = bus.target("sample", xif)
    sample.note(number=4)
    assert sample.history().held == 0
    assert "echo" not in dir(sample)
    with pytest.raises(xipc.Error) as failure:
        sample.absent()
    assert not failure.value.may_have_run
    assert xipc.Error(xipc.Code.TIMED_OUT).may_have_run
