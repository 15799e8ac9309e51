#pragma once

#include <memory>
#include <string>
#include <vector>

#include "libxipc/dispatch/method_host.hh"
#include "libxipc/observe/statistics.hh"

namespace xipc {

/// A method's handler and totals. Its dispatcher keeps it at least while it is offered, or has a
/// call to answer.
struct MethodRecord : MethodStatistics {
  /// Null while the method is not offered.
  Handler* handler = nullptr;
  std::string signature{};
  std::unique_ptr<Handler> own_handler{};
  std::unique_ptr<Handler> default_handler{};
  /// Its name with each of its latest keys, oldest first.
  std::vector<std::string> keyed_names{};
};

using MethodPtr = std::shared_ptr<MethodRecord>;

}  // namespace xipc
