#pragma once

// Methods that come and go. They follow the clock, so a caller knows without being told how long a
// method that resolved must stay.

#include <map>
#include <optional>

#include "libxipc/tests/programs/soak.hh"

namespace xipc::soak {

/// Offered and withdrawn in turn under one name, so a caller can count on nothing.
inline constexpr std::string_view flickering_method = "passing/0.1/flicker";

/// A method whose name is never used again. It is offered no sooner than its number says.
struct Generation {
  static constexpr auto period = std::chrono::milliseconds(200);
  static constexpr std::int64_t offered_at_once = 4;

  static Generation current() { return {Clock::now().time_since_epoch() / period}; }

  [[nodiscard]] std::string method() const { return fmt::format("passing/0.1/m{}", number); }

  /// No target withdraws it before this time.
  [[nodiscard]] Clock::time_point end() const {
    return Clock::time_point((number + offered_at_once) * period);
  }

  std::int64_t number = 0;
};

/// A target's side of them.
class PassingMethods {
 public:
  explicit PassingMethods(Router& router)
      : router_(router), ticker_(router.context(), Generation::period / 2, [this] { rotate(); }) {
    rotate();
  }

 private:
  void rotate() {
    std::erase_if(generations_,
                  [](const auto& entry) { return Generation{entry.first}.end() <= Clock::now(); });
    if (const Generation newest = Generation::current(); !generations_.contains(newest.number)) {
      generations_.emplace(newest.number, offer(newest.method(), [this, newest] {
                             return generations_.contains(newest.number);
                           }));
    }
    if (flickering_) {
      flickering_.reset();
    } else {
      flickering_ = offer(flickering_method, [this] { return flickering_.has_value(); });
    }
  }

  Subscription offer(std::string_view method, std::function<bool()> is_offered) {
    return serve(router_, method,
                 [name = std::string(method), is_offered = std::move(is_offered)](
                     ArgsView /*none*/, RawResponder responder) {
                   if (!is_offered()) report("violation withdrawn: " + name + " was still run");
                   responder.reply(Args());
                 });
  }

  Router& router_;
  std::map<std::int64_t, Subscription> generations_;
  std::optional<Subscription> flickering_;
  Ticker ticker_;
};

}  // namespace xipc::soak
