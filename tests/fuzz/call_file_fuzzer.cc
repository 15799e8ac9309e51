// Reads any bytes as a file for call_xrl.
//
// The result must not depend on how the bytes are split into reads, and the arguments of each call
// must read back the same, without a warning, from the line that -E prints.

#include <cstdlib>

#include "libxipc/wire/text.hh"
#include "tools/call_xrl/call_file.hh"

namespace xipc::tools {
namespace {

void require(bool condition) {
  if (!condition) std::abort();
}

struct Reading {
  std::vector<Xrl> calls;
  std::vector<std::string> messages;

  friend bool operator==(const Reading&, const Reading&) = default;
};

Reading read(std::string_view text, std::size_t block_size) {
  Reading reading;
  CallFileReader reader(
      {.call = [&](Call&& call) { reading.calls.push_back(std::move(call).xrl); },
       .warning = [&](const std::string& warning) { reading.messages.push_back(warning); },
       .open = [](const std::string&) -> ByteSource { throw InputError("there are no files"); }});
  try {
    reader.read("input", [&] {
      const std::string_view block = text.substr(0, block_size);
      text.remove_prefix(block.size());
      return block;
    });
  } catch (const InputError& error) {
    reading.messages.emplace_back(error.what());
  }
  return reading;
}

void check(std::string_view text) {
  const Reading whole = read(text, text.size());
  require(whole == read(text, 1 + text.size() % 3));
  for (const Xrl& call : whole.calls) {
    const std::string line = call_file_line({"target", "method", call.args});
    const Reading again = read(line, line.size());
    require(again.messages.empty() && again.calls.size() == 1 &&
            to_text(again.calls.front().args) == to_text(call.args));
  }
}

}  // namespace
}  // namespace xipc::tools

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  xipc::tools::check(xipc::text_of({data, size}));
  return 0;
}
