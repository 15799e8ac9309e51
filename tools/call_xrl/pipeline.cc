#include "tools/call_xrl/pipeline.hh"

#include "tools/common/durations.hh"

namespace xipc::tools {
namespace {

constexpr Duration retry_period = std::chrono::seconds(1);
/// Below the library's limit, past which it would refuse a call with 212.
constexpr std::size_t most_bytes_in_flight = std::size_t{1} << 20;
constexpr std::size_t most_remembered_methods = 4096;

std::size_t size_of(const Call& call) { return call.xrl.args.view().bytes().size(); }

}  // namespace

bool Pipeline::send(Call&& call) {
  while (slots_.size() >= pacing_.window || bytes_in_flight_ >= most_bytes_in_flight) {
    finish_oldest();
  }
  if (has_error_) drain();
  if (has_failed_) return false;

  // Nothing follows a method's first call until that has succeeded, so that a wrong name stops a
  // file at that line, and calls stay in order while their target is waited for.
  const bool must_wait = pacing_.window == 1 || is_first_use(call.xrl);
  bytes_in_flight_ += size_of(call);
  slots_.push_back({std::move(call)});
  start(slots_.size() - 1);
  if (must_wait) drain();
  return true;
}

bool Pipeline::drain() {
  while (!slots_.empty()) finish_oldest();
  has_error_ = false;
  return !has_failed_;
}

void Pipeline::start(std::size_t index) {
  Slot& slot = slots_[index];
  slot.result.reset();
  bus_.router().call(slot.call.xrl, [this, number = finished_ + index,
                                     attempt = ++slot.attempt](Result<Args> result) {
    if (number < finished_) return;
    Slot& answered = slots_[number - finished_];
    if (answered.attempt != attempt || answered.result) return;
    ++replies_;
    has_error_ |= !result;
    answered.result = std::move(result);
  });
}

void Pipeline::finish_oldest() {
  const Slot& oldest = slots_.front();
  await(oldest);
  while (deserves_retry(oldest)) {
    retry();
    await(oldest);
  }
  const Result<Args>& result = oldest.result.value();
  has_failed_ |= !result && !pacing_.keeps_going;
  reporter_(oldest.call, result);
  bytes_in_flight_ -= size_of(oldest.call);
  slots_.pop_front();
  ++finished_;
}

/// The wait starts again with each reply to any call, so a wide window does not use it up, whatever
/// the order of the replies. That ends, since no call is sent meanwhile.
void Pipeline::await(const Slot& slot) {
  while (!slot.result) {
    if (!bus_.run_until([this, before = replies_] { return replies_ != before; }, pacing_.wait)) {
      give_up();
    }
  }
}

void Pipeline::give_up() {
  has_error_ = true;
  for (Slot& waiting : slots_) {
    if (waiting.result) continue;
    waiting.result = Error{ErrorCode::timed_out, "no reply in " + duration_text(pacing_.wait)};
  }
}

bool Pipeline::deserves_retry(const Slot& slot) const {
  if (has_failed_ || !slot.result || slot.result->ok() || slot.attempt > pacing_.retries) {
    return false;
  }
  const ErrorCode code = slot.result->error().code;
  return code == ErrorCode::resolve_failed || code == ErrorCode::timed_out;
}

/// Sends again, in their order, all the calls in the window that deserve it.
void Pipeline::retry() {
  const bool has_waited = slots_.front().result.value().error().code == ErrorCode::timed_out;
  for (const Slot& slot : slots_) await(slot);
  bus_.pause(has_waited ? retry_period - pacing_.wait : retry_period);
  for (std::size_t index = 0; index < slots_.size(); ++index) {
    if (deserves_retry(slots_[index])) start(index);
  }
}

bool Pipeline::is_first_use(const Xrl& xrl) {
  if (used_methods_.contains(std::tie(xrl.target, xrl.method))) return false;
  if (used_methods_.size() >= most_remembered_methods) used_methods_.clear();
  used_methods_.emplace(xrl.target, xrl.method);
  return true;
}

}  // namespace xipc::tools
