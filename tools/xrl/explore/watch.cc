// xrl watch

#include <fmt/format.h>

#include <csignal>
#include <map>
#include <set>
#include <tuple>

#include "interfaces/finder_xif.hh"
#include "tools/common/durations.hh"
#include "tools/common/json.hh"
#include "tools/common/output.hh"
#include "tools/xrl/commands.hh"
#include "tools/xrl/explorer.hh"

namespace xipc::tools {
namespace {

constexpr Duration poll_period = std::chrono::milliseconds(250);

/// Events cannot be held back, so a reader that has stalled for so many is given up.
constexpr std::size_t most_unprinted_bytes = std::size_t{64} << 20;

std::string time_now() { return time_text(std::chrono::system_clock::now(), 3); }

class Watcher {
 public:
  explicit Watcher(const XrlOptions& options) : options_(options), explorer_(options, true) {}

  void run() {
    Bus& bus = explorer_.bus();
    bus.catch_signals();
    for (const std::string& name : options_.words) {
      watch(name, name.find('@') != std::string::npos);
    }
    if (options_.words.empty()) watch("*", false);
    // The finder that comes back may be of the other kind.
    const Subscription on_finder = bus.router().on_finder_state(
        [this](const FinderState& /*state*/) { must_poll_ = options_.words.empty(); });
    must_poll_ = options_.words.empty();

    for (auto next_poll = Clock::now(); !bus.is_interrupted();) {
      if (must_poll_ && Clock::now() >= next_poll) {
        look_for_new_classes();
        next_poll = Clock::now() + poll_period;
      }
      bus.run_until([&] { return !unprinted_.empty() || bus.is_interrupted(); }, poll_period);
      write_output(std::exchange(unprinted_, {}));
      bus.drain_output();
    }
  }

 private:
  void watch(const std::string& name, bool is_instance) {
    if (watches_.contains(name) || (!is_xrl_word(name) && options_.words.empty())) return;
    Router& router = explorer_.bus().router();
    const auto hear = [this](const TargetEvent& event) { record(event); };
    watches_.emplace(
        name, is_instance ? router.watch_instance(name, hear) : router.watch_class(name, hear));
  }

  /// XORP's finder takes "*" for a class like any other, so each must be found and watched.
  void look_for_new_classes() {
    if (explorer_.has_directory()) {
      must_poll_ = false;
      return;
    }
    const auto listed = explorer_.ask<xif::finder_v0_2::GetXrlTargetsMethod>("finder");
    if (!listed) return;
    for (const std::string& instance : listed->target_names) {
      if (instance == "finder") continue;
      const std::string_view class_name = class_in(instance);
      watch(class_name.empty() ? instance : std::string(class_name), class_name.empty());
    }
  }

  void record(const TargetEvent& event) {
    const std::string& instance = event.instance_name;
    // Two watches may report the same event.
    const bool is_news =
        event.is_birth ? alive_.insert(instance).second : alive_.erase(instance) > 0;
    if (!is_news || instance == explorer_.bus().router().instance_name()) return;
    const char* const kind = event.is_birth ? "birth" : "death";
    if (unprinted_.size() > most_unprinted_bytes) fail_output(ENOBUFS);
    unprinted_ += options_.prints_json
                      ? json_line(json::object{{"time", time_now()},
                                               {"event", kind},
                                               {"class", event.class_name},
                                               {"instance", instance}})
                      : fmt::format("{}  {}  {}  {}\n", time_now(), kind,
                                    printable(event.class_name), printable(instance));
  }

  const XrlOptions& options_;
  Explorer explorer_;
  std::map<std::string, Subscription> watches_;
  std::set<std::string> alive_;
  std::string unprinted_;
  bool must_poll_ = false;
};

}  // namespace

void run_watch(const XrlOptions& options) {
  // When the reader of a pipe leaves, the router must still remove its socket.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  Watcher(options).run();
}

}  // namespace xipc::tools
