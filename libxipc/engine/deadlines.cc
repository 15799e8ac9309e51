#include "libxipc/engine/deadlines.hh"

#include <fmt/format.h>

#include <algorithm>
#include <span>

namespace xipc {

bool Deadlines::is_later(const Run& one, const Run& other) {
  if (one.due != other.due) return one.due > other.due;
  return static_cast<std::int32_t>(one.first - other.first) > 0;
}

void Deadlines::start(Time now, const PendingCalls& pending) {
  while (has_unstarted()) {
    Run& run = runs_[started_++];
    run.due = now + std::clamp<Duration>(run.timeout, {}, Time::max() - now);
    std::ranges::push_heap(std::span(runs_).first(started_), is_later);
  }
  constexpr std::size_t few = 1024;
  if (calls_ > few + (2 * pending.wanted().calls)) sweep(pending);
}

std::optional<Deadlines::Expiry> Deadlines::take_due(Time now) {
  if (next() > now) return std::nullopt;
  Run& run = runs_.front();
  const Expiry expiry{run.first++, run.timeout};
  --calls_;
  if (run.first == run.end) {
    std::ranges::pop_heap(runs_, is_later);
    runs_.pop_back();
    --started_;
  }
  return expiry;
}

void Deadlines::sweep(const PendingCalls& pending) {
  const std::size_t old_runs = runs_.size();
  for (std::size_t index = 0; index < old_runs; ++index) {
    const Run run = runs_[index];
    for (std::uint32_t seqno = run.first; seqno != run.end; ++seqno) {
      if (pending.is_wanted(seqno)) runs_.push_back({run.due, run.timeout, seqno, seqno + 1});
    }
  }
  runs_.erase(runs_.begin(), runs_.begin() + static_cast<std::ptrdiff_t>(old_runs));
  std::ranges::make_heap(runs_, is_later);
  calls_ = started_ = runs_.size();
  if (runs_.empty()) runs_ = std::vector<Run>();
}

Error gave_up_after(Duration timeout) {
  const std::chrono::duration<double, std::milli> waited = timeout;
  return {ErrorCode::timed_out, fmt::format("gave up after {:g} ms", waited.count())};
}

}  // namespace xipc
