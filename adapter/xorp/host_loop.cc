// Gives libxipc its turn where XORP's event loop would wait.

#include "adapter/xorp/host_loop.hh"

#include "adapter/xorp/original.hh"
#include "libxipc/io/fork_guard.hh"

namespace xipc::adapter {
namespace {

using std::chrono::microseconds;

/// The callback only makes XORP select on the descriptor. The turn is taken before it could run.
void ignore_event(XorpFd /*descriptor*/, IoEventType /*type*/) {}

LoopShare::Timeout timeout_of(const TimeVal& time) {
  if (time == TimeVal::MAXIMUM()) return std::nullopt;
  return std::max<Duration>(std::chrono::seconds(time.sec()) + microseconds(time.usec()), {});
}

timeval timeval_of(Duration time) {
  const auto count = std::chrono::ceil<microseconds>(time).count();
  return {static_cast<time_t>(count / 1'000'000), static_cast<suseconds_t>(count % 1'000'000)};
}

}  // namespace

std::shared_ptr<HostLoop> HostLoop::of(::EventLoop& loop) {
  return current_ != nullptr ? current_->shared_from_this() : std::make_shared<HostLoop>(loop);
}

HostLoop::HostLoop(::EventLoop& loop) : loop_(loop) {
  if (guest().descriptor() >= FD_SETSIZE ||
      !loop.add_ioevent_cb(guest().descriptor(), IOT_READ, callback(ignore_event))) {
    throw SetupError("XORP's event loop cannot take another descriptor");
  }
  // XORP's programs go into the background by a fork, the manager even after it has booted.
  expect_takeover_by_child(true);
  current_ = this;
}

HostLoop::~HostLoop() {
  current_ = nullptr;
  loop_.remove_ioevent_cb(guest().descriptor(), IOT_READ);
}

}  // namespace xipc::adapter

/// XORP selects once, and then dispatches the descriptors that were ready, one in each round.
int SelectorList::wait_and_dispatch(TimeVal& timeout) {
  using namespace xipc::adapter;
  static auto* const dispatch_one =
      original<int(SelectorList*, TimeVal&)>("_ZN12SelectorList17wait_and_dispatchER7TimeVal");
  if (HostLoop::current() == nullptr || HostLoop::current()->is_stepping()) {
    return dispatch_one(this, timeout);
  }

  // A callback may destroy the last router.
  const auto host = HostLoop::current()->shared_from_this();
  const LoopShare::Timeout own_timeout = timeout_of(timeout);
  if (_testfds_n <= 0) {
    _maxpri_fd = _maxpri_sel = -1;
    FD_ZERO(&_testfds[SEL_WR_IDX]);
    FD_ZERO(&_testfds[SEL_EX_IDX]);
    _testfds_n = host->busy_descriptors().look(_fds[SEL_RD_IDX], _testfds[SEL_RD_IDX]);
  }
  if (_testfds_n <= 0) {
    const LoopShare::Timeout limit = host->timeout(own_timeout);
    timeval wait = timeval_of(limit.value_or(xipc::Duration::zero()));
    do_select(limit ? &wait : nullptr, false);
    // XORP does this only if a second of the timeout is left, and we may have shortened that.
    if (limit != xipc::Duration::zero()) _clock->advance_time();
    host->busy_descriptors().note_select(_testfds[SEL_RD_IDX], _testfds_n > 0 ? _maxfd : -1);
  }

  const int ours = host->guest().descriptor();
  const bool is_readable = _testfds_n > 0 && FD_ISSET(ours, &_testfds[SEL_RD_IDX]);
  if (is_readable) {
    FD_CLR(ours, &_testfds[SEL_RD_IDX]);
    --_testfds_n;
  }
  const LoopShare::Round round{.is_readable = is_readable,
                               .host_has_event = _testfds_n > 0,
                               .host_has_task = own_timeout == xipc::Duration::zero()};
  if (host->take_turn(round)) return 1;
  return round.host_has_event ? dispatch_one(this, timeout) : 0;
}
