"""xrlgen names the line of each wrong XRL in a template, and lets every right one pass."""

import codecs
from pathlib import Path

import pytest

from tests.support.rig import SOURCE_DIR
from xrlgen.lexer import tokenize
from xrlgen.model import COMMON_METHODS
from xrlgen.parser import parse
from xrlgen.preprocess import preprocess

TARGET = """
interface demo/0.1 {
    add_route ? net:ipv4net & metric:u32;
    add_route6 ? net:ipv6net;
    set_metric ? metric:u32;
    set_total ? total:u64;
    set_name ? name:txt;
    enable ? on:bool;
    begin -> tid:u32 & note:txt;
}
interface other/0.1 { go; }
target demo implements demo/0.1;
"""

TEMPLATE = """\
/* Nodes first, and
   their commands below. */
protocols demo {
    targetname: txt = "demo";
    disable: toggle = false;
    level: txt;
    route @: ipv6net { via: ipv6 = ::; }
    route @: ipv4net { metric: u32 = 1/* hop */; label: txt; }
}
protocols { demo {
    %modinfo: provides demo;  %% To the end of the line: "
    %modinfo: start_commit xrl "$(demo.targetname)/demo/0.1/begin->tid:u32=$(demo.TID)";
    level { %allow: $(@) "1" %help: "Low \\"one\\""; %allow: $(@) "2" %help: "High"; }
    route @: ipv6net { %create: xrl "demo/demo/0.1/add_route6?net:ipv6net=$(route.@)"; }
    route @: ipv4net {
        %mandatory: $(@.metric), $(@.label);
        metric { HERE }
    }
} }
"""
LINE = 17


def calling(xrl):
    return f'%set: xrl "$(demo.targetname)/demo/0.1/{xrl}";'


@pytest.fixture
def check(generate):
    def run(command, save=str.encode):
        files = {"demo.tp": save(TEMPLATE.replace("HERE", command)), "demo.tgt": TARGET}
        outcome = generate(files, "--check", *files)
        assert outcome.outputs == {}
        return outcome.status, outcome.errors

    return run


def test_right_xrls_pass(check):
    xrls = [
        "add_route?metric:u32=$(@)&net:ipv4net=$(route.@)",
        "add_route?net:ipv4net=10.0.0.0/8&\\\n  metric:u32=$(DEFAULT)",
        "set_metric?metric:u32=$(metric)",
        "set_metric?metric:u32=$(protocols.demo.route.@.metric.DEFAULT)",
        "set_metric?metric:u32=$(demo.TID)",
        "set_metric?metric:u32=$(demo.level)",
        "set_total?total:u64=$(@)",
        "set_name?name:txt=$(route.@) $(<>) $(#)",
        "set_name?name:txt=",
        "enable?on:bool=`~$(demo.disable)`",
        "begin",
        "begin->note:txt",
    ]
    others = '%get: xrl "demo/common/0.1/get_version->version:txt"; %unset: program "true";'
    assert check("".join(map(calling, xrls)) + others) == (0, "")


@pytest.mark.parametrize(
    ("xrl", "message"),
    [
        ("set_metrc", "demo/0.1 has no method 'set_metrc'; did you mean 'set_metric'?"),
        ("BEGIN", "demo/0.1 has no method 'BEGIN'; did you mean 'begin'?"),
        ("begin?now:bool=true", "begin takes no 'now'"),
        ("add_route?metric:u32=1", "add_route also needs net:ipv4net"),
        ("set_metric?metric:i32=1", "set_metric takes metric:u32, not i32"),
        ("set_metric?metric:u32=1&metric:u32=2", "'metric' is given twice"),
        ("set_metric?metric:u32", "metric:u32 has no value; add =VALUE or =$(VARIABLE)"),
        ("set_metric?metric=1", "expected name:type=value, found 'metric=1'"),
        ("set_metric?metric:u32=-1", "'-1' does not fit metric:u32"),
        ("enable?on:bool=yes", "'yes' does not fit on:bool"),
        ("add_route6?net:ipv6net=::1", "'::1' does not fit net:ipv6net"),
        ("begin->tid:txt", "begin returns tid:u32, not txt"),
        ("begin->tids:u32", "begin returns no 'tids'; did you mean 'tid'?"),
        (
            "add_route6?net:ipv6net=$(route.@)",
            "$(route.@) is ipv4net, which does not fit net:ipv6net",
        ),
        ("enable?on:bool=$(demo.level)", "$(demo.level) is txt, which does not fit on:bool"),
        ("enable?on:bool=`~$(@)`", "$(@) is u32, which does not fit `~`"),
        ("set_name?name:txt=a$(route.@.lable)", "$(route.@.lable) names no node"),
        ("set_name?name:txt=$(rout.@)", "$(rout.@) names no node"),
        ("set_name?name:txt=$(@", "expected $(VARIABLE), found '$(@'"),
        (
            "set_name?name:txt=$(demo.route)",
            "$(demo.route) names the block 'route', which has no value",
        ),
        (
            "set_name?name:txt=$(demo.level.DEFAULT)",
            "$(demo.level.DEFAULT) needs a default, and 'level' has none",
        ),
    ],
)
def test_a_wrong_xrl_is_named_with_its_line(check, xrl, message):
    assert check(calling(xrl)) == (1, f"demo.tp:{LINE}: error: {message}\n")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ('%set: xrl "demo/other/0.1/go";', "target 'demo' does not implement other/0.1"),
        ('%set: xrl "rib/rib/0.1/go";', "no .tgt or .xif file given declares rib/0.1"),
        ('%set: xrl "demo/begin";', "expected target/interface/version/method"),
        ('%modinfo: end_commit xrl "demo/common/0.1/end";', "common/0.1 has no method 'end'"),
        ('%set: xrl "demo/demo/0.1/begin" }', "expected ',' or ';' in %set, found '}'"),
        ('%set: xrl "a" %get: xrl "b";', "expected ',' or ';' in %set, found '%get'"),
        ("%set: xrl;", "expected one quoted XRL after 'xrl'"),
        ("%sett:;", "expected a command (%activate,"),
        ("a: mac;", "expected a type (txt,"),
        ("txt: u32;", "expected a name, a %command or '}', but 'txt' is reserved"),
        ("a: u32 = ;", "expected an unquoted u32 after '='"),
        ("a: ipv4 = 10.0.0;", "expected an unquoted ipv4 after '='"),
        ("a: txt = word;", "expected a quoted text after '='"),
        ("a  @: u32 {}", "xorp_rtrmgr needs exactly one space before '@'"),
        ('%help: short "open;', 'this " is never closed'),
        ("/* open", "this /* is never closed"),
        pytest.param("a { " * 2000, "blocks nest over 200 deep", id="deep"),
    ],
)
def test_a_wrong_command_is_named_with_its_line(check, command, message):
    status, errors = check(command)
    assert status == 1
    assert f"demo.tp:{LINE}: error: {message}" in errors


def test_each_fault_of_a_long_xrl_has_its_own_line(check):
    _, errors = check(calling("add_route?\n net:ipv4=$(@)&\n metric:txt=$(@)") + calling("nope"))
    lines = [int(error.split(":")[1]) for error in errors.splitlines()]
    assert lines == [LINE + 1, LINE + 2, LINE + 2]


def test_a_deprecated_node_may_call_what_is_gone(check):
    assert check('%deprecated: "Gone";' + calling("gone")) == (0, "")


def test_an_unknown_target_is_checked_by_its_interface(check):
    status, errors = check('%set: xrl "dem/other/0.1/go", xrl "dem/other/0.1/stop";')
    assert status == 1
    assert errors.splitlines() == [
        f"demo.tp:{LINE}: warning: no .tgt file given declares target 'dem'; did you mean 'demo'?",
        f"demo.tp:{LINE}: error: other/0.1 has no method 'stop'",
    ]


def test_another_templates_variable_is_checked_once_that_is_given(generate):
    files = {
        "demo.tgt": TARGET,
        "a.tp": 'shared { a { %set: xrl "demo/demo/0.1/enable?on:bool=$(shared.size)"; } }',
        "b.tp": "shared { size: u32; }",
    }
    alone = generate(files, "--check", "demo.tgt", "a.tp")
    assert alone.status == 0
    assert "a.tp:1: warning: $(shared.size) is not in the templates given" in alone.errors
    assert "a.tp:1: error: $(shared.size) is u32" in generate(files, "--check", *files).errors


def test_a_program_run_under_another_name_is_known_by_its_default_targetname(generate):
    template = """six { targetname: txt = "DEMO_6"; %modinfo: default_targetname "demo";
        %create: xrl "$(six.targetname)/other/0.1/go"; }"""
    outcome = generate({"demo.tgt": TARGET, "a.tp": template}, "demo.tgt", "a.tp")
    assert outcome.errors == "a.tp:2: error: target 'demo' does not implement other/0.1\n"
    assert outcome.outputs == {}


@pytest.mark.parametrize(
    ("save", "warning"),
    [
        (lambda text: text.replace("\n", "\r\n").encode(), "CR in line ends"),
        (lambda text: text.replace("\n", "\r").encode(), "CR in line ends"),
        (lambda text: codecs.BOM_UTF8 + text.encode(), "a byte-order mark"),
    ],
    ids=["crlf", "cr", "bom"],
)
def test_the_way_a_template_is_saved_only_adds_a_warning(check, save, warning):
    status, errors = check(calling("nope"), save)
    first, rest = errors.split("\n", 1)
    assert (status, rest) == check(calling("nope"))
    assert first.startswith(f"demo.tp: warning: xorp_rtrmgr refuses {warning}")


def test_an_empty_template_does_not_pass_in_silence(check):
    assert check("", lambda _: b"\n") == (0, "demo.tp: warning: the template is empty\n")


def test_latin1_is_read_and_utf16_is_named(check):
    assert check('%help: short "Café";', lambda text: text.encode("latin-1")) == (0, "")
    assert "demo.tp:1: error: expected UTF-8" in check("", lambda text: text.encode("utf-16"))[1]


def test_the_built_in_common_interface_is_the_librarys():
    path = Path(SOURCE_DIR, "interfaces/common.xif")
    (common,) = parse(tokenize(preprocess(path, [], []), str(path))).interfaces
    assert [m.name + m.signature() for m in COMMON_METHODS] == [
        m.name + m.signature() for m in common.methods
    ]
