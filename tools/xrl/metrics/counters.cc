#include "tools/xrl/metrics/counters.hh"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "tools/common/durations.hh"

namespace xipc::tools {

std::optional<Duration> Histogram::percentile(unsigned percent) const {
  const double calls = std::accumulate(
      counts.begin(), counts.end(), 0.0,
      [](double total, std::uint64_t count) { return total + static_cast<double>(count); });
  if (calls == 0 || bounds.empty()) return std::nullopt;
  double rank = calls * percent / 100;
  double start = 0;
  for (std::size_t i = 0; i < bounds.size(); ++i) {
    const auto count = static_cast<double>(counts[i]);
    const auto end = static_cast<double>(bounds[i]);
    if (count > 0 && rank <= count) {
      return Duration(std::llround(std::lerp(start, end, rank / count)));
    }
    rank -= count;
    start = end;
  }
  return Duration(bounds.back());
}

Histogram Histogram::since(const Histogram& earlier) const {
  Histogram added = *this;
  if (bounds == earlier.bounds &&
      std::ranges::equal(counts, earlier.counts, std::greater_equal{})) {
    std::ranges::transform(counts, earlier.counts, added.counts.begin(), std::minus{});
    added.sum -= earlier.sum;
  }
  return added;
}

bool shows_work(const Tally& method) {
  return method.calls > 0 && !method.name.starts_with("xipc_inspect/") &&
         !method.name.starts_with("xipc_directory/");
}

std::string percentile_text(const Histogram& latency, unsigned percent) {
  const auto time = latency.percentile(percent);
  return time ? duration_text(*time) : "-";
}

json::object to_json(const Histogram& latency) {
  const auto microseconds = [&](unsigned percent) {
    const auto time = latency.percentile(percent);
    return time ? json::value(static_cast<double>(time->count()) / 1000) : json::value();
  };
  return {{"p50_us", microseconds(50)}, {"p99_us", microseconds(99)}};
}

json::object to_json(const Tally& tally) {
  json::object object{{tally.connection ? "peer" : "method", tally.name},
                      {"calls", tally.calls},
                      {"errors", tally.errors},
                      {"queued", tally.queued},
                      {"bytes_in", tally.bytes_in},
                      {"bytes_out", tally.bytes_out}};
  if (const auto& connection = tally.connection) {
    object["id"] = connection->id;
    object["family"] = connection->family;
    object["outgoing"] = connection->is_outgoing;
    object["queued_bytes"] = connection->queued_bytes;
  } else {
    for (const auto& field : to_json(tally.latency)) object[field.key()] = field.value();
  }
  return object;
}

}  // namespace xipc::tools
