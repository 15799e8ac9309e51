// xrl top

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <span>

#include "tools/common/output.hh"
#include "tools/xrl/commands.hh"
#include "tools/xrl/metrics/activity.hh"
#include "tools/xrl/metrics/screen.hh"
#include "tools/xrl/table.hh"

namespace xipc::tools {
namespace {

using Lines = std::vector<std::string>;

constexpr Duration keyboard_period = std::chrono::milliseconds(50);

json::array flows_json(const std::vector<Flow>& flows) {
  json::array list;
  for (const Flow& flow : flows) {
    json::object row = to_json(flow.tally);
    row["class"] = flow.target.class_name;
    row["instance"] = flow.target.instance;
    row["per_second"] = json::object{{"calls", flow.calls},
                                     {"errors", flow.errors},
                                     {"bytes_in", flow.bytes_in},
                                     {"bytes_out", flow.bytes_out}};
    if (!flow.tally.connection) row["recent"] = to_json(flow.latency);
    list.push_back(std::move(row));
  }
  return list;
}

std::string activity_json(const Activity& activity) {
  const auto& silent = activity.silent_targets;
  return json_line(json::object{{"targets", activity.targets_read},
                                {"without_counters", activity.targets_without_counters},
                                {"left_out", activity.targets_left_out},
                                {"silent", json::array(silent.begin(), silent.end())},
                                {"methods", flows_json(activity.methods)},
                                {"connections", flows_json(activity.connections)}});
}

std::string headline(const Activity& activity) {
  double calls = 0;
  double errors = 0;
  for (const Flow& method : activity.methods) {
    calls += method.calls;
    errors += method.errors;
  }
  std::string line = fmt::format("targets: {}  calls/s: {}  errors/s: {}", activity.targets_read,
                                 compact_number(calls), compact_number(errors));
  if (activity.targets_without_counters > 0) {
    line += fmt::format("  without counters: {}", activity.targets_without_counters);
  }
  if (activity.targets_left_out > 0) {
    line += fmt::format("  left out: {}", activity.targets_left_out);
  }
  if (!activity.silent_targets.empty()) {
    line += fmt::format("  no answer: {}", fmt::join(activity.silent_targets, " "));
  }
  return printable(line);
}

std::string label(const Tally& tally, std::size_t width) {
  if (const auto& link = tally.connection) {
    return fmt::format("{} {} {}", link->is_outgoing ? '>' : '<', link->family, tally.name);
  }
  constexpr std::size_t room_for_interfaces = 120;
  return width < room_for_interfaces ? tally.name.substr(tally.name.rfind('/') + 1) : tally.name;
}

enum class Subject : std::uint8_t { methods, connections };

Lines flow_lines(Subject subject, std::span<const Flow> flows, std::size_t width) {
  constexpr std::size_t room_for_every_column = 100;
  const bool shows_latency = subject == Subject::methods;
  const bool shows_bytes = !shows_latency || width >= room_for_every_column;
  const auto joined = [&](Lines cells, const Lines& bytes, const Lines& latency) {
    if (shows_bytes) cells.insert(cells.end(), bytes.begin(), bytes.end());
    if (shows_latency) cells.insert(cells.end(), latency.begin(), latency.end());
    return cells;
  };
  const auto total = [](std::uint64_t count) { return compact_number(static_cast<double>(count)); };
  const char* const heading = subject == Subject::methods ? "METHOD" : "CONNECTION";
  Table table(joined({"TARGET", heading, "CALL/S", "CALLS", "ERRS", "QUEUE"}, {"IN B/S", "OUT B/S"},
                     {"P50", "P99"}),
              2);
  for (const Flow& flow : flows) {
    const Tally& tally = flow.tally;
    table.add(joined({flow.target.class_name, label(tally, width), compact_number(flow.calls),
                      total(tally.calls), total(tally.errors), total(tally.queued)},
                     {compact_number(flow.bytes_in), compact_number(flow.bytes_out)},
                     {percentile_text(flow.latency, 50), percentile_text(flow.latency, 99)}));
  }
  return table.lines(width);
}

/// Each table gets half of the rows, and what the other does not need.
Lines frame(const Result<Activity>& reading, const Screen::Size& size) {
  if (!reading) return {reading.error().to_string()};
  constexpr std::size_t rows_without_flows = 5;
  const std::span methods = reading->methods;
  const std::span connections = reading->connections;
  const std::size_t room = size.rows - std::min(size.rows, rows_without_flows);
  const std::size_t method_rows =
      std::min(methods.size(), room - std::min(connections.size(), room / 2));
  const std::size_t connection_rows = std::min(connections.size(), room - method_rows);

  Lines lines{headline(*reading)};
  for (const Lines& table :
       {flow_lines(Subject::methods, methods.first(method_rows), size.columns),
        flow_lines(Subject::connections, connections.first(connection_rows), size.columns)}) {
    lines.emplace_back();
    lines.insert(lines.end(), table.begin(), table.end());
  }
  return lines;
}

void show_on_screen(Explorer& explorer, ActivityMeter& meter) {
  const Screen screen;
  Bus& bus = explorer.bus();
  while (!bus.is_interrupted()) {
    const auto next = Clock::now() + explorer.options().interval;
    Result<Activity> reading;
    try {
      reading = meter.read();
    } catch (const Failure& failure) {
      // The finder may come back.
      reading = failure.error();
    }
    for (Screen::Size drawn;
         !bus.is_interrupted() && (drawn == Screen::Size{} || Clock::now() < next);) {
      if (const Screen::Size size = Screen::size(); size != std::exchange(drawn, size)) {
        Screen::draw(frame(reading, size));
        bus.drain_output();
      }
      if (screen.was_quit_pressed()) return;
      bus.pause(std::min<Duration>(keyboard_period, next - Clock::now()));
    }
  }
}

void print_in_turn(Explorer& explorer, ActivityMeter& meter) {
  const XrlOptions& options = explorer.options();
  Bus& bus = explorer.bus();
  try {
    meter.read();
    for (std::size_t shown = 0; options.count == 0 || shown < options.count; ++shown) {
      bus.pause(options.interval);
      const Activity activity = meter.read();
      if (bus.is_interrupted()) return;
      write_output(options.prints_json ? activity_json(activity)
                                       : fmt::format("{}{}\n", shown == 0 ? "" : "\n",
                                                     fmt::join(frame(activity, {}), "\n")));
      bus.drain_output();
    }
  } catch (const Failure&) {
    if (!bus.is_interrupted()) throw;
  }
}

}  // namespace

void run_top(const XrlOptions& options) {
  Explorer explorer(options);
  for (const std::string& name : options.words) explorer.find_target(name);
  explorer.bus().catch_signals();
  ActivityMeter meter(explorer);
  if (Screen::is_available() && !options.prints_json && options.count == 0) {
    show_on_screen(explorer, meter);
  } else {
    print_in_turn(explorer, meter);
  }
}

}  // namespace xipc::tools
