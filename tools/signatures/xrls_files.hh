#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/common/line_reader.hh"
#include "tools/signatures/signature.hh"

namespace xipc::tools {

/// What .xrls files hold: signatures, for targets that cannot describe themselves, and docs.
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

  /// The lines of the method's doc comment, from this class's file or else from another's.
  [[nodiscard]] std::vector<std::string> doc_of(std::string_view class_name,
                                                const std::string& method) const;

 private:
  struct Entry {
    std::string class_name;
    Signature signature;
    std::vector<std::string> doc;
  };

  std::multimap<std::string, Entry> entries_;
};

}  // namespace xipc::tools
