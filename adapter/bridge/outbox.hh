#pragma once

// Hands a daemon's calls to the library, in the order made.
//
// The library keeps the order of calls to one name, but daemons call a target by its class and by
// its instance, and count on one order for both. So each class has a lane, in which a call waits
// until those to another name are on the connection. A target that is slow holds up no other class.

#include <deque>
#include <map>

#include "adapter/bridge/method_cache.hh"

namespace xipc::adapter {

class Outbox {
 public:
  explicit Outbox(const Limits& limits)
      : most_calls_(limits.max_queued_calls), most_bytes_(limits.max_queued_bytes) {}

  /// While it is shut, as it is at first, all calls wait.
  void set_open(bool is_open);

  /// False, with `done` left as it was, if there is no room. Otherwise `done` runs once.
  bool send(const std::shared_ptr<Callee>& callee, const ArgsWriter& args, Completion&& done);

  /// Hands over the calls that can go now. Call it whenever the library has run.
  void advance();

  /// Whether a call has yet to get onto its connection, and whether there is any connection.
  /// Neither counts the finder.
  [[nodiscard]] bool has_unsent_calls() const;
  [[nodiscard]] bool has_connection() const;

 private:
  struct Call {
    std::shared_ptr<Callee> callee;
    Args args;
    Completion done;
  };

  struct Lane {
    [[nodiscard]] bool is_clear_for(const Callee& callee) const;
    bool try_call(const std::shared_ptr<Callee>& callee, const ArgsWriter& args, Completion& done);
    [[nodiscard]] bool is_idle() const;

    /// That of the call which the library was given last.
    std::shared_ptr<Callee> latest;
    std::deque<Call> waiting;
    std::size_t waiting_bytes = 0;
  };

  Lane& lane_for(const std::string& class_name);

  std::size_t most_calls_;
  std::size_t most_bytes_;
  std::map<std::string, Lane> lanes_;
  std::size_t waiting_calls_ = 0;
  bool is_open_ = false;
};

}  // namespace xipc::adapter
