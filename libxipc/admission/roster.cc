#include "libxipc/admission/roster.hh"

#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <system_error>
#include <thread>

#include "libxipc/base/subscription.hh"

namespace xipc {
namespace {

using Clock = std::chrono::steady_clock;

/// The thread inherits a full mask, so that it takes none of the program's signals.
template <typename Task>
void run_detached(Task task) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  const Subscription afterwards([&before] { ::pthread_sigmask(SIG_SETMASK, &before, nullptr); });
  std::thread(std::move(task)).detach();
}

bool includes(const Accounts& accounts, const Origin& origin) {
  return std::ranges::binary_search(accounts.users, origin.user.value()) ||
         std::ranges::find_first_of(origin.groups, accounts.groups) != origin.groups.end();
}

}  // namespace

Result<std::optional<bool>> Roster::has(const Origin& origin, Freshness::Time arrival) {
  if (reading_.valid()) take_reading();
  if (freshness_.is_due(arrival)) start_reading();
  if (freshness_.is_worth_waiting(Clock::now())) return {std::nullopt};
  if (includes(latest_.accounts, origin) || includes(last_whole_, origin)) return {true};
  if (latest_.gap) return *latest_.gap;
  return {false};
}

void Roster::start_reading() {
  std::packaged_task<Reading()> read([groups = more_groups_] {
    auto members = look_up_members(groups);
    return Reading{std::move(members), Clock::now()};
  });
  auto reading = read.get_future();
  try {
    run_detached(std::move(read));
  } catch (const std::system_error& error) {
    latest_.gap = system_failure("cannot start a thread", error.code().value());
    return;
  }
  reading_ = std::move(reading);
  reading_process_ = ::getpid();
  freshness_.note_question(Clock::now());
}

void Roster::take_reading() {
  if (reading_.wait_for(Clock::duration::zero()) == std::future_status::ready) {
    Reading reading = reading_.get();
    latest_ = std::move(reading.members);
    if (!latest_.gap) last_whole_ = latest_.accounts;
    freshness_.note_answer(reading.end);
  } else if (reading_process_ != ::getpid()) {
    // The thread did not come along through a fork.
    reading_ = {};
    freshness_ = {};
  }
}

}  // namespace xipc
