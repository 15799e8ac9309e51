#include "tools/common/output.hh"

#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <system_error>
#include <tuple>

#include "libxipc/wire/error.hh"

namespace xipc::tools {
namespace {

[[noreturn]] void throw_write_error() {
  throw std::system_error(errno, std::generic_category(), "cannot write the output");
}

}  // namespace

void write_output(std::string_view text) {
  if (text.empty()) return;
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) throw_write_error();
}

void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) throw_write_error();
}

void complain(std::string_view program, std::string_view message) {
  std::ignore = std::fflush(stdout);
  std::ignore = std::fputs(fmt::format("{}: {}\n", program, printable(message)).c_str(), stderr);
}

}  // namespace xipc::tools
