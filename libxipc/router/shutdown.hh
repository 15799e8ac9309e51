#pragma once

#include "libxipc/calling/destinations.hh"
#include "libxipc/serving/reception.hh"

namespace xipc {

/// Lets a router finish its work. Its own calls go first, while it is still registered: a target
/// such as the RIB stops taking them once it hears of the death. Then it sends the replies owed.
class Shutdown {
 public:
  struct Events {
    /// The calls have completed, and the router is to leave the finder.
    UniqueFunction<void()> calls_finished;
    /// All is done, or with 211 the time is up.
    UniqueFunction<void(const Result<void>&)> ended;
  };

  Shutdown(Launcher& launcher, Destinations& destinations, Reception& reception, Events events);

  /// Only the first call counts. No event comes inside it.
  void begin(Duration timeout);

  /// No event comes after this.
  void stop();
  [[nodiscard]] bool is_over() const { return stage_ == Stage::over; }

 private:
  enum class Stage : std::uint8_t { running, finishing_calls, finishing_replies, over };

  void advance_soon();
  void advance();

  Launcher& launcher_;
  Destinations& destinations_;
  Reception& reception_;
  Events events_;
  Stage stage_ = Stage::running;
  Timer deadline_;
};

}  // namespace xipc
