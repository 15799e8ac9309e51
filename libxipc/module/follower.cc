#include "libxipc/module/follower.hh"

#include <algorithm>

#include "interfaces/common_xif.hh"
#include "interfaces/finder_xif.hh"
#include "interfaces/xipc_directory_xif.hh"

namespace xipc {
namespace {

namespace common = xif::common_v0_1;
namespace finder = xif::finder_v0_2;
namespace directory = xif::xipc_directory_v0_1;
using Clock = std::chrono::steady_clock;

}  // namespace

Follower::Follower(Router& router, std::string_view class_name, const ModuleOptions& options,
                   PeerEvents events, UniqueFunction<void()> on_change)
    : router_(router),
      class_name_(class_name),
      patience_(options.peer_patience),
      rejoin_delay_(options.rejoin_delay),
      events_(std::move(events)),
      on_change_(std::move(on_change)),
      retry_timer_(EventLoop(router.context())) {}

void Follower::start() {
  births_and_deaths_ = router_.watch_class(class_name_, weak_call(*this, &Follower::handle_event));
  finder_states_ = router_.on_finder_state(weak_call(*this, &Follower::handle_finder_state));
}

std::string Follower::obstacle() const {
  return problem_.empty() ? class_name_ : class_name_ + " (" + problem_ + ")";
}

void Follower::handle_event(const TargetEvent& event) {
  if (event.is_birth) instances_.push_back(event.instance_name);
  const bool is_oldest = !instances_.empty() && instances_.front() == event.instance_name;
  if (!event.is_birth) std::erase(instances_, event.instance_name);
  if (!is_oldest) return;
  may_hear_of_our_death_ = false;
  start_over();
}

/// A finder that drops us tells the peer that we died, and a RIB then withdraws our routes.
void Follower::handle_finder_state(FinderState state) {
  if (state != FinderState::ready && has_peer_) may_hear_of_our_death_ = true;
  if (state != FinderState::ready || !has_peer_) start_over();
}

void Follower::start_over() {
  round_.start_another();
  round_start_ = Clock::now();
  retry_timer_.cancel();
  problem_.clear();
  if (!instances_.empty() && router_.finder_state() == FinderState::ready) ask_finder();

  const bool had_peer = std::exchange(has_peer_, false);
  on_change_();
  if (had_peer && events_.lost) events_.lost();
}

template <typename Reply, typename Step>
auto Follower::in_this_round(Step step) {
  return round_.guard([this, step](const Result<Reply>& reply) {
    const auto outlives_step = shared_from_this();
    reply ? step(*reply) : ask_again(reply.error().to_string());
  });
}

/// An open connection may still reach a peer that a new finder cannot resolve yet.
void Follower::ask_finder() {
  auto take_answer = [this](const finder::FinderClientEnabledReply& answer) {
    answer.enabled ? ask_peer() : ask_again("not registered");
  };
  finder::Client(router_, "finder")
      .finder_client_enabled({.instance_name = instances_.front()},
                             in_this_round<finder::FinderClientEnabledReply>(take_answer));
}

void Follower::ask_peer() {
  auto take_answer = [this](const common::GetStatusReply& answer) {
    handle_status(static_cast<ProcessStatus>(std::min<std::uint32_t>(answer.status, UINT8_MAX)));
  };
  common::Client(router_, instances_.front())
      .get_status(in_this_round<common::GetStatusReply>(take_answer));
}

/// Until it is ready, a RIB has not learnt the interfaces, and refuses every next hop. But one that
/// started before its FEA works without ever saying so.
void Follower::handle_status(ProcessStatus status) {
  const bool is_on_its_way =
      status == ProcessStatus::starting || status == ProcessStatus::not_ready;
  const bool is_overdue = is_on_its_way && has_expired(Clock::now() - round_start_, patience_);
  if (status != ProcessStatus::ready && !is_overdue) {
    return ask_again(std::string(describe(status)));
  }
  if (std::exchange(may_hear_of_our_death_, false)) return ask_again("catching up", rejoin_delay_);
  ask_whether_behind();
}

/// The news of our death, or of our forerunner's, would undo whatever we sent before it arrives.
/// XORP's finder cannot say whether it has.
void Follower::ask_whether_behind() {
  auto take_answer = round_.guard([this](const Result<directory::IsBehindReply>& answer) {
    const auto outlives_callbacks = shared_from_this();
    const bool may_go_on =
        answer ? !answer->behind : answer.error().code == ErrorCode::no_such_method;
    may_go_on ? announce_peer() : ask_again("catching up");
  });
  directory::Client(router_, "finder").is_behind({instances_.front()}, take_answer);
}

void Follower::announce_peer() {
  has_peer_ = true;
  problem_.clear();
  on_change_();
  if (events_.ready) events_.ready(instances_.front());
}

void Follower::ask_again(std::string problem) {
  using std::chrono::milliseconds;
  const Duration waited = Clock::now() - round_start_;
  ask_again(std::move(problem),
            std::clamp<Duration>(waited / 4, milliseconds(10), milliseconds(1000)));
}

void Follower::ask_again(std::string problem, Duration delay) {
  retry_timer_.start(delay, [this] { ask_finder(); });
  problem_ = std::move(problem);
  on_change_();
}

}  // namespace xipc
