#include "libxipc/serving/inspection.hh"

#include "interfaces/messages/xipc_inspect_xif.hh"
#include "libxipc/base/program_name.hh"

namespace xipc {
namespace {

namespace inspect = xif::xipc_inspect_v0_1;

/// Either page fits a finder message, however large its numbers are.
constexpr std::size_t methods_per_page = 40;
constexpr std::size_t connections_per_page = 100;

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

inspect::GetMethodPageReply method_page(const Dispatcher& dispatcher, std::string_view after) {
  inspect::GetMethodPageReply page;
  for (std::size_t bucket = 0; bucket < Latencies::bound_count; ++bucket) {
    page.latency_bounds.push_back(Latencies::bound(bucket));
  }
  const auto& methods = dispatcher.methods();
  for (auto next = methods.upper_bound(after); next != methods.end(); ++next) {
    const MethodRecord& method = *next->second;
    if (method.handler == nullptr) continue;
    page.more = page.methods.size() == methods_per_page;
    if (page.more) break;
    page.methods.push_back(method.name);
    append_counters(page, method.counters);
    std::ranges::copy(method.latencies.counts, std::back_inserter(page.latency_counts));
    page.latency_sums.push_back(method.latencies.sum);
  }
  return page;
}

bool is_outgoing(const Session& session) { return session.role() == Session::Role::caller; }

/// A router's link to the finder, and a monitor's connection, are the library's own affair.
bool carries_calls(const Session& session) {
  return session.role() != Session::Role::finder_client &&
         session.role() != Session::Role::monitored;
}

void append_connection(inspect::GetConnectionPageReply& table, const Session& session) {
  table.ids.push_back(session.peer().connection_id);
  table.peers.push_back(with_program(session.peer()));
  table.families.push_back(session.peer().family);
  table.outgoing.push_back(is_outgoing(session));
  table.queued_bytes.push_back(session.unsent_bytes());
  append_counters(table, session.counters());
}

inspect::GetConnectionPageReply connection_page(const SessionGroup& group, std::uint64_t after) {
  inspect::GetConnectionPageReply page;
  for (const auto& session : group.sessions()) {
    if (session->peer().connection_id <= after || !carries_calls(*session)) continue;
    page.more = page.ids.size() == connections_per_page;
    if (page.more) break;
    append_connection(page, *session);
  }
  return page;
}

inspect::GetTotalsReply totals(const SessionGroup& group, std::size_t pending_calls) {
  CallObservers& observers = group.context()->observers;
  const auto& served = observers.totals.errors_served.counts;
  const auto& made = observers.totals.errors_made.counts;
  inspect::GetTotalsReply reply{
      .errors_served = {served.begin(), served.end()},
      .errors_made = {made.begin(), made.end()},
      .calls_made = observers.totals.other_calls_made,
      .pending_calls = pending_calls,
      .longest_turn = static_cast<std::uint64_t>(observers.stopwatch.longest_turn().count())};
  for (const ErrorCode code : ErrorCounts::codes) {
    reply.error_codes.push_back(static_cast<std::uint32_t>(code));
  }
  for (const auto& session : group.sessions()) {
    if (!carries_calls(*session)) continue;
    reply.unsent_bytes += session->unsent_bytes();
    if (is_outgoing(*session)) {
      ++reply.outgoing_connections;
      reply.calls_made += session->counters().calls;
    } else {
      ++reply.incoming_connections;
    }
  }
  return reply;
}

template <typename Method, typename Report>
Subscription serve_report(Dispatcher& dispatcher, Report report) {
  return serve<Method>(
      dispatcher.defaults(),
      [report = std::move(report)](const typename Method::Args& args,
                                   Responder<typename Method::Reply> responder) mutable {
        responder.reply(report(args));
      });
}

}  // namespace

std::vector<Subscription> serve_inspection(Dispatcher& dispatcher, const SessionGroup& group,
                                           UniqueFunction<std::size_t()> count_pending_calls) {
  std::vector<Subscription> served;
  served.push_back(serve_report<inspect::DescribeMethod>(
      dispatcher, [&dispatcher](NoArgs) { return describe_methods(dispatcher); }));
  served.push_back(serve_report<inspect::GetMethodPageMethod>(
      dispatcher, [&dispatcher](const auto& args) { return method_page(dispatcher, args.after); }));
  served.push_back(serve_report<inspect::GetConnectionPageMethod>(
      dispatcher, [&group](const auto& args) { return connection_page(group, args.after); }));
  served.push_back(serve_report<inspect::GetTotalsMethod>(
      dispatcher, [&group, count = std::move(count_pending_calls)](NoArgs) mutable {
        return totals(group, count());
      }));
  return served;
}

}  // namespace xipc
