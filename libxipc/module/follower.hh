#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <vector>

#include "libxipc/base/round.hh"
#include "libxipc/io/timer.hh"
#include "libxipc/module/module.hh"

namespace xipc {

/// Follows the oldest instance of one class, and says when it is ready for a module's state and
/// when that state is to be taken as lost.
class Follower : public std::enable_shared_from_this<Follower> {
 public:
  /// `on_change` runs when has_peer() or obstacle() may have changed.
  Follower(Router& router, std::string_view class_name, const ModuleOptions& options,
           PeerEvents events, UniqueFunction<void()> on_change);

  /// Requires that a shared_ptr owns it.
  void start();

  [[nodiscard]] bool has_peer() const { return has_peer_; }

  /// The class, and what keeps a living instance of it from being ready.
  [[nodiscard]] std::string obstacle() const;

 private:
  void handle_event(const TargetEvent& event);
  void handle_finder_state(FinderState state);
  void start_over();
  void ask_finder();
  void ask_peer();
  void handle_status(ProcessStatus status);
  void ask_whether_behind();
  void announce_peer();
  void ask_again(std::string problem);
  void ask_again(std::string problem, Duration delay);

  /// Makes a callback that gives `step` a reply of this round, and asks again after a failure.
  template <typename Reply, typename Step>
  auto in_this_round(Step step);

  Router& router_;
  std::string class_name_;
  Duration patience_;
  Duration rejoin_delay_;
  PeerEvents events_;
  UniqueFunction<void()> on_change_;

  /// Oldest first.
  std::vector<std::string> instances_;
  bool has_peer_ = false;
  /// Set from a loss of the finder until the same peer answers again.
  bool may_hear_of_our_death_ = false;
  std::string problem_;
  Round round_;
  std::chrono::steady_clock::time_point round_start_;
  Timer retry_timer_;
  Subscription births_and_deaths_;
  Subscription finder_states_;
};

}  // namespace xipc
