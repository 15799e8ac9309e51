#pragma once

// Everything that watches calls meets them here: the counters, the stopwatch, and each
// CallObserver, which is a monitor or the trace.
//
// A call that is served passes begin_served(), and end_served() if that gave it a number. One that
// is made passes begin_made(), unless it goes straight into its connection's buffer, which it does
// only while no observer wants it. So with nobody watching, a call pays for one test at each end.

#include <string_view>
#include <vector>

#include "libxipc/base/peer.hh"
#include "libxipc/base/subscription.hh"
#include "libxipc/observe/statistics.hh"
#include "libxipc/observe/stopwatch.hh"
#include "libxipc/wire/completion.hh"

namespace xipc {

/// A call that this process makes or receives, as it begins.
struct CallStart {
  enum class Kind : std::uint8_t { made, served, refused };

  Kind kind = Kind::served;
  std::string_view method{};
  /// The name that is called, or the caller as Peer::to_string() gives it.
  std::string_view peer{};
  /// Empty while the call has no connection.
  std::string_view family{};
  PackedArgs args{};
  /// For a call that is made: what its XRL has before `://`.
  std::string_view scheme = "finder";
};

/// Is told how a call has ended, and on which family. It may outlive its router.
using OnCallEnd = UniqueFunction<void(const Outcome&, std::string_view family)>;

/// Watches calls. It must not call or destroy the router.
class CallObserver {
 public:
  [[nodiscard]] virtual bool wants(std::string_view method) const = 0;

  /// Requires wants(). Empty if the call's end is of no interest.
  virtual OnCallEnd observe(const CallStart& call) = 0;

 protected:
  ~CallObserver() = default;
};

/// The watchers of one router or finder, as one.
class CallObservers {
 public:
  /// The subscription must end before the observer, and before this.
  Subscription attach(CallObserver& observer);

  [[nodiscard]] bool want(std::string_view method) const {
    return !observers_.empty() && one_wants(method);
  }

  /// Returns a number for end_served(), or 0 if nobody waits for the answer.
  std::uint32_t begin_served(MethodStatistics& method, const Peer& caller, const PackedArgs& args) {
    if (method.untimed_calls == 0) [[unlikely]] {
      return look_at_served(method, caller, args);
    }
    --method.untimed_calls;
    return 0;
  }
  void end_served(std::uint32_t number, MethodStatistics& method, const ArgsWriter& values,
                  const Error* error);

  /// For a call that reaches no handler.
  void note_refused(std::string_view method, const Peer& caller, const PackedArgs& args,
                    const Error& error) const;

  /// Empty if nobody waits for the call's end.
  [[nodiscard]] OnCallEnd begin_made(const CallStart& call) const { return show(call); }

  /// Counts a call that was made, if it has failed.
  void end_made(const Outcome& outcome) {
    if (outcome.error != nullptr) totals.errors_made.add(outcome.error->code);
  }

  /// Gives back the memory of a burst, if that is over.
  void trim();

  Stopwatch stopwatch{};
  Totals totals{};

 private:
  struct AwaitedAnswer {
    Stopwatch::Time start{};
    /// As from Stopwatch::begin_call().
    unsigned stands_for = 0;
    OnCallEnd on_end{};
  };

  [[nodiscard]] bool one_wants(std::string_view method) const;
  [[nodiscard]] OnCallEnd show(const CallStart& call) const;
  [[nodiscard]] OnCallEnd show_incoming(CallStart::Kind kind, std::string_view method,
                                        const Peer& caller, const PackedArgs& args) const;
  std::uint32_t look_at_served(MethodStatistics& method, const Peer& caller,
                               const PackedArgs& args);

  std::vector<CallObserver*> observers_;
  /// By number, less one. The places are used again, so timing a call allocates nothing.
  std::vector<AwaitedAnswer> awaited_;
  std::vector<std::uint32_t> free_numbers_;
};

}  // namespace xipc
