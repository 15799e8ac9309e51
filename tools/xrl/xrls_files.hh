#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/common/line_reader.hh"
#include "tools/xrl/signature.hh"

namespace xipc::tools {

/// The signatures in .xrls files, for targets that cannot describe themselves.
class XrlsFiles {
 public:
  /// Throws InputError, having added nothing, if any line is not a method.
  void add_file(const std::string& name, ByteSource source);

  /// Adds a file, or each *.xrls in a folder. Returns what it had to leave out, with the reasons.
  std::vector<std::string> add_path(const std::string& path);

  /// What the files say for this class, or else for the other classes that have the method.
  /// Nothing if they disagree, since a wrong type would kill one of XORP's daemons.
  [[nodiscard]] std::optional<Signature> find(std::string_view class_name,
                                              const std::string& method) const;

 private:
  struct Entry {
    std::string class_name;
    Signature signature;
  };

  std::multimap<std::string, Entry> entries_;
};

}  // namespace xipc::tools
