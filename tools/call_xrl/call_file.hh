#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "libxipc/wire/xrl.hh"
#include "tools/common/line_reader.hh"

namespace xipc::tools {

/// Where a call was written. One from the command line has no file.
struct Place {
  std::shared_ptr<const std::string> file{};
  std::size_t line = 0;

  /// "file:line: ", or nothing.
  [[nodiscard]] std::string prefix() const;
};

struct Call {
  Xrl xrl{};
  Place place{};
};

/// Turns files into calls, one at a time. Its functions throw InputError, which names the place.
class CallFileReader {
 public:
  static constexpr std::size_t deepest_include = 64;

  struct Handlers {
    std::function<void(Call&&)> call;
    std::function<void(const std::string&)> warning;
    std::function<ByteSource(const std::string& path)> open = file_source;
  };

  explicit CallFileReader(Handlers handlers) : handlers_(std::move(handlers)) {}

  void read_file(const std::string& path) { read_file(path, {}); }

  /// For an input that has no path, such as standard input.
  void read(const std::string& name, ByteSource source);

 private:
  void read_file(const std::string& path, const Place& included_at);

  Handlers handlers_;
  /// The files being read, outermost first.
  std::vector<std::string> open_files_;
};

/// As Xrl::parse(), with `finder://` in any letter case. Every argument must have a value.
Result<Xrl> parse_call(std::string_view text);

/// A line that reads back as exactly this call, without a warning.
std::string call_file_line(const Xrl& xrl);

}  // namespace xipc::tools
