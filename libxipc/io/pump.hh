#pragma once

// Drives one session. While awake, it is in the loop's Poller, and each turn is one
// Session::service(). When nothing moves and polling no longer pays, it asks the channel what to
// wait for, and sleeps until that happens, or until the session has something to write.
//
// The kernel tells epoll of every transfer on a watched descriptor, at the peer's expense. So a
// pump that stays busy disarms its watches until it next sleeps.

#include <forward_list>
#include <memory>

#include "libxipc/engine/session.hh"
#include "libxipc/io/descriptor_watch.hh"
#include "libxipc/io/fork_guard.hh"
#include "libxipc/io/poller.hh"
#include "libxipc/io/polling_policy.hh"
#include "libxipc/io/ticker.hh"

namespace xipc {

class Pump final : public Pollable, public std::enable_shared_from_this<Pump> {
 public:
  /// `finished` runs once the session has closed and its channel is destroyed. `ticker` must last
  /// until then, or until stop().
  Pump(EventLoop loop, Ticker& ticker, std::shared_ptr<Session> session, Duration spin_limit,
       UniqueFunction<void()> finished);

  void start();

  /// Abandons the session at once. `finished` does not run.
  void stop();

  void tick() { session_->tick(ticker_.elapsed_for(std::max(start_, policy_.last_transfer()))); }

  [[nodiscard]] const std::shared_ptr<Session>& session() const { return session_; }

 private:
  /// Enough to pay for the system calls that watch again.
  static constexpr unsigned busy_turns_to_disarm = 64;

  Turn take_turn(std::chrono::steady_clock::time_point now) override;
  Turn write_out(std::chrono::steady_clock::time_point now) override;
  void end_turn(std::chrono::steady_clock::time_point now) override;
  bool hold_output_if_shut();
  Turn plan_next_turn(std::chrono::steady_clock::time_point now, bool moved, bool is_held);
  /// For anything but the session's own output.
  void wake();
  void wake_to_write();
  bool try_to_sleep();
  DescriptorWatch& watch_for(int descriptor);

  EventLoop loop_;
  WriteGate::Place place_;
  Ticker& ticker_;
  std::shared_ptr<Session> session_;
  PollingPolicy policy_;
  Ticker::Clock::time_point start_ = Ticker::Clock::now();
  bool awake_ = false;
  bool needs_whole_turn_ = false;
  /// Those since the last sleep in which something moved.
  unsigned busy_turns_ = 0;
  std::forward_list<DescriptorWatch> watches_;
  /// For the channels of plugins and programs, whose descriptors show only in their plans.
  std::forward_list<ForkGuard> fork_guards_;
  Timer retry_timer_;
  Timer alarm_;
  Duration retry_delay_ = std::chrono::milliseconds(1);
  UniqueFunction<void()> finished_;
};

}  // namespace xipc
