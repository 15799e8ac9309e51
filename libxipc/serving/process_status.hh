#pragma once

#include <cstdint>
#include <string_view>

#include "libxipc/base/api.hh"

namespace xipc {

/// What common/0.1/get_status reports.
enum class ProcessStatus : std::uint8_t {
  none,
  starting,
  not_ready,
  ready,
  shutting_down,
  failed,
  done,
};

XIPC_API std::string_view describe(ProcessStatus status);

}  // namespace xipc
