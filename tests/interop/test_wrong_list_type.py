"""XORP declares the FEA's list of IPv6 addresses as list<ipv4>. The docs say how to read it."""

import os
import re
from pathlib import Path

from tests.interop.dummy_router import DummyRouter
from tests.support.doc_code import compile_like_the_build, write_source
from tests.support.rig import BUILD_DIR, SOURCE_DIR

DECLARATION = re.compile(r"(get_configured_vif_addresses6[^;]*addresses:)list<ipv4>")

# Asks for eth0's addresses through XORP's declaration, and then in each documented way.
MAIN = r"""
#include <boost/asio/io_context.hpp>
#include <iostream>

#include "corrected/fea_ifmgr_xif.hh"
#include "libxipc/xipc.hh"
#include "plain/fea_ifmgr_xif.hh"
#include "stock/fea_ifmgr_xif.hh"

void print_addresses6(xipc::Client& fea, std::string_view interface, std::string_view vif);

int main() {
  boost::asio::io_context io;
  xipc::Router router(io, "list_addresses");
  stock::ifmgr_v0_1::Client fea(router, "fea");

  fea.get_configured_vif_addresses6(
      {"eth0", "eth0"},
      [](const xipc::Result<stock::ifmgr_v0_1::GetConfiguredVifAddresses6Reply>& reply) {
        std::cout << reply.error() << '\n';
      });
  corrected::ifmgr_v0_1::Client(router, "fea")
      .get_configured_vif_addresses6(
          {"eth0", "eth0"},
          [](const xipc::Result<corrected::ifmgr_v0_1::GetConfiguredVifAddresses6Reply>& reply) {
            std::cout << reply->addresses.at(0) << '\n';
          });
  plain::ifmgr_v0_1::Client(router, "fea")
      .get_configured_vif_addresses6(
          {"eth0", "eth0"},
          [](const xipc::Result<plain::ifmgr_v0_1::GetConfiguredVifAddresses6Reply>& reply) {
            std::cout << reply->addresses.begin()->get<xipc::Ipv6>().value() << '\n';
          });
  print_addresses6(fea, "eth0", "eth0");

  router.shutdown([&io](const xipc::Result<void>& /*drained*/) { io.stop(); });
  io.run();
}
"""


def write_stubs(rig, namespace, list_type):
    stock_file = next(Path(os.environ["XORP_SOURCE_DIR"]).rglob("fea_ifmgr.xif"))
    text, count = DECLARATION.subn(rf"\1{list_type}", stock_file.read_text())
    assert count == 1
    folder = rig.dir / namespace
    folder.mkdir()
    (folder / stock_file.name).write_text(text)
    options = ["-D", "HAVE_IPV6", "--namespace", namespace, "-o", folder]
    assert rig.run("xrlgen", *options, folder / stock_file.name).returncode == 0


def test_each_documented_way_reads_the_addresses(rig, stock):
    write_stubs(rig, "stock", "list<ipv4>")
    write_stubs(rig, "corrected", "list<ipv6>")
    write_stubs(rig, "plain", "list")
    (rig.dir / "main.cc").write_text(MAIN)
    library, program = BUILD_DIR / "lib", rig.dir / "list_addresses"
    compile_like_the_build(
        write_source(SOURCE_DIR / "docs/xrlgen.md", rig.dir),
        rig.dir / "main.cc",
        *(f"-I{rig.dir}", f"-L{library}", f"-Wl,-rpath,{library}", "-lxipc", "-o", program),
    )

    rig.start_finder()
    DummyRouter(rig, stock).add_interface()
    result = rig.run(program)
    assert result.returncode == 0, result.stderr
    refusal, *addresses = result.stdout.splitlines()
    print(refusal)
    assert re.search(r"get_configured_vif_addresses6: 231 .*addresses", refusal)
    assert addresses == ["2001:db8::fe"] * 3
