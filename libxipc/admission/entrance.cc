#include "libxipc/admission/entrance.hh"

#include <fmt/format.h>

#include "libxipc/base/peer.hh"
#include "libxipc/base/program_name.hh"
#include "libxipc/transports/socket_table.hh"

namespace xipc {
namespace {

constexpr Duration decision_interval = std::chrono::milliseconds(1);
/// Each holds a descriptor. To refuse the next could be wrong, so it waits to be accepted.
constexpr std::size_t most_undecided = 64;

/// A peer reads the reason only after it has checked whose our socket is, so that must stay open.
constexpr Duration time_to_read_refusal = std::chrono::seconds(2);
constexpr Duration telling_interval = std::chrono::milliseconds(10);
constexpr std::size_t most_being_refused = 32;

}  // namespace

Entrance::Entrance(SessionGroup& group, Admission& admission, Owner owner)
    : group_(group),
      admission_(admission),
      owner_(std::move(owner)),
      decision_timer_(group.loop()),
      telling_timer_(group.loop()),
      hang_up_timer_(group.loop()) {}

void Entrance::add(std::unique_ptr<Listener> listener, std::string_view family) {
  // The caller that takes our last descriptor must still be told apart.
  if (family == "stcp") admission_.socket_table().prepare();
  acceptors_.push_back(std::make_shared<Acceptor>(
      group_.loop(), group_.context(), std::move(listener),
      [this, family](std::unique_ptr<Channel> channel) {
        auto origin = channel->origin(admission_.socket_table());
        decide({std::move(channel), family, std::move(origin), std::chrono::steady_clock::now()});
      }));
  acceptors_.back()->accept_only_if([this] { return undecided_.size() < most_undecided; });
  acceptors_.back()->start();
}

void Entrance::stay_reachable() {
  for (const auto& acceptor : acceptors_) acceptor->stay_reachable();
}

void Entrance::close() {
  acceptors_.clear();
  undecided_.clear();
  decision_timer_.cancel();
  refused_.clear();
  telling_timer_.cancel();
  hang_up_timer_.cancel();
}

Result<bool> Entrance::judge(const Visitor& visitor) {
  if (!visitor.origin) return visitor.origin.error();
  const Origin& origin = *visitor.origin;
  Result<bool> verdict = true;
  if (origin.user) {
    verdict = admission_.admits(origin, visitor.arrival);
  } else if (!origin.remote_host.empty()) {
    verdict = owner_.admits_host(origin.remote_host, visitor.arrival);
  }
  const std::size_t most = group_.context()->limits.max_connections;
  if (!verdict || !*verdict || owner_.count_connections() < most + *unproven_) return verdict;
  return refusal(fmt::format("the limit of {} connections is reached", most));
}

void Entrance::decide(Visitor visitor) {
  const Result<bool> verdict = judge(visitor);
  if (!verdict) {
    // One that has merely left, as a probe of the port does, is not worth a word.
    if (is_refusal(verdict.error())) turn_away(std::move(visitor), verdict.error());
  } else if (*verdict) {
    ++*unproven_;
    visitor.channel->hold_while_unproven(Subscription([count = unproven_] { --*count; }));
    owner_.serve(std::move(visitor.channel), visitor.family);
  } else {
    if (undecided_.empty()) decision_timer_.start(decision_interval, [this] { decide_again(); });
    undecided_.push_back(std::move(visitor));
  }
}

void Entrance::decide_again() {
  for (Visitor& visitor : std::exchange(undecided_, {})) decide(std::move(visitor));
}

void Entrance::turn_away(Visitor visitor, const Error& reason) {
  Channel& channel = *visitor.channel;
  const Peer peer{.address = channel.peer_address(), .credentials = channel.credentials()};
  group_.context()->logger.warn(
      "refused connections",
      fmt::format("refusing {} on {}: {}", with_program(peer), visitor.family, reason.note));

  channel.set_waker([] {});
  if (refused_.size() == most_being_refused) refused_.pop_front();
  refused_.push_back({std::move(visitor.channel), owner_.refusal_message(reason.note)});
  tell_refused();
  hang_up_timer_.start(time_to_read_refusal, [this] { refused_.clear(); });
}

/// A channel may take a few exchanges to be set up.
void Entrance::tell_refused() {
  bool is_done = true;
  for (auto& [channel, message] : refused_) {
    if (message.empty()) continue;
    const auto established = channel->establish();
    if (established && !*established) {
      is_done = false;
      continue;
    }
    // A new connection has room for this.
    if (established) {
      channel->write(bytes_of(message));
      channel->shutdown_write();
    }
    message.clear();
  }
  if (!is_done) telling_timer_.start(telling_interval, [this] { tell_refused(); });
}

Error unpermitted_host(std::string_view host) {
  return refusal(fmt::format("{} is not a permitted host; give it to the finder's -a or -n", host));
}

}  // namespace xipc
