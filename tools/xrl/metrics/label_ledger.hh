#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <string>
#include <string_view>

namespace xipc::tools {

/// A peer's text as it goes between a label's quotes: printable ASCII, and of bounded length.
std::string label_value(std::string_view text);

/// Decides which targets and methods have series. Prometheus stores each series that it has ever
/// seen, so the limits hold across scrapes, and a name keeps its place for a while after it goes.
class LabelLedger {
 public:
  using Time = std::chrono::steady_clock::time_point;

  static constexpr std::size_t most_targets = 500;
  static constexpr std::size_t most_methods_of_target = 500;
  static constexpr std::size_t most_methods = 5000;
  static constexpr std::chrono::hours memory{1};

  void start_scrape(Time now);

  /// Whether it had a place, or has got one.
  bool admit_target(const std::string& target);
  /// Requires a target that has been admitted.
  bool admit_method(const std::string& target, const std::string& method);

 private:
  struct Target {
    Time last_seen;
    std::map<std::string, Time> methods;
  };

  std::map<std::string, Target> targets_;
  std::size_t method_count_ = 0;
  Time now_;
};

}  // namespace xipc::tools
