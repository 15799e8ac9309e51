#include "libxipc/io/session_group.hh"

#include "libxipc/io/pump.hh"

namespace xipc {

SessionGroup::SessionGroup(EventLoop loop, const Limits& limits, std::string log_name,
                           LogSink log_sink)
    : loop_(loop),
      context_(std::make_shared<SessionContext>(
          limits, Logger(std::move(log_name), std::move(log_sink)),
          [loop](std::exception_ptr exception) { loop.rethrow_later(std::move(exception)); })),
      ticker_(loop, limits.tick_period(), [this] { shared_from_this()->tick(); }) {
  context_->near_deadlines = loop.reactor().near_deadlines();
  context_->tasks.set_driver([loop, weak = std::weak_ptr(context_)] {
    loop.post([weak] {
      if (const auto context = weak.lock()) context->tasks.run(TurnBudget(Ticker::Clock::now()));
    });
  });
}

void SessionGroup::start(UniqueFunction<void(Duration)> on_tick,
                         UniqueFunction<bool()> is_at_rest) {
  on_tick_ = std::move(on_tick);
  is_at_rest_ = std::move(is_at_rest);
  ticker_.next();
}

void SessionGroup::stop() {
  stopped_ = true;
  ticker_.stop();
  for (const auto& pump : std::exchange(pumps_, {})) pump->stop();
}

void SessionGroup::run(std::shared_ptr<Session> session, Duration spin_limit,
                       UniqueFunction<void()> finished) {
  if (stopped_) {
    session->abandon();
    return;
  }
  const auto position = pumps_.emplace(pumps_.end());
  *position = std::make_shared<Pump>(loop_, ticker_, std::move(session), spin_limit,
                                     [this, position, finished = std::move(finished)]() mutable {
                                       pumps_.erase(position);
                                       if (finished) finished();
                                     });
  (*position)->start();
}

std::vector<std::shared_ptr<Session>> SessionGroup::sessions() const {
  std::vector<std::shared_ptr<Session>> all;
  all.reserve(pumps_.size());
  for (const auto& pump : pumps_) all.push_back(pump->session());
  return all;
}

void SessionGroup::tick() {
  const Subscription afterwards([this] {
    if (!stopped_) ticker_.next(rest_time());
  });
  context_->logger.tick(ticker_.elapsed_for({}));
  context_->observers.trim();
  ticking_.assign(pumps_.begin(), pumps_.end());
  for (const auto& pump : ticking_) pump->tick();
  ticking_.clear();
  context_->budget.tick();
  context_->burst_memory.tick();
  if (!stopped_ && on_tick_) on_tick_(context_->limits.tick_period());
}

Duration SessionGroup::rest_time() {
  if (!is_at_rest_ || !is_at_rest_()) return {};
  Duration rest = Duration::max();
  for (const auto& pump : pumps_) rest = std::min(rest, pump->session()->rest_time());
  return rest;
}

}  // namespace xipc
