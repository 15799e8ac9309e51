#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "libxipc/base/api.hh"
#include "libxipc/base/result.hh"

namespace xipc {

/// One message on a finder link, without the length that precedes it.
struct XIPC_API FinderMessage {
  /// XORP hangs up on anything longer.
  static constexpr std::size_t max_size = 65536;

  bool is_reply = false;
  std::uint32_t seqno = 0;
  /// A call's XRL, or a reply's values, in text form. Borrowed.
  std::string_view body{};
  ErrorCode code = ErrorCode::okay;
  std::string note{};

  static Result<FinderMessage> parse(std::string_view text);
  [[nodiscard]] std::string to_string() const;
};

}  // namespace xipc
