#include "tools/call_xrl/call_file.hh"

#include <fmt/format.h>

#include <filesystem>

#include "libxipc/base/letter_case.hh"
#include "libxipc/wire/text.hh"
#include "tools/call_xrl/oddities.hh"
#include "tools/common/statements.hh"
#include "tools/common/values.hh"

namespace xipc::tools {
namespace {

namespace fs = std::filesystem;

/// XORP looks only in the working folder, so that comes first.
std::string find_include(const std::string& name, const std::string& including_file) {
  std::error_code ignored;
  const fs::path beside = fs::path(including_file).parent_path() / name;
  return !fs::exists(name, ignored) && fs::exists(beside, ignored) ? beside.string() : name;
}

}  // namespace

std::string Place::prefix() const { return file ? fmt::format("{}:{}: ", *file, line) : ""; }

void CallFileReader::read_file(const std::string& path, const Place& included_at) {
  for (const std::string& open_file : open_files_) {
    if (std::error_code ignored; fs::equivalent(open_file, path, ignored)) {
      throw InputError(fmt::format("{}circular #include of {}", included_at.prefix(), path));
    }
  }
  if (open_files_.size() >= deepest_include) {
    throw InputError(fmt::format("{}includes are nested more than {} deep", included_at.prefix(),
                                 deepest_include));
  }
  ByteSource source;
  try {
    if (std::error_code ignored; fs::is_directory(path, ignored))
      throw InputError("it is a folder");
    source = handlers_.open(path);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}cannot read {}: {}", included_at.prefix(), path, error.what()));
  }
  open_files_.push_back(path);
  read(path, std::move(source));
  open_files_.pop_back();
}

void CallFileReader::read(const std::string& name, ByteSource source) {
  StatementReader statements(std::move(source));
  Statement statement;
  Place place{.file = std::make_shared<const std::string>(name)};
  while (true) {
    std::vector<std::string> warnings;
    try {
      if (!statements.read(statement)) return;
      warnings = settle_oddities(statement);
    } catch (const InputError& error) {
      place.line = statements.line_number();
      throw InputError(place.prefix() + error.what());
    }
    place.line = statements.line_number();

    if (statement.kind == Statement::Kind::include) {
      read_file(find_include(statement.text, name), place);
    } else if (statement.kind == Statement::Kind::spaced_include) {
      handlers_.warning(place.prefix() + "warning: this is a comment; #include has no blank in it");
    } else {
      auto xrl = parse_call(statement.text);
      if (!xrl) throw InputError(place.prefix() + printable(xrl.error().note));
      for (const std::string& warning : warnings) {
        handlers_.warning(fmt::format("{}warning: {}", place.prefix(), warning));
      }
      handlers_.call({std::move(*xrl), place});
    }
  }
}

Result<Xrl> parse_call(std::string_view text) {
  auto xrl = Xrl::parse(text);
  if (!xrl) return xrl;
  if (const auto complete = require_values(xrl->args); !complete) return complete.error();
  if (xrl->is_resolved() && lower_case(xrl->family) == "finder") xrl->family = "finder";
  return xrl;
}

std::string call_file_line(const Xrl& xrl) {
  std::string line = fmt::format("{}://{}/{}", xrl.family, xrl.target, xrl.method);
  if (!xrl.args.empty()) line += '?';
  for (const char c : to_text(xrl.args)) {
    if (c == '"' || c == '\'' || c == '\\' || (c == '*' && line.back() == '/')) {
      line += fmt::format("%{:02X}", static_cast<unsigned>(c));
    } else {
      line += c;
    }
  }
  return line + '\n';
}

}  // namespace xipc::tools
