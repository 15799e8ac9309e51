"""xrlgen reads interface files as people write them, and says where a bad one goes wrong."""

import codecs
from pathlib import Path

import pytest

DEMO = """\
/** A demo. */
interface demo/0.1 {
    /**
     * Finds a route.
     *
     * @param addr where to.
     */
    lookup ? addr:ipv4 \\
        & tags:list<u32> -> name:txt;
    reset;
}
"""
DEMO_TARGET = '#include "demo.xif"\ntarget demo implements demo/0.1;\n'
DEMO_XRLS = (
    "finder://demo/demo/0.1/lookup?addr:ipv4&tags:list->name:txt\nfinder://demo/demo/0.1/reset\n"
)


def listed(generate, interface, target=DEMO_TARGET, *options):
    outcome = generate({"demo.xif": interface, "demo.tgt": target}, "--xrls", *options, "demo.tgt")
    assert outcome.status == 0, outcome.errors
    lines = outcome.outputs["demo.xrls"].splitlines(keepends=True)
    return "".join(line for line in lines if line.startswith("finder://"))


@pytest.mark.parametrize(
    "saved",
    [
        DEMO.replace("\n", "\r\n").encode(),
        DEMO.replace("\n", "\r").encode(),
        DEMO.replace("\n", " \t\n").encode(),
        DEMO.rstrip().encode(),
        codecs.BOM_UTF8 + DEMO.encode(),
    ],
    ids=["crlf", "cr", "trailing-blanks", "no-last-newline", "bom"],
)
def test_the_way_a_file_is_saved_does_not_change_the_stubs(generate, saved):
    assert generate({"demo.xif": saved}) == generate({"demo.xif": DEMO})


@pytest.mark.parametrize(
    "body",
    [
        "LookUp ? Addr:IPv4 & TAGS:List<U32> -> name:txt; Reset;",
        "lookup\N{NO-BREAK SPACE}? addr:ipv4 & tags:list -> name:txt; reset;",
        "lookup?addr:ipv4&tags:list<u32>->name:txt;reset;",
        "lookup ? addr: ipv4\\\n & tags : list < u32 >\\\n-> name:txt; reset ? ;",
        "lookup ? addr:ipv4 /* it's; */ & tags:list // }\n -> name:txt;; reset ? -> ;",
    ],
)
def test_spelling_does_not_change_the_signatures(generate, body):
    assert listed(generate, f"interface demo/0.1 {{\n{body}\n}};") == DEMO_XRLS


def test_no_word_is_reserved(generate):
    text = "interface demo/0.1 { interface ? target:txt & linux:u32 -> implements:bool; }"
    expected = "finder://demo/demo/0.1/interface?target:txt&linux:u32->implements:bool\n"
    assert listed(generate, text) == expected


def test_a_conditional_may_remove_an_interface_and_leave_a_comma(generate):
    interfaces = DEMO + "#ifdef HAVE_IPV6\ninterface six/1.0 { go; }\n#endif\n"
    target = DEMO_TARGET.replace(";", ",\n#ifdef HAVE_IPV6\nsix/1.0\n#endif\n;")
    assert listed(generate, interfaces, target) == DEMO_XRLS
    with_six = listed(generate, interfaces, target, "-D", "HAVE_IPV6")
    assert with_six == DEMO_XRLS + "finder://demo/six/1.0/go\n"


def test_a_file_may_be_included_twice(generate):
    assert listed(generate, DEMO, '#include "demo.xif"\n' + DEMO_TARGET) == DEMO_XRLS


def test_a_missing_config_header_counts_as_empty_with_a_warning(generate):
    files = {
        "config/xorp_config.h": "#define HAVE_IPV6 1\n",
        "a.xif": "#include <xorp_config.h>\ninterface a/1 {\n#ifdef HAVE_IPV6\nsix;\n#endif\n}",
    }
    without = generate(files)
    assert without.status == 0
    assert "a.xif: warning: <xorp_config.h> was not found" in without.errors
    assert "SixMethod" not in without.outputs["a_xif.hh"]

    found = generate(files, "-I", "config", "a.xif")
    assert found.errors == ""
    assert "SixMethod" in found.outputs["a_xif.hh"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("go ? a:u32 \\\n b:u32;", "6: error: expected '&', '->' or ';' in method 'go', found 'b'"),
        ("go ? a:int;", "5: error: expected a type (i32, u32,"),
        ("go ? été:u32;", "5: error: expected the argument's name, found 'été'"),
        ("go ? a;", "5: error: expected ':' and a type after 'a', found ';'"),
        ("go ? a:list<u32;", "5: error: expected '>', found ';'"),
        ("go ? a:u32 & ;", "5: error: expected the argument's name, found ';'"),
        ("go ? a:u32 & A:txt;", "5: error: expected a new name, but argument 'a' is declared at"),
        ("go;\nGo;", "6: error: expected a new name, but method 'go' is declared at bad.xif:5"),
        ("go\n}", "6: error: expected '?', '->' or ';' in method 'go', found '}'"),
        ("go;", "5: error: expected a method name or '}', found the end of the file"),
        ("}\ninterface b {", "6: error: expected '/' and a version after 'b', found '{'"),
        ("}\ninterface b/x {", "6: error: expected a version such as 0.1, found 'x'"),
        ("}\ninterface a/0.1 { go; }", "6: error: expected a new name, but interface 'a/0.1'"),
        ("}\ntarget t implements b/1;", "6: error: unknown interface 'b/1'"),
        ("}\nmodule m;", "6: error: expected 'interface' or 'target', found 'module'"),
        ('#include "absent.xif"', "5:10: fatal error: absent.xif"),
        ("/* never closed", "5:1: error: unterminated comment"),
    ],
)
def test_an_error_gives_the_line_and_what_was_expected(generate, fault, message, line_end):
    text = f"/**\n * Three lines.\n */\ninterface a/0.1 {{\n{fault}\n"
    outcome = generate({"bad.xif": text.replace("\n", line_end)})
    assert (outcome.status, outcome.outputs) == (1, {})
    assert f"bad.xif:{message}" in outcome.errors


def test_an_error_in_an_included_file_names_that_file(generate):
    outcome = generate({"demo.xif": "\n\ninterface demo {", "demo.tgt": DEMO_TARGET})
    assert outcome.errors.startswith("demo.xif:3: error: expected '/'")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("wide.xif", DEMO.encode("utf-16"), "wide.xif:1: error: expected UTF-8 text"),
        ("demo.txt", DEMO, "demo.txt: error: expected a name that ends in .xif or .tgt"),
        ("other/demo.xif", "interface b/1 {}", "another input also makes out/demo_xif.hh"),
    ],
)
def test_nothing_is_written_if_any_input_is_refused(generate, name, content, message):
    outcome = generate({"demo.xif": DEMO, name: content}, "demo.xif", name)
    assert (outcome.status, outcome.outputs) == (1, {})
    assert message in outcome.errors


def test_a_missing_file_is_named(generate):
    outcome = generate({}, "absent.xif")
    assert (outcome.status, outcome.errors) == (1, "absent.xif: error: No such file or directory\n")


def test_a_file_name_is_never_read_as_an_option(generate):
    assert list(generate({"-o.xif": DEMO}, "--", "-o.xif").outputs) == ["-o_xif.hh"]


def test_the_depfile_lists_included_files(generate):
    files = {"my dir/demo.xif": DEMO, "demo.tgt": DEMO_TARGET}
    outcome = generate(files, "-I", "my dir", "--depfile", "out/d", "demo.tgt")
    here = Path.cwd()
    expected = f"{here}/out/demo_tgt.hh: {here}/demo.tgt {here}/my\\ dir/demo.xif\n"
    assert outcome.outputs["d"] == expected


def test_doc_comments_are_kept_for_callers_and_for_targets(generate):
    header = generate({"demo.xif": DEMO}).outputs["demo_xif.hh"]
    assert "/// A demo.\nnamespace demo_v0_1::inline " in header
    assert header.count("  /// Finds a route.\n  ///\n  /// @param addr where to.\n") == 2


def test_latin1_in_a_comment_becomes_utf8(generate):
    outcome = generate({"a.xif": "/** Café. */ interface a/1 {}".encode("latin-1")})
    assert "/// Café.\n" in outcome.outputs["a_xif.hh"]


def test_an_included_file_in_utf16_is_named(generate):
    wide = "interface a/0.1 { f; }".encode("utf-16")
    outcome = generate({"a.xif": wide, "t.tgt": '#include "a.xif"\ntarget t implements a/0.1;'})
    assert (outcome.status, outcome.outputs) == (1, {})
    assert "a.xif:1: error: expected UTF-8 text" in outcome.errors


def including(*names):
    return "".join(f'#include "{name}.xif"\n' for name in names)


@pytest.mark.parametrize(
    ("files", "circle"),
    [
        ({"a.xif": including("a")}, "a.xif -> a.xif"),
        ({"b.xif": including("a"), "a.xif": including("b")}, "a.xif -> b.xif -> a.xif"),
        ({"d/a.xif": including("../d/a", "../d/a")}, "d/a.xif -> d/a.xif"),
        (
            {"c.xif": including(*"ab"), "b.xif": including(*"ca"), "a.xif": including(*"bc")},
            "a.xif -> b.xif -> c.xif -> a.xif",
        ),
    ],
)
def test_a_circle_of_includes_is_named(generate, files, circle):
    outcome = generate(files)
    assert (outcome.status, outcome.outputs) == (1, {})
    assert f"error: #include goes round in a circle: {circle};" in outcome.errors


@pytest.mark.parametrize("guard", ["#pragma once\n{1}", "#ifndef {0}\n#define {0}\n{1}\n#endif\n"])
def test_guarded_files_may_include_each_other(generate, guard):
    files = {
        "b.xif": guard.format("B_XIF", including("a") + "interface b/1 { down; }"),
        "a.xif": guard.format("A_XIF", including("b") + "interface a/1 { up; }"),
    }
    header = generate(files).outputs["a_xif.hh"]
    assert '"a/1/up"' in header
    assert '"b/1/down"' in header


def test_includes_that_double_at_each_level_are_cut_short(generate):
    files = {"f0.xif": ""} | {f"f{n + 1}.xif": including(f"f{n}", f"f{n}") for n in range(60)}
    assert "f60.xif: error: f0.xif is included over 5000 times" in generate(files).errors


@pytest.mark.parametrize("body", ["go", "go ? a:u32 \\\n -> b:txt\nstop", "go ->\nstop"])
def test_the_syntax_of_old_xorp_gets_a_hint(generate, body):
    outcome = generate({"old.xif": f"interface old/0.1 {{\n{body}\n}}\n"})
    assert outcome.status == 1
    assert "old.xif:2: note: this interface has no ';', as in XORP 1.6" in outcome.errors


def test_one_forgotten_semicolon_is_not_blamed_on_old_xorp(generate):
    outcome = generate({"a.xif": "interface a/0.1 {\ngo\nstop;\n}\n"})
    assert (
        outcome.errors == "a.xif:3: error: expected '?', '->' or ';' in method 'go', found 'stop'\n"
    )
