#include "libxipc/io/acceptor.hh"

namespace xipc {
namespace {

/// Then the open connections get a turn.
constexpr int most_at_once = 64;
constexpr auto longest_at_once = std::chrono::milliseconds(1);

constexpr auto pause_while_full = std::chrono::milliseconds(1);
constexpr auto pause_after_failure = std::chrono::milliseconds(50);

}  // namespace

Acceptor::Acceptor(EventLoop loop, std::shared_ptr<SessionContext> context,
                   std::unique_ptr<Listener> listener, OnChannel on_channel)
    : loop_(loop),
      context_(std::move(context)),
      listener_(std::move(listener)),
      on_channel_(std::move(on_channel)),
      pause_(loop) {}

void Acceptor::start() {
  const auto accept = weak_call(*this, &Acceptor::accept_some);
  listener_->set_waker([loop = loop_, accept] { loop.post(accept); });
  if (listener_->descriptor() >= 0) watch_.emplace(loop_, listener_->descriptor(), accept);
  loop_.post(accept);
}

void Acceptor::stay_reachable() {
  if (!listener_->has_lost_address()) return;
  // Callers that came before the loss would be hung up on.
  accept_some();
  watch_.reset();
  fork_guard_.reset();
  const Result<void> regained = listener_->regain_address();
  start();
  const std::string loss = "the socket at " + listener_->address() + " was deleted";
  if (regained) {
    context_->logger.log(LogLevel::warning, loss + ", and has been made again");
  } else {
    context_->logger.warn("deleted sockets", loss + "; " + regained.error().note);
  }
}

void Acceptor::accept_some() {
  if (!fork_guard_) fork_guard_.emplace(listener_->descriptor());
  const auto end = std::chrono::steady_clock::now() + longest_at_once;
  for (int accepted = 0; accepted < most_at_once; ++accepted) {
    if (may_accept_ && !may_accept_()) {
      pause_.start(pause_while_full, weak_call(*this, &Acceptor::accept_some));
      return;
    }
    auto channel = listener_->accept();
    if (!channel) {
      context_->logger.warn("failures to accept", channel.error().note + "; pausing");
      pause_.start(pause_after_failure, weak_call(*this, &Acceptor::accept_some));
      return;
    }
    if (!*channel) {
      if (watch_) watch_->arm(false);
      return;
    }
    on_channel_(std::move(*channel));
    if (std::chrono::steady_clock::now() >= end) break;
  }
  loop_.post(weak_call(*this, &Acceptor::accept_some));
}

}  // namespace xipc
