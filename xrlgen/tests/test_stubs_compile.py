"""The stubs for awkward interfaces compile against the library, with the promised types."""

import os
import re
import subprocess
from pathlib import Path

from xrlgen.reserved import FUNCTION_MACROS, KEYWORDS, OBJECT_MACROS

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("XIPC_BUILD_DIR", ROOT / "build"))

TAKEN_NAMES = sorted(KEYWORDS | OBJECT_MACROS | FUNCTION_MACROS | {"std", "xipc"})
AWKWARD_METHODS = """delete errno assert invoke call router args responder host token options std
    xipc go async_go co_go yield await if_given_up a_1 a1 6to4 registrations_ client target
    no""".split()  # noqa: SIM905
EVERY_TYPE = """a:i32 & b:u32 & c:i64 & d:u64 & e:fp64 & f:bool & g:txt & h:binary & i:ipv4
    & j:ipv4net & k:ipv6 & l:ipv6net & m:mac & n:list & o:list<txt> & p:list<bool>
    & q:list<binary> & r:list<list<u32>>"""

FILES = {
    "common.xif": "interface common/0.1 { shutdown; }",
    "types.xif": f"interface types/0.1 {{ echo ? {EVERY_TYPE} -> {EVERY_TYPE}; count -> n:u32; }}",
    "awkward.xif": f"""
        /** A comment that ends in a trigraph ??/
         * or holds /* another. */
        interface awkward-names/1.0 {{
            fields ? errno:u32 & register:u32;
            {" ".join(f"{name} ? xrl_fields:txt -> name:txt;" for name in AWKWARD_METHODS)}
        }}
        interface never_served/0.1 {{
            fields ? {" & ".join(f"{name}:u32" for name in TAKEN_NAMES)};
        }}
        interface empty/0.1 {{}}""",
    "all.tgt": """
        #include "common.xif"
        #include "types.xif"
        #include "awkward.xif"
        target all implements common/0.1, types/0.1, awkward-names/1.0, empty/0.1;
        target bare implements common/0.1;""",
}

USER = """
#include <netdb.h>
#include <sys/param.h>
#include <cassert>
#include <csignal>
#include <type_traits>

#include "all_tgt.hh"
#include "awkward_xif.hh"
#include "common_xif.hh"
#include "types_xif.hh"

using namespace my::stubs;
using namespace types_v0_1;
using std::is_same_v;

static_assert(std::is_trivially_destructible_v<EchoArgs>);
static_assert(is_same_v<decltype(EchoArgs::o), xipc::List<std::string_view>>);
static_assert(is_same_v<decltype(EchoArgs::r), xipc::ArgsView>);
static_assert(is_same_v<decltype(EchoReply::o), std::vector<std::string>>);
static_assert(is_same_v<decltype(EchoReply::n), xipc::Args>);
static_assert(is_same_v<decltype(EchoReplyView::h), xipc::Bytes>);
static_assert(is_same_v<CountReplyView, CountReply>);
static_assert(CountMethod::signature == "->n:u32");
static_assert(awkward_names_v1_0::DeleteMethod::name == "awkward-names/1.0/delete");
static_assert(std::is_base_of_v<types_v0_1::Target, AllTarget>);
static_assert(!std::is_base_of_v<common_v0_1::Target, AllTarget>);
static_assert(!std::is_move_constructible_v<AllTarget>);

struct Server : AllTarget {
  using AllTarget::AllTarget;
  xipc::Result<CountReply> count() override { return CountReply{.n = 1}; }
};

void serve(xipc::MethodHost& host) {
  const Server server(host);
  const BareTarget bare(host);
}

void use(types_v0_1::Client& types, awkward_names_v1_0::Client& awkward) {
  types.count([](xipc::Result<CountReplyView>) {});
  types.echo({.g = "text"}, [](xipc::Result<EchoReplyView>) {});
  awkward.fields({.errno_ = 1, .register_ = 2}, [](xipc::Result<void>) {});
  awkward.invoke_({}, [](xipc::Result<awkward_names_v1_0::InvokeReplyView>) {});
}
"""


def compile_user(text, *options):
    Path("user.cc").write_text(text)
    # glibc defines some macros only when optimising.
    command = ["g++", "-std=c++20", "-O2", *options, "-Wall", "-Wextra", "-Werror", "user.cc"]
    command += ["-Iout", f"-I{ROOT}", f"-I{BUILD}/gen"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr[:4000]
    return result.stdout


def test_awkward_interfaces_compile(generate):
    outcome = generate(FILES, "--namespace", "my::stubs", *FILES)
    assert (outcome.status, outcome.errors) == (0, "")
    compile_user(USER, "-fsyntax-only")


SYSTEM_HEADERS = "".join(
    f"#include <{name}.h>\n"
    for name in """arpa/inet arpa/nameser arpa/tftp byteswap ctype dirent getopt ifaddrs net/if
    net/route netdb netinet/icmp6 netinet/if_ether netinet/igmp netinet/ip6 netinet/ip_icmp
    netinet/tcp netinet/udp protocols/routed resolv signal sys/param sys/quota sys/socket sys/stat
    sys/time sys/wait syslog utmp linux/rtnetlink""".split()  # noqa: SIM905
)

MACRO_USER = """
#include "net_xif.hh"
#include "probed_xif.hh"

using namespace net_v1;

// The program's macros are back.
auto operation(const ether_arp& packet) { return packet.arp_op; }
static_assert(no_argument == 0);

constexpr HtonlArgs sample{1, 2, 3, 4, 5};
static_assert(sample.arp_op_2() == 1 && sample.arp_op_ == 2);
static_assert(sample.ut_name_() == 3 && sample.ut_user == 4);
// A macro that only respells a name does so in the stubs too.
static_assert(sample.msg_cbytes == 5);

struct Server : Target {
  using Target::Target;
  void async_htonl(const HtonlArgs& args, xipc::Responder<HtonlReply> responder) override {
    HtonlReply reply;
    reply.th_code_() = args.arp_op_2();
    responder.reply(reply);
  }
};

void use(xipc::MethodHost& host, Client& client) {
  const Server server(host);
  client.htonl_(sample, [](xipc::Result<HtonlReplyView>) {});
}

// As in a program without the headers.
#undef arp_op
#undef htonl
void use_plainly(Client& client) {
  client.htonl({.arp_op = 1}, [](xipc::Result<HtonlReplyView>) {});
}
"""


def test_every_macro_of_the_system_headers_may_be_a_name(generate):
    headers = f"{SYSTEM_HEADERS}#include <sys/msg.h>\n"
    defined = compile_user(f"{headers}#include <libxipc/router/stubs.hh>\n", "-E", "-dM")
    macros = re.findall(r"^#define ([a-z][a-z0-9_]*)\b", defined, re.MULTILINE)
    assert {"arp_op", "htonl", "ut_name"} <= set(macros)
    files = {
        "net.xif": """interface net/1 {
            htonl ? arp_op:u32 & arp_op_:u32 & ut_name:u32 & ut_user:u32 & msg_cbytes:u32
                -> th_code:u32; }""",
        "probed.xif": f"""
            interface fields/1 {{ set ? {" & ".join(f"{name}:u32" for name in macros)}; }}
            interface methods/1 {{ {"; ".join(macros)}; }}""",
    }
    assert generate(files, *files).errors == ""
    compile_user(headers + MACRO_USER, "-fsyntax-only")


def test_messages_alone_need_no_router(generate):
    files = {"a.xif": "interface a/0.1 { add ? b:u32 -> c:u32; }"}
    header = generate(files, "--messages-only", "a.xif").outputs["a_xif.hh"]
    assert "struct AddArgs" in header
    assert "struct AddMethod" in header
    assert [word for word in ("router", "Client", "Target") if word in header] == []


def compiler_errors(text):
    Path("user.cc").write_text(text)
    command = ["g++", "-std=c++20", "-fsyntax-only", "user.cc", "-Iout"]
    result = subprocess.run(
        [*command, f"-I{ROOT}", f"-I{BUILD}/gen"], capture_output=True, text=True
    )
    return [line for line in result.stderr.splitlines() if "error: " in line]


PARTS = {
    "adds.xif": "interface rib/0.1 { add; }",
    "deletes.xif": "interface rib/0.1 { remove; }",
}


def test_files_that_know_different_parts_of_an_interface_share_no_symbol(generate):
    assert generate(PARTS, *PARTS).status == 0
    symbols = []
    for name in ("adds", "deletes"):
        user = "void serve(xipc::Router& router) { const rib_v0_1::Target target(router); }"
        compile_user(f'#include "{name}_xif.hh"\n{user}', "-O0", "-c")
        listed = subprocess.run(["nm", "-j", "user.o"], capture_output=True, text=True, check=True)
        symbols.append({symbol for symbol in listed.stdout.split() if "rib_v0_1" in symbol})
    assert all(symbols)
    assert symbols[0].isdisjoint(symbols[1])


def test_common_mistakes_get_an_error_that_names_the_fix(generate):
    files = {**PARTS, "a.xif": "interface a/0.1 { get -> n:u32; }"}
    assert generate(files, *files).status == 0
    errors = compiler_errors("""
        #include "adds_xif.hh"
        #include "deletes_xif.hh"
        #include "a_xif.hh"
        struct Token {};
        void use(a_v0_1::Client& client) {
          client.get([](const a_v0_1::GetReply&) {});
          client.get(Token());
        }
        struct Server : a_v0_1::Target {
          xipc::CoResult<a_v0_1::GetReply> co_get() override { co_return {}; }
        };
    """)
    for advice in (
        "two headers declare rib/0.1 differently: include only the fuller one",
        "the callback must take a const xipc::Result<Reply>&",
        "a completion token needs #include <libxipc/asio.hh>",
        "a coroutine needs #include <libxipc/asio.hh>",
    ):
        assert [line for line in errors if advice in line], errors
