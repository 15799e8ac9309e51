#include "libxipc/serving/inspection.hh"

#include "libxipc/engine/caller_session.hh"
#include "libxipc/engine/finder_session.hh"
#include "xrl/messages/xipc_inspect_xif.hh"

namespace xipc {
namespace {

namespace inspect = xif::xipc_inspect_v0_1;

template <typename Table>
void append_counters(Table& table, const Counters& counters) {
  table.calls.push_back(counters.calls);
  table.errors.push_back(counters.errors);
  table.queued.push_back(counters.queued());
  table.bytes_in.push_back(counters.bytes_in);
  table.bytes_out.push_back(counters.bytes_out);
}

inspect::DescribeReply describe_methods(const Dispatcher& dispatcher) {
  inspect::DescribeReply reply;
  for (const auto& [name, method] : dispatcher.methods()) {
    if (method->handler != nullptr) reply.methods.push_back(name + method->signature);
  }
  return reply;
}

inspect::GetMethodStatsReply method_stats(const Dispatcher& dispatcher) {
  inspect::GetMethodStatsReply table;
  for (const auto& [name, method] : dispatcher.methods()) {
    if (method->handler == nullptr) continue;
    table.methods.push_back(name);
    append_counters(table, method->counters);
  }
  return table;
}

inspect::GetConnectionStatsReply connection_stats(const SessionGroup& group) {
  inspect::GetConnectionStatsReply table;
  for (const auto& session : group.sessions()) {
    const auto* finder_link = dynamic_cast<FinderSession*>(session.get());
    if (finder_link != nullptr && finder_link->role() == FinderSession::Role::client) continue;
    table.ids.push_back(session->peer().connection_id);
    table.peers.push_back(session->peer().to_string());
    table.families.push_back(session->peer().family);
    table.outgoing.push_back(dynamic_cast<CallerSession*>(session.get()) != nullptr);
    table.queued_bytes.push_back(session->unsent_bytes());
    append_counters(table, session->counters());
  }
  return table;
}

template <typename Method, typename Source>
Subscription serve_report(Dispatcher& dispatcher, typename Method::Reply (*report)(const Source&),
                          const Source& source) {
  return serve<Method>(dispatcher.defaults(),
                       [report, &source](NoArgs, Responder<typename Method::Reply> responder) {
                         responder.reply(report(source));
                       });
}

}  // namespace

std::vector<Subscription> serve_inspection(Dispatcher& dispatcher, const SessionGroup& group) {
  std::vector<Subscription> served;
  served.push_back(serve_report<inspect::DescribeMethod>(dispatcher, describe_methods, dispatcher));
  served.push_back(
      serve_report<inspect::GetMethodStatsMethod>(dispatcher, method_stats, dispatcher));
  served.push_back(
      serve_report<inspect::GetConnectionStatsMethod>(dispatcher, connection_stats, group));
  return served;
}

}  // namespace xipc
