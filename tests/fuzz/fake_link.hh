#pragma once

// What a session needs to run with no kernel and no clock.

#include <algorithm>
#include <limits>
#include <memory>
#include <string>

#include "libxipc/engine/session.hh"
#include "tests/fuzz/require.hh"

namespace xipc::fuzz {

/// The peer's side of a FakeChannel.
struct Wire {
  std::string incoming{};
  std::string outgoing{};
  /// The most that one read or one write moves.
  std::size_t read_size = std::numeric_limits<std::size_t>::max();
  std::size_t write_size = std::numeric_limits<std::size_t>::max();
  /// Whether the end follows `incoming`.
  bool ended = false;
};

class FakeChannel final : public Channel {
 public:
  explicit FakeChannel(Wire& wire) : wire_(wire) {}

  Transfer read(std::span<std::uint8_t> into) override {
    if (wire_.incoming.empty()) return {.ended = wire_.ended};
    const std::size_t size = std::min({into.size(), wire_.incoming.size(), wire_.read_size});
    store_bytes(into.data(), bytes_of(wire_.incoming).first(size));
    wire_.incoming.erase(0, size);
    return {.bytes = size};
  }

  Transfer write(Bytes bytes) override {
    require(!shut_down_, "nothing is written after a half-close");
    const std::size_t size = std::min(bytes.size(), wire_.write_size);
    wire_.outgoing += text_of(bytes.first(size));
    return {.bytes = size};
  }

  void shutdown_write() override { shut_down_ = true; }
  SleepPlan prepare_to_sleep(Interest /*interest*/) override { return {}; }
  bool peer_gone() override { return false; }

 private:
  Wire& wire_;
  bool shut_down_ = false;
};

inline bool is_printable(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
}

inline std::shared_ptr<SessionContext> make_context(const Limits& limits) {
  const auto check_line = [](LogLevel /*level*/, std::string_view line) {
    require(is_printable(line), "a log line is printable");
  };
  return std::make_shared<SessionContext>(
      limits, Logger("fuzz", check_line),
      [](const std::exception_ptr&) { require(false, "no callback throws"); });
}

/// Gives the session rounds until it would sleep. One that spins is caught by libFuzzer's timeout.
inline void settle(Session& session) {
  while (!session.is_closed() && (session.service() || session.has_work())) {
  }
}

}  // namespace xipc::fuzz
