#pragma once

#include <string>

#include "libxipc/transports/descriptor.hh"
#include "libxipc/transports/family.hh"

namespace xipc {

/// How many hex digits end the name of a socket file.
inline constexpr std::size_t socket_name_digits = 8;

/// "<folder>/xrl.<class>.", with which the path of each socket file of the class starts.
std::string socket_path_prefix(const ListenOptions& options);

/// Whether a path or an address ends as only those of our socket files do.
bool is_own_socket_name(std::string_view name);

/// Whether `path` is a socket that no process has. It asks the kernel, and never guesses from the
/// pid in the name, which may be reused or belong to another namespace.
bool is_dead_socket(const std::string& path);

/// Removes the socket files that dead processes of one class left. It works in steps, so that a
/// folder with thousands of files holds nobody up.
class SocketSweeper {
 public:
  explicit SocketSweeper(const ListenOptions& options);

  /// Whether one step might not see the whole folder.
  static bool is_crowded(const ListenOptions& options);

  /// Makes it sweep for every class. False if another sweeper of this user's does that, and still
  /// exists. Thousands that start together would otherwise each go through all the others' files.
  bool claim_folder();

  /// Looks at the next few dozen files. False once there are no more.
  bool step();

 private:
  [[nodiscard]] bool is_to_sweep(std::string_view name) const;

  std::string prefix_;
  std::string folder_;
  Descriptor listing_;
  Descriptor claim_;
};

}  // namespace xipc
