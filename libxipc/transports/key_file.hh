#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "libxipc/base/api.hh"
#include "libxipc/base/result.hh"
#include "libxipc/engine/session_context.hh"

namespace xipc {

/// A secret that hosts share, and the name by which one tells another which it has.
struct SharedKey {
  std::string name;
  std::vector<std::uint8_t> secret;

  friend bool operator==(const SharedKey&, const SharedKey&) = default;
};

/// Takes lines of `NAME:HEX`, and gives at least one key. An error never quotes the text.
Result<std::vector<SharedKey>> parse_keys(std::string_view text);

/// Makes a file with one new key, which only its owner can read. It never overwrites.
XIPC_API Result<void> create_key_file(const std::string& path);

/// The keys that a process has. It belongs to one thread.
class KeyFile {
 public:
  /// Null for no path. Throws SetupError, naming the file, if that cannot be used.
  static std::shared_ptr<KeyFile> open(const std::string& path,
                                       std::shared_ptr<SessionContext> context);

  KeyFile(std::string path, std::vector<SharedKey> keys, std::shared_ptr<SessionContext> context)
      : path_(std::move(path)), keys_(std::move(keys)), context_(std::move(context)) {}

  /// Reads the file again, so that keys can change with no restart. If it has become unusable, as
  /// it may be in the middle of an edit, the last good keys stay and a warning says why.
  const std::vector<SharedKey>& current_keys();

 private:
  std::string path_;
  std::vector<SharedKey> keys_;
  /// For its log.
  std::shared_ptr<SessionContext> context_;
};

}  // namespace xipc
