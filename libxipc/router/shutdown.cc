#include "libxipc/router/shutdown.hh"

namespace xipc {

Shutdown::Shutdown(Launcher& launcher, Destinations& destinations, Reception& reception,
                   Events events)
    : launcher_(launcher),
      destinations_(destinations),
      reception_(reception),
      events_(std::move(events)),
      deadline_(launcher.loop()) {}

void Shutdown::begin(Duration timeout) {
  if (stage_ != Stage::running) return;
  stage_ = Stage::finishing_calls;
  if (timeout != Duration::zero()) {
    deadline_.start(timeout, [this] {
      events_.ended(Error{ErrorCode::timed_out, "calls were still pending"});
    });
  }
  advance_soon();
}

void Shutdown::stop() {
  stage_ = Stage::over;
  deadline_.cancel();
}

void Shutdown::advance_soon() {
  launcher_.post([this] { advance(); });
}

void Shutdown::advance() {
  if (is_over()) return;
  launcher_.catch_up();
  if (destinations_.pending_calls() != 0) {
    destinations_.on_next_progress([this] { advance(); });
    return;
  }
  if (std::exchange(stage_, Stage::finishing_replies) == Stage::finishing_calls) {
    events_.calls_finished();
    reception_.stop_listening();
    reception_.finish_connections([this] {
      if (!reception_.has_connections()) advance_soon();
    });
  }
  if (!reception_.has_connections()) events_.ended({});
}

}  // namespace xipc
