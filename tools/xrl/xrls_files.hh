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

  /// Adds each *.xrls, and returns the faults of those that it left out. Throws SetupError if the
  /// folder cannot be read.
  std::vector<std::string> add_folder(const std::string& folder);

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
