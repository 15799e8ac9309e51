// xrl stats

#include "tools/common/output.hh"
#include "tools/xrl/commands.hh"
#include "tools/xrl/metrics/counter_reader.hh"
#include "tools/xrl/table.hh"

namespace xipc::tools {
namespace {

json::array list_json(const std::vector<Tally>& tallies) {
  json::array list;
  for (const Tally& tally : tallies) list.push_back(to_json(tally));
  return list;
}

std::string as_tables(const TargetCounters& counters) {
  using std::to_string;
  Table methods({"METHOD", "CALLS", "ERRORS", "QUEUED", "BYTES IN", "BYTES OUT", "P50", "P99"}, 1);
  for (const Tally& row : counters.methods) {
    methods.add({row.name, to_string(row.calls), to_string(row.errors), to_string(row.queued),
                 to_string(row.bytes_in), to_string(row.bytes_out),
                 percentile_text(row.latency, 50), percentile_text(row.latency, 99)});
  }
  Table connections(
      {"CONNECTION", "FAMILY", "CALLS", "ERRORS", "QUEUED", "UNSENT", "BYTES IN", "BYTES OUT"}, 2);
  for (const Tally& row : counters.connections) {
    const auto link = row.connection.value_or(Tally::Connection{});
    connections.add({(link.is_outgoing ? "to " : "from ") + row.name, link.family,
                     to_string(row.calls), to_string(row.errors), to_string(row.queued),
                     to_string(link.queued_bytes), to_string(row.bytes_in),
                     to_string(row.bytes_out)});
  }
  return methods.text() + '\n' + connections.text();
}

}  // namespace

void run_stats(const XrlOptions& options) {
  Explorer explorer(options);
  CounterReader reader(CounterReader::Extras::connections);
  Result<TargetCounters> counters = std::move(reader.read(explorer, {options.target}).front());
  if (!counters->has_counters) {
    explorer.find_target(options.target);
    throw Failure(
        {ErrorCode::no_such_method,
         options.target +
             " keeps no counters, as it runs on XORP's own library; start it with xipc_run"});
  }
  if (!options.shows_unused) {
    std::erase_if(counters->methods, [](const Tally& method) { return method.calls == 0; });
  }
  write_output(options.prints_json
                   ? json_line(json::object{{"target", options.target},
                                            {"methods", list_json(counters->methods)},
                                            {"connections", list_json(counters->connections)}})
                   : as_tables(*counters));
}

}  // namespace xipc::tools
