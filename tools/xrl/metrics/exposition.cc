#include "tools/xrl/metrics/exposition.hh"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <iterator>
#include <map>

namespace xipc::tools {
namespace {

/// A metric's type follows from its name, by Prometheus's conventions.
struct Metric {
  std::string_view name;
  std::string_view help;
};

template <typename Source>
struct Figure {
  Metric metric;
  std::uint64_t Source::* value;
};

constexpr Metric finder_up{"finder_up", "Whether the finder listed its targets."};
constexpr Metric targets_left_out{"targets_left_out", "Targets past the limit on series."};
constexpr Metric up{"up", "Whether the target answered in time."};
constexpr Metric ready{"ready", "Whether the target says that it is ready."};
constexpr Metric methods_left_out{"methods_left_out", "Methods past the limits on series."};
constexpr Metric errors{"errors_total", "Calls that the target served or made and that failed."};
constexpr Metric connections{"connections", "Open connections."};
constexpr Metric longest_turn{
    "longest_turn_seconds",
    "The longest that one connection held the event loop in the last minute or two."};
constexpr Metric duration{"method_duration_seconds",
                          "From a call's dispatch to its answer. Busy methods are sampled."};

constexpr std::array<Figure<Totals>, 3> target_figures{{
    {{"calls_made_total", "Calls that the target has sent."}, &Totals::calls_made},
    {{"pending_calls", "The target's own calls that have yet to end."}, &Totals::pending_calls},
    {{"unsent_bytes", "Bytes that wait to be written."}, &Totals::unsent_bytes},
}};

constexpr std::array<Figure<Tally>, 5> method_figures{{
    {{"method_calls_total", "Calls received."}, &Tally::calls},
    {{"method_errors_total", "Calls answered with an error."}, &Tally::errors},
    {{"method_queued_calls", "Calls that are not answered yet."}, &Tally::queued},
    {{"method_received_bytes_total", "Bytes of calls."}, &Tally::bytes_in},
    {{"method_sent_bytes_total", "Bytes of replies."}, &Tally::bytes_out},
}};

double seconds(std::uint64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e9; }

/// Gathers each metric's samples, which the format wants together.
class Page {
 public:
  template <typename Number>
  void add(const Metric& metric, std::string_view labels, Number value,
           std::string_view suffix = "") {
    std::string& text = groups_[metric.name];
    if (text.empty()) {
      const char* const type = !suffix.empty()                   ? "histogram"
                               : metric.name.ends_with("_total") ? "counter"
                                                                 : "gauge";
      text =
          fmt::format("# HELP xipc_{0} {1}\n# TYPE xipc_{0} {2}\n", metric.name, metric.help, type);
    }
    fmt::format_to(std::back_inserter(text), "xipc_{}{}{}{}{} {}\n", metric.name, suffix,
                   labels.empty() ? "" : "{", labels, labels.empty() ? "" : "}", value);
  }

  [[nodiscard]] std::string text() const {
    std::string text;
    for (const auto& [name, group] : groups_) text += group;
    return text;
  }

 private:
  std::map<std::string_view, std::string> groups_;
};

/// A peer cannot make up a label with a code of its own.
std::string code_label(std::uint32_t code) {
  const bool is_known = describe(ErrorCode{code}) != describe(ErrorCode{});
  return is_known ? std::to_string(code) : "other";
}

void add_errors(Page& page, const std::string& labels, const std::vector<std::uint32_t>& codes,
                const std::vector<std::uint64_t>& counts) {
  std::map<std::string, std::uint64_t> by_code;
  for (std::size_t i = 0; i < codes.size(); ++i) by_code[code_label(codes[i])] += counts[i];
  for (const auto& [code, count] : by_code) {
    page.add(errors, fmt::format(R"({},code="{}")", labels, code), count);
  }
}

void add_totals(Page& page, const std::string& labels, const Totals& totals) {
  for (const auto& [metric, value] : target_figures) page.add(metric, labels, totals.*value);
  add_errors(page, labels + R"(,side="served")", totals.error_codes, totals.errors_served);
  add_errors(page, labels + R"(,side="made")", totals.error_codes, totals.errors_made);
  page.add(connections, labels + R"(,direction="incoming")", totals.incoming_connections);
  page.add(connections, labels + R"(,direction="outgoing")", totals.outgoing_connections);
  page.add(longest_turn, labels, seconds(totals.longest_turn));
}

void add_method(Page& page, const std::string& labels, const Tally& method) {
  for (const auto& [metric, value] : method_figures) page.add(metric, labels, method.*value);
  const auto& [bounds, counts, sum] = method.latency;
  if (counts.empty()) return;
  std::uint64_t calls = 0;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    calls += counts[i];
    const std::string end = i < bounds.size() ? fmt::to_string(seconds(bounds[i])) : "+Inf";
    page.add(duration, fmt::format(R"({},le="{}")", labels, end), calls, "_bucket");
  }
  page.add(duration, labels, seconds(sum), "_sum");
  page.add(duration, labels, calls, "_count");
}

}  // namespace

std::string exposition_of(const Scrape& scrape) {
  Page page;
  page.add(finder_up, "", scrape.listing ? 1 : 0);
  page.add(targets_left_out, "", scrape.targets_left_out);
  for (const auto& [labels, counters, left_out] : scrape.targets) {
    page.add(up, labels, counters ? 1 : 0);
    page.add(ready, labels, counters && counters->is_ready ? 1 : 0);
    if (!counters || !counters->has_counters) continue;
    page.add(methods_left_out, labels, left_out);
    if (counters->totals) add_totals(page, labels, *counters->totals);
    for (const Tally& method : counters->methods) {
      add_method(page, fmt::format(R"({},method="{}")", labels, method.name), method);
    }
  }
  return page.text();
}

}  // namespace xipc::tools
