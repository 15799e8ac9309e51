#include "libxipc/serving/reception.hh"

#include <fmt/format.h>

#include <functional>

#include "libxipc/engine/target_session.hh"
#include "libxipc/transports/ip_endpoint.hh"

namespace xipc {
namespace {

/// Tidying up must take little from processes that are starting.
constexpr Duration sweep_pause = std::chrono::milliseconds(100);

}  // namespace

Reception::Reception(SessionGroup& group, Admission& admission, FinderLink& finder,
                     std::shared_ptr<Dispatcher> dispatcher, Duration spin_limit)
    : group_(group),
      dispatcher_(std::move(dispatcher)),
      spin_limit_(spin_limit),
      permitted_hosts_(finder),
      entrance_(group, admission,
                {.admits_host = std::bind_front(&PermittedHosts::admits, &permitted_hosts_),
                 .refusal_message = &TargetSession::refusal_message,
                 .count_connections = [this] { return connections_; },
                 .serve = std::bind_front(&Reception::serve, this)}),
      sweep_timer_(group.loop()) {}

std::vector<Endpoint> Reception::listen(const Families& families, const ListenOptions& where) {
  // Each listener sweeps as much as an ordinary folder holds. The rest of a crowded one waits until
  // we have had time to register.
  if (SocketSweeper::is_crowded(where)) {
    sweep_timer_.start(sweep_pause, [this, where] {
      if (SocketSweeper sweeper(where); sweeper.claim_folder()) keep_sweeping(std::move(sweeper));
    });
  }
  std::vector<Endpoint> endpoints;
  for (const auto& family : families.to_listen_on()) {
    auto listener = family->listen(where);
    if (!listener) {
      const std::string why = fmt::format("family {}: {}", family->name(), listener.error().note);
      if (is_xorp_family(family->name()) || family->name() == "tls")
        throw SetupError(printable(why));
      group_.context()->logger.log(LogLevel::warning, "not listening on " + why);
      continue;
    }
    endpoints.push_back({std::string(family->name()), (*listener)->address()});
    entrance_.add(std::move(*listener), family->name());
    listens_to_other_hosts_ |= family->name() == "stcp" && !IpEndpoint{where.host}.is_loopback();
  }
  return endpoints;
}

void Reception::keep_sweeping(SocketSweeper sweeper) {
  if (!sweeper.step()) {
    // Its claim lasts a little longer, for those that start just after.
    sweep_timer_.start(std::chrono::seconds(1), [sweeper = std::move(sweeper)] {});
    return;
  }
  sweep_timer_.start(sweep_pause, [this, sweeper = std::move(sweeper)]() mutable {
    keep_sweeping(std::move(sweeper));
  });
}

void Reception::note_new_finder() {
  if (listens_to_other_hosts_) permitted_hosts_.renew();
}

void Reception::stop_listening() {
  sweep_timer_.cancel();
  entrance_.close();
}

void Reception::serve(std::unique_ptr<Channel> channel, std::string_view family) {
  const auto session =
      std::make_shared<TargetSession>(group_.context(), std::move(channel), family, dispatcher_);
  ++connections_;
  group_.run(session, spin_limit_, [this] {
    --connections_;
    if (on_closed_) on_closed_();
  });
}

void Reception::finish_connections(UniqueFunction<void()> on_closed) {
  on_closed_ = std::move(on_closed);
  for (const auto& session : group_.sessions()) session->wind_down();
}

}  // namespace xipc
