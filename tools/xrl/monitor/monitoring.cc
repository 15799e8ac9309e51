#include "tools/xrl/monitor/monitoring.hh"

#include <fmt/format.h>

#include <algorithm>
#include <csignal>
#include <list>
#include <optional>

#include "libxipc/base/number.hh"
#include "tools/common/output.hh"
#include "tools/xrl/monitor/monitor_link.hh"

namespace xipc::tools {
namespace {

namespace monitor = xif::xipc_monitor_v0_1;
using State = MonitorLink::State;

/// How long the targets get to send their last records.
constexpr Duration parting_time = std::chrono::seconds(2);

class Monitoring {
 public:
  Monitoring(const XrlOptions& options, RecordSink& sink)
      : options_(options), sink_(sink), explorer_(options, true), peers_(peers_with_pids()) {}

  void run() {
    Bus& bus = explorer_.bus();
    bus.catch_signals();
    for (const std::string& name : options_.words) explorer_.find_target(name);
    const std::vector<Subscription> births = listen_for_births();
    for (const TargetInfo& target : unwatched_targets()) attach(target).value();
    // Whoever waits for the first of these lines may then rely on all the targets.
    for (const Watched& watched : watched_) announce(watched.target);

    const auto has_news = [this] {
      return is_done() || has_newcomer_ || std::ranges::any_of(watched_, has_ended);
    };
    // An instance never comes back, but a class may.
    while (!is_done() && !(watched_.empty() && births.empty())) {
      relay_until(has_news);
      drop_ended();
      if (std::exchange(has_newcomer_, false)) attach_newcomers();
    }
    if (!is_count_reached()) fetch_last_records();
    bus.drain_output();
  }

 private:
  struct Watched {
    TargetInfo target;
    std::optional<std::uint32_t> number{};
    std::optional<MonitorLink> link{};
  };

  static bool has_ended(const Watched& watched) { return watched.link->state() == State::ended; }

  static void announce(const TargetInfo& target) { complain("xrl", "watching " + target.instance); }

  [[nodiscard]] bool is_count_reached() const {
    return options_.count != 0 && replies_ == options_.count;
  }
  bool is_done() { return is_count_reached() || explorer_.bus().is_interrupted(); }

  /// A target knows whom it calls by name, and who calls it by process id.
  std::vector<std::string> peers_with_pids() {
    std::vector<std::string> peers = options_.filter.peers;
    if (peers.empty()) return peers;
    for (const std::string& peer : options_.filter.peers) {
      if (parse_integer<unsigned>(peer)) peers.push_back("pid " + peer);
    }
    for (const TargetInfo& target : explorer_.targets()) {
      if (!target.is_among(options_.filter.peers)) continue;
      peers.push_back(target.instance);
      if (const auto known = explorer_.ask<monitor::GetMonitoredPidMethod>(target.instance)) {
        peers.push_back(fmt::format("pid {}", known->pid));
      } else {
        complain("xrl", target.class_name +
                            " does not tell its process id, so the calls that it "
                            "makes are not shown; give --peer that id");
      }
    }
    return peers;
  }

  std::vector<TargetInfo> unwatched_targets() {
    std::vector<TargetInfo> targets = explorer_.targets();
    std::erase_if(targets, [this](const TargetInfo& target) {
      const auto is_it = [&](const Watched& one) { return one.target.instance == target.instance; };
      return !target.is_enabled || !target.is_among(options_.words) ||
             std::ranges::any_of(watched_, is_it);
    });
    return targets;
  }

  Result<void> attach(const TargetInfo& target) {
    const auto failure = [&target](ErrorCode code, std::string_view why) {
      return Error{code, fmt::format("cannot watch {}: {}", target.class_name, why)};
    };
    const auto socket = explorer_.ask<monitor::OpenMonitorSocketMethod>(target.instance);
    if (!socket) {
      return failure(socket.error().code,
                     means_no_such_method(socket.error())
                         ? "it runs on XORP's own library; start it with xipc_run"
                         : socket.error().note);
    }
    Watched& watched = watched_.emplace_back(target);
    const MonitorLink& link = watched.link.emplace(
        explorer_.bus().router().context(), socket->name,
        MonitorLink::Filter{
            .methods = options_.filter.methods,
            .peers = peers_,
            .errors_only = options_.filter.errors_only,
            .least_duration = static_cast<std::uint64_t>(options_.filter.least_duration.count())},
        events_for(watched));
    const bool has_answered = explorer_.bus().run_until(
        [&link] { return link.state() != State::attaching; }, options_.wait);
    if (link.state() == State::watching) {
      number_of(watched);
      flush_output();
      return {};
    }
    const Error error = has_answered ? failure(ErrorCode::command_failed, link.ending())
                                     : failure(ErrorCode::timed_out, "it does not answer");
    watched_.pop_back();
    return error;
  }

  /// Records may come in one read with the target's consent.
  std::uint32_t number_of(Watched& watched) {
    if (!watched.number) {
      sink_.add_target(watched.target);
      watched.number = targets_added_++;
    }
    return *watched.number;
  }

  MonitorLink::Events events_for(Watched& watched) {
    return {.record =
                [this, &watched](const CallRecord& call) {
                  if (is_count_reached()) return;
                  sink_.record(number_of(watched), call);
                  if (call.is_reply) ++replies_;
                },
            .dropped =
                [this, &watched](std::uint64_t records) {
                  sink_.dropped(number_of(watched), watched.target.class_name, records);
                },
            .drained =
                [] {
                  flush_output();
                  return unwritten_output() == 0;
                }};
  }

  /// While the output's reader is behind, the links rest, and the targets drop what they cannot
  /// hold. `patience` is for each wait between such times.
  void relay_until(const std::function<bool()>& is_over, Duration patience = {}) {
    Bus& bus = explorer_.bus();
    do {
      bus.drain_output();
      for (Watched& watched : watched_) watched.link->resume();
    } while (bus.run_until([&] { return is_over() || unwritten_output() != 0; }, patience) &&
             !is_over());
  }

  void drop_ended() {
    watched_.remove_if([](const Watched& watched) {
      if (!has_ended(watched)) return false;
      const std::string& instance = watched.target.instance;
      const std::string& why = watched.link->ending();
      complain("xrl", why.empty()
                          ? instance + " has ended"
                          : fmt::format("lost {}: {}; any records that it still held are missing",
                                        instance, why));
      return true;
    });
  }

  void fetch_last_records() {
    for (Watched& watched : watched_) watched.link->stop();
    relay_until([this] { return std::ranges::all_of(watched_, has_ended); }, parting_time);
    for (const Watched& watched : watched_) {
      if (has_ended(watched)) continue;
      complain("xrl",
               watched.target.instance + " does not answer, so its last records may be missing");
    }
  }

  std::vector<Subscription> listen_for_births() {
    Router& router = explorer_.bus().router();
    std::vector<Subscription> births;
    for (const std::string& name : options_.words) {
      if (name == "finder") {
        births.push_back(router.on_finder_state(
            [this](FinderState state) { has_newcomer_ |= state == FinderState::ready; }));
      } else if (name.find('@') == std::string::npos) {
        births.push_back(router.watch_class(
            name, [this](const TargetEvent& event) { has_newcomer_ |= event.is_birth; }));
      }
    }
    return births;
  }

  void attach_newcomers() {
    std::vector<TargetInfo> targets;
    try {
      targets = unwatched_targets();
    } catch (const Failure&) {
      // The finder has gone, or we were interrupted.
      return;
    }
    for (const TargetInfo& target : targets) {
      if (const auto attached = attach(target)) {
        announce(target);
      } else {
        complain("xrl", attached.error().note);
      }
    }
  }

  const XrlOptions& options_;
  RecordSink& sink_;
  Explorer explorer_;
  std::vector<std::string> peers_;
  std::list<Watched> watched_;
  std::uint32_t targets_added_ = 0;
  std::size_t replies_ = 0;
  bool has_newcomer_ = false;
};

}  // namespace

void watch_calls(const XrlOptions& options, RecordSink& sink) {
  // When the reader of a pipe leaves, the router must still remove its socket.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  Monitoring(options, sink).run();
}

}  // namespace xipc::tools
