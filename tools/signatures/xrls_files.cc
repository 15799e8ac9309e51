#include "tools/signatures/xrls_files.hh"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <ranges>

#include "libxipc/base/letter_case.hh"
#include "libxipc/base/split.hh"
#include "tools/common/statements.hh"

namespace xipc::tools {
namespace {

/// A comment's text, without the stars and the indent that its lines share.
std::vector<std::string> doc_lines(std::string_view comment) {
  constexpr auto npos = std::string_view::npos;
  constexpr std::string_view blanks = " \t";
  const auto drop_leading = [](std::string_view& text, std::string_view characters) {
    text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
  };
  comment = comment.substr(0, comment.find_last_not_of(" \t\n*") + 1);
  std::vector<std::string> lines;
  std::size_t indent = npos;
  while (!comment.empty()) {
    std::string_view line = take_until(comment, '\n');
    drop_leading(line, blanks);
    drop_leading(line, "*");
    line = line.substr(0, line.find_last_not_of(blanks) + 1);
    indent = std::min(indent, line.find_first_not_of(blanks));
    if (!line.empty() || !lines.empty()) lines.emplace_back(line);
  }
  for (std::string& line : lines) std::ranges::replace(line.erase(0, indent), '\t', ' ');
  return lines;
}

}  // namespace

void XrlsFiles::add_file(const std::string& name, ByteSource source) {
  constexpr std::string_view scheme = "finder://";
  StatementReader statements(std::move(source));
  std::multimap<std::string, Entry> added;
  try {
    for (Statement statement; statements.read(statement);) {
      if (statement.kind != Statement::Kind::call) continue;
      std::string_view text = statement.text;
      if (lower_case(text).starts_with(scheme)) text.remove_prefix(scheme.size());
      const std::string_view class_name = take_until(text, '/');
      auto method = MethodInfo::parse(text);
      if (!method) throw InputError(printable(method.error().note));
      added.emplace(lower_case(method->name),
                    Entry{std::string(class_name), method->signature.value_or(Signature{}),
                          doc_lines(statement.doc)});
    }
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}:{}: {}", name, statements.line_number(), error.what()));
  }
  entries_.merge(added);
}

std::vector<std::string> XrlsFiles::add_path(const std::string& path) {
  std::error_code error;
  const std::filesystem::directory_iterator folder(path, error);
  std::vector<std::string> files;
  if (error == std::errc::not_a_directory) {
    files.push_back(path);
  } else if (error) {
    return {fmt::format("{}: {}", path, error.message())};
  }
  for (const auto& entry : folder) {
    if (lower_case(entry.path().string()).ends_with(".xrls") && entry.is_regular_file(error)) {
      files.push_back(entry.path());
    }
  }
  if (files.empty()) return {path + ": the folder holds no .xrls file"};

  std::ranges::sort(files);
  std::vector<std::string> faults;
  for (const std::string& file : files) {
    try {
      add_file(file, file_source(file));
    } catch (const InputError& fault) {
      const std::string text = fault.what();
      faults.push_back(text.starts_with(file) ? text : fmt::format("{}: {}", file, text));
    }
  }
  return faults;
}

std::optional<Signature> XrlsFiles::find(std::string_view class_name,
                                         const std::string& method) const {
  const auto [first, last] = entries_.equal_range(lower_case(method));
  const auto candidates = std::ranges::subrange(first, last) | std::views::values;
  const bool has_own = std::ranges::count(candidates, class_name, &Entry::class_name) > 0;
  std::optional<Signature> found;
  for (const Entry& entry : candidates) {
    if (has_own && entry.class_name != class_name) continue;
    if (found && *found != entry.signature) return std::nullopt;
    found = entry.signature;
  }
  return found;
}

std::vector<std::string> XrlsFiles::doc_of(std::string_view class_name,
                                           const std::string& method) const {
  const auto [first, last] = entries_.equal_range(lower_case(method));
  std::vector<std::string> found;
  for (const Entry& entry : std::ranges::subrange(first, last) | std::views::values) {
    if (!entry.doc.empty() && (found.empty() || entry.class_name == class_name)) found = entry.doc;
  }
  return found;
}

}  // namespace xipc::tools
