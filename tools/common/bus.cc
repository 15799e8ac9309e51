#include "tools/common/bus.hh"

#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/signal_set.hpp>
#include <csignal>

namespace xipc::tools {

struct Bus::Loop {
  boost::asio::io_context context{1};
  boost::asio::executor_work_guard<boost::asio::io_context::executor_type> work{
      context.get_executor()};
  std::optional<boost::asio::signal_set> signals;
  bool is_interrupted = false;
};

Bus::Bus(std::string_view class_name, RouterOptions options) : loop_(std::make_unique<Loop>()) {
  router_.emplace(loop_->context, class_name, std::move(options));
}

Bus::~Bus() = default;

Result<void> Bus::connect() {
  const auto ready = std::make_shared<std::optional<Result<void>>>();
  router().wait_until_ready([ready](const Result<void>& result) { *ready = result; });
  run_until([&] { return ready->has_value() || is_interrupted(); });
  return ready->value_or(Error{ErrorCode::aborted, "interrupted"});
}

Result<Args> Bus::call(const Xrl& xrl, Duration timeout) {
  const auto reply = std::make_shared<std::optional<Result<Args>>>();
  router().call(xrl, [reply](Result<Args> result) { *reply = std::move(result); }, {timeout});
  run_until([&] { return reply->has_value() || is_interrupted(); });
  return std::move(*reply).value_or(Error{ErrorCode::aborted, "interrupted"});
}

bool Bus::run_until(const std::function<bool()>& is_done, Duration timeout) {
  if (is_done()) return true;
  const auto deadline = Clock::now() + timeout;
  do {
    if (timeout == Duration::zero()) {
      loop_->context.run_one();
    } else if (loop_->context.run_one_until(deadline) == 0) {
      return false;
    }
  } while (!is_done());
  return true;
}

void Bus::poll() { loop_->context.poll(); }

void Bus::pause(Duration time) {
  if (time > Duration::zero()) run_until([this] { return is_interrupted(); }, time);
}

void Bus::catch_signals() {
  loop_->signals.emplace(loop_->context, SIGINT, SIGTERM, SIGHUP)
      .async_wait([loop = loop_.get()](const boost::system::error_code& error, int /*signal*/) {
        if (!error) loop->is_interrupted = true;
      });
}

bool Bus::is_interrupted() const { return loop_->is_interrupted; }

}  // namespace xipc::tools
