"""The rule by which the build chooses the symbols of libxipc.so, tried on a small library."""

from pathlib import Path

from site_scons.xipc_build.exports import version_script
from tests.repo.installed import CXX, run

HEADER = """
namespace xipc {
class Opaque;
// Comments such as this one, on class Secret { and helper(), declare nothing.
class [[nodiscard]] Open final {
 public:
  void use(Opaque*);
  class Core;
};
template <typename T> struct Codec;
template <> struct Codec<int> { static void read(); };
template <int size> struct Address { void parse(); };
void greet();
}
"""

SOURCE = """
namespace boost {
template <typename T> struct Stack { static thread_local int top; static void push() {} };
template <typename T> thread_local int Stack<T>::top;
template struct Stack<int>;
}
namespace xipc {
class Opaque { void use(); };
class Open::Core { void use(); };
class Secret { void greet(); };
void Open::use(Opaque*) {}
void Open::Core::use() {}
void Opaque::use() {}
void Secret::greet() {}
void Codec<int>::read() {}
template <int size> void Address<size>::parse() {}
template struct Address<4>;
void greet() {}
void helper(Open*) {}
}
template struct boost::Stack<xipc::Secret>;
void stranger() {}
"""


def test_what_the_header_declares_and_boosts_variables_are_exported(tmp_path: Path) -> None:
    (tmp_path / "small.cc").write_text(HEADER + SOURCE)
    run(CXX, "-std=c++20", "-fPIC", "-c", "small.cc", cwd=tmp_path)
    (tmp_path / "small.map").write_text(version_script([HEADER], [str(tmp_path / "small.o")]))
    run(CXX, "-shared", "-Wl,--version-script=small.map", "small.o", "-o", "small.so", cwd=tmp_path)
    exported = run("nm", "--dynamic", "--defined-only", "--demangle", "-j", tmp_path / "small.so")
    assert set(exported.splitlines()) == {
        "boost::Stack<int>::top",
        "xipc::Address<4>::parse()",
        "xipc::Codec<int>::read()",
        "xipc::Open::use(xipc::Opaque*)",
        "xipc::greet()",
    }
