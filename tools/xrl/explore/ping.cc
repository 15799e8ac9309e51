// xrl ping

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "tools/common/durations.hh"
#include "tools/common/json.hh"
#include "tools/common/output.hh"
#include "tools/xrl/commands.hh"
#include "tools/xrl/explorer.hh"
#include "tools/xrl/table.hh"

namespace xipc::tools {
namespace {

/// Every daemon has it, and it changes nothing.
constexpr std::string_view probe = "common/0.1/get_target_name";

struct Percentile {
  const char* name;
  std::size_t percent;
};

constexpr std::array<Percentile, 5> percentiles{
    {{"min", 0}, {"p50", 50}, {"p90", 90}, {"p99", 99}, {"max", 100}}};

/// By nearest rank.
Duration time_at(const std::vector<Duration>& sorted, const Percentile& percentile) {
  return sorted.at(std::max<std::size_t>((sorted.size() * percentile.percent + 99) / 100, 1) - 1);
}

/// Nothing if the program was interrupted.
std::optional<Duration> time_call(Bus& bus, Client& client, Duration wait) {
  const auto ending = std::make_shared<std::optional<Result<Clock::time_point>>>();
  const auto start = Clock::now();
  client.call(probe, {}, [ending](const Result<ArgsView>& reply) {
    *ending = reply ? Result<Clock::time_point>(Clock::now()) : reply.error();
  });
  bus.run_until([&] { return ending->has_value() || bus.is_interrupted(); }, wait);
  if (bus.is_interrupted()) return std::nullopt;
  if (!ending->has_value()) {
    throw Failure({ErrorCode::timed_out, "no reply in " + duration_text(wait), std::string(probe)});
  }
  return (*ending)->value() - start;
}

double microseconds(Duration time) { return static_cast<double>(time.count()) / 1000; }

}  // namespace

void run_ping(const XrlOptions& options) {
  Explorer explorer(options);
  explorer.find_target(options.target);
  Bus& bus = explorer.bus();
  bus.catch_signals();
  Client client(bus.router(), options.target);

  const auto first = time_call(bus, client, options.wait);
  const std::string family = options.target == "finder" ? "finder" : client.family();
  std::vector<Duration> times;
  while (first && times.size() < options.count) {
    const auto time = time_call(bus, client, options.wait);
    if (!time) break;
    times.push_back(*time);
  }
  if (!first || times.empty()) throw Failure({ErrorCode::aborted, "interrupted"});
  std::ranges::sort(times);

  if (options.prints_json) {
    json::object report{{"target", options.target},
                        {"family", family},
                        {"calls", times.size()},
                        {"first_us", microseconds(*first)}};
    for (const Percentile& percentile : percentiles) {
      report[fmt::format("{}_us", percentile.name)] = microseconds(time_at(times, percentile));
    }
    write_output(json_line(std::move(report)));
    return;
  }
  std::vector<std::string> headings;
  std::vector<std::string> cells;
  for (const Percentile& percentile : percentiles) {
    headings.emplace_back(percentile.name);
    cells.push_back(duration_text(time_at(times, percentile)));
  }
  Table table(headings, 0);
  table.add(cells);
  write_output(fmt::format("{} over {}: {} round trips, after {} to resolve, connect and call\n{}",
                           printable(options.target), printable(family), times.size(),
                           duration_text(*first), table.text()));
}

}  // namespace xipc::tools
