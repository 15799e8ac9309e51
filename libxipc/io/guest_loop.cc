#include "libxipc/io/guest_loop.hh"

#include <sys/eventfd.h>

#include <atomic>
#include <boost/asio/bind_allocator.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <stdexcept>

#include "libxipc/base/error.hh"
#include "libxipc/io/alarm_queue.hh"
#include "libxipc/io/handler_memory.hh"
#include "libxipc/io/standard_descriptors.hh"
#include "libxipc/io/watch_set.hh"

namespace xipc {
namespace {

namespace asio = boost::asio;
using Clock = std::chrono::steady_clock;

/// A step starts no more alarms or posted handlers after this long.
constexpr auto step_time = std::chrono::microseconds(500);

}  // namespace

class GuestLoop::Core final : public Reactor {
 public:
  explicit Core(asio::io_context& context)
      : context_(context), bell_(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) {
    if (!bell_) throw SetupError(system_failure("cannot make an event loop", errno).note);
    bell_watch_ = watches_.make_watch(bell_.get(), [this] { answer_bell(); });
    bell_watch_->arm(false);
  }

  std::unique_ptr<Watch> make_watch(int descriptor, UniqueFunction<void()> on_ready) override {
    return watches_.make_watch(descriptor, std::move(on_ready));
  }

  std::unique_ptr<Alarm> make_alarm() override { return alarms_.make_alarm(); }

  void note_post() override {
    if (!is_stepping() && !bell_rung_.exchange(true)) ::eventfd_write(bell_.get(), 1);
  }

  [[nodiscard]] int descriptor() const { return watches_.descriptor(); }

  std::optional<Time> next_deadline() {
    if (handlers_left_ || !poller().empty()) return Time();
    const auto alarm = alarms_.next_due();
    const auto opening = write_gate().next_opening();
    return alarm && opening ? std::min(alarm, opening) : (alarm ? alarm : opening);
  }

  void let_writes_out() { lets_writes_out_ = true; }

  void step() {
    if (is_stepping()) throw std::logic_error("GuestLoop::step() was called inside a step");
    // The pass is a handler so that callbacks run inside the io_context, as Asio expects.
    if (!std::exchange(pass_posted_, true)) {
      asio::post(context_, asio::bind_allocator(memory_.allocator(), [this] { pass(); }));
    }
    context_.restart();
    handlers_left_ = true;
    step_start_ = Clock::now();
    // Asio stops the context when the last handler has run.
    while (context_.poll_one() != 0 && !context_.stopped()) {
      if (!has_time()) return;
    }
    handlers_left_ = false;
  }

 private:
  [[nodiscard]] bool is_stepping() const {
    return context_.get_executor().running_in_this_thread();
  }
  [[nodiscard]] bool has_time() const { return Clock::now() - step_start_ < step_time; }

  void pass() {
    pass_posted_ = false;
    watches_.dispatch();
    while (alarms_.fire_one(step_start_) && has_time()) {
    }
    write_gate().open_if_due(step_start_);
    const Subscription afterwards([this] { write_gate().shut_if_holding(); });
    poller().run_slice();
    if (std::exchange(lets_writes_out_, false) && write_gate().is_shut()) {
      write_gate().open_now(step_start_);
      poller().let_all_write(step_start_);
    }
  }

  void answer_bell() {
    eventfd_t rings = 0;
    ::eventfd_read(bell_.get(), &rings);
    bell_rung_ = false;
    bell_watch_->arm(false);
  }

  asio::io_context& context_;
  WatchSet watches_;
  AlarmQueue alarms_;
  HandlerMemory memory_;

  /// Ends the host's wait when a task is posted from outside a step, perhaps by another thread.
  Descriptor bell_;
  std::unique_ptr<Watch> bell_watch_;
  std::atomic<bool> bell_rung_ = false;

  Time step_start_;
  bool pass_posted_ = false;
  bool lets_writes_out_ = false;
  bool handlers_left_ = false;
};

GuestLoop::GuestLoop() : context_(std::make_unique<asio::io_context>(1)) {
  reserve_standard_descriptors();
  auto core = std::make_unique<Core>(*context_);
  core_ = core.get();
  const EventLoop installs_the_core(*context_, std::move(core));
}

GuestLoop::~GuestLoop() = default;

asio::io_context& GuestLoop::context() const { return *context_; }

int GuestLoop::descriptor() const { return core_->descriptor(); }

std::optional<GuestLoop::Time> GuestLoop::next_deadline() const { return core_->next_deadline(); }

void GuestLoop::step() { core_->step(); }

void GuestLoop::serve_one_connection_per_step() { core_->poller().serve_one_at_a_time(); }

void GuestLoop::hold_writes(Duration interval) { core_->write_gate().hold(interval); }

void GuestLoop::let_writes_out() { core_->let_writes_out(); }

void GuestLoop::release_writes() { core_->write_gate().release(); }

bool GuestLoop::has_held_writes() const { return core_->write_gate().next_opening().has_value(); }

}  // namespace xipc
