#pragma once

// Makes a target's list of methods from what it and the finder say, and from .xrls files. It makes
// no call, so the Python package shares it.

#include <string>
#include <string_view>
#include <vector>

#include "tools/signatures/signature.hh"
#include "tools/signatures/xrls_files.hh"

namespace xipc::tools {

/// Whether a call failed as it does when the target lacks the method, or does not exist.
bool means_no_such_method(const Error& error);

/// From a target's answer to `xipc_inspect/0.1/describe`.
std::vector<MethodInfo> described_methods(const std::vector<std::string>& texts);

/// From the finder's answer to `get_xrls_registered_by`. They have no signatures.
std::vector<MethodInfo> registered_methods(const std::vector<std::string>& xrls);

struct XrlsReading {
  XrlsFiles files{};
  /// A message for each file that was left out.
  std::vector<std::string> faults{};
};

/// With no paths, it reads those of XIPC_XRLS_PATH or else XORP's. `common/0.1` needs no file.
XrlsReading read_xrls_files(std::vector<std::string> paths);

/// Adds the docs, and the signatures that are missing.
void complete_from(const XrlsFiles& files, std::string_view class_name,
                   std::vector<MethodInfo>& methods);

/// The methods that `name`, `interface/name` or `interface/version/name` may mean. Throws
/// SetupError if there is none.
std::vector<MethodInfo> methods_named(const std::vector<MethodInfo>& methods,
                                      std::string_view typed);

/// The one of those that takes these arguments. Of several versions of an interface it is the
/// oldest, so that a call goes on meaning what it did. Throws SetupError if there is no such one.
const MethodInfo& choose_method(const std::vector<MethodInfo>& candidates,
                                const std::vector<std::string>& argument_names);

}  // namespace xipc::tools
