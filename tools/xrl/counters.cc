#include "tools/xrl/counters.hh"

#include "xrl/xipc_inspect_xif.hh"

namespace xipc::tools {
namespace {

using MethodStats = xif::xipc_inspect_v0_1::GetMethodStatsMethod;
using ConnectionStats = xif::xipc_inspect_v0_1::GetConnectionStatsMethod;

template <typename... Columns>
bool all_have_size(std::size_t size, const Columns&... columns) {
  return ((columns.size() == size) && ...);
}

template <typename Columns>
bool has_counters_for(std::size_t rows, const Columns& table) {
  return all_have_size(rows, table.calls, table.errors, table.queued, table.bytes_in,
                       table.bytes_out);
}

template <typename Columns>
Tally tally_at(std::size_t row, const std::string& name, const Columns& table) {
  return {name,
          table.calls[row],
          table.errors[row],
          table.queued[row],
          table.bytes_in[row],
          table.bytes_out[row]};
}

Result<TargetCounters> combine(const Result<MethodStats::Reply>& methods,
                               const Result<ConnectionStats::Reply>& links) {
  if (!methods) return methods.error();
  if (!links) return links.error();
  const std::size_t link_count = links->ids.size();
  if (!has_counters_for(methods->methods.size(), *methods) ||
      !has_counters_for(link_count, *links) ||
      !all_have_size(link_count, links->peers, links->families, links->outgoing,
                     links->queued_bytes)) {
    return command_failed("the target's lists of counters differ in length");
  }
  TargetCounters counters;
  for (std::size_t row = 0; row < methods->methods.size(); ++row) {
    counters.methods.push_back(tally_at(row, methods->methods[row], *methods));
  }
  for (std::size_t row = 0; row < link_count; ++row) {
    counters.connections.emplace_back(tally_at(row, links->peers[row], *links)).connection = {
        links->ids[row], links->families[row], links->outgoing[row], links->queued_bytes[row]};
  }
  return counters;
}

}  // namespace

std::vector<Result<TargetCounters>> read_counters(Explorer& explorer,
                                                  const std::vector<std::string>& targets) {
  std::vector<Xrl> calls;
  for (const std::string& target : targets) {
    calls.push_back({target, std::string(MethodStats::name)});
    calls.push_back({target, std::string(ConnectionStats::name)});
  }
  const auto replies = explorer.bus().call_all(calls, explorer.options().wait);
  std::vector<Result<TargetCounters>> counters;
  for (std::size_t i = 0; i < replies.size(); i += 2) {
    counters.push_back(
        combine(reply_to<MethodStats>(replies[i]), reply_to<ConnectionStats>(replies[i + 1])));
  }
  return counters;
}

bool means_no_counters(const Error& error) {
  return error.code == ErrorCode::resolve_failed || error.code == ErrorCode::no_such_method;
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
  }
  return object;
}

}  // namespace xipc::tools
