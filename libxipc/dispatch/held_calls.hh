#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <memory>

#include "libxipc/base/unique_function.hh"

namespace xipc {

/// A call whose handler has kept the responder.
struct HeldCall {
  std::uint32_t request_size = 0;
  bool is_given_up = false;
  std::unique_ptr<UniqueFunction<void()>> on_given_up{};
};

/// Those of one connection, by Ticket::key. A call that is answered at once never gets here.
struct HeldCalls : boost::unordered_flat_map<std::uint64_t, HeldCall> {};

}  // namespace xipc
