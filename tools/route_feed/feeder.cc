#include "feeder.hh"

#include <fmt/format.h>

#include <algorithm>
#include <boost/asio/bind_cancellation_slot.hpp>

namespace route_feed {
namespace {

using asio::use_awaitable;
using xipc::ProcessStatus;
using namespace std::chrono_literals;

constexpr std::string_view get_status = "common/0.1/get_status";

}  // namespace

Feeder::Feeder(xipc::Router& router, const Options& options, std::span<const Route> routes,
               Report& report)
    : router_(router),
      options_(options),
      routes_(routes),
      report_(report),
      news_(router.context()),
      rib_watch_(router.watch_class(options.rib, [this](const auto& event) { take_event(event); })),
      finder_watch_(router.on_finder_state([this](auto state) { take_finder_state(state); })),
      shutdown_requests_(router.on_shutdown([this] { stop(); })) {
  router.set_status(ProcessStatus::starting);
}

void Feeder::start(std::function<void(int)> done) {
  auto finish = [done = std::move(done)](const std::exception_ptr& thrown, int status) {
    if (thrown) std::rethrow_exception(thrown);
    done(status);
  };
  asio::co_spawn(router_.context(), run(),
                 asio::bind_cancellation_slot(stop_signal_.slot(), std::move(finish)));
}

/// Whatever run() is waiting for ends as aborted, and it unwinds to its last steps.
void Feeder::stop() {
  if (!std::exchange(is_leaving_, true)) stop_signal_.emit(asio::cancellation_type::terminal);
}

asio::awaitable<int> Feeder::run() {
  int status = 0;
  try {
    co_await register_with_finder();
    co_await serve_ribs();
  } catch (const std::exception& error) {
    if (!std::exchange(is_leaving_, true)) {
      report_.note(error.what());
      status = 1;
    }
  }
  co_await asio::this_coro::reset_cancellation_state();
  router_.set_status(ProcessStatus::shutting_down, "Withdrawing the routes");
  co_await withdraw();
  std::ignore = co_await router_.shutdown(use_awaitable, 1s);
  co_return status;
}

asio::awaitable<void> Feeder::register_with_finder() {
  auto ready = co_await router_.wait_until_ready(use_awaitable, {.timeout = 1s});
  if (!ready && ready.error().code == xipc::ErrorCode::timed_out) {
    report_.note("waiting for the finder");
    ready = co_await router_.wait_until_ready(use_awaitable);
  }
  if (router_.finder_state() == xipc::FinderState::refused) {
    throw std::runtime_error(fmt::format(
        "cannot register as {}; if one is running, give another --protocol", options_.protocol));
  }
  ready.value();
}

/// Only the registered feeder may touch the table. After a long stop, the router does not yet know
/// whether it has been dropped and replaced, and a call to the finder makes it find out.
asio::awaitable<void> Feeder::confirm_registration() {
  xipc::Client finder(router_, "finder");
  while (true) {
    const auto reply = co_await finder.call(get_status, xipc::ArgsView(), use_awaitable);
    if (reply && router_.finder_state() == xipc::FinderState::ready) co_return;
    co_await news_.wait(1s);
  }
}

asio::awaitable<void> Feeder::serve_ribs() {
  while (true) {
    router_.set_status(ProcessStatus::not_ready, "Waiting for the RIB");
    co_await wait_for_rib();
    // Naming the instance keeps a restart from splitting the routes between two RIBs.
    if (!table_ || table_->rib_instance() != ribs_.front()) {
      table_.emplace(router_, ribs_.front(), options_, routes_, report_);
      rechecks_ = {};
    }

    const bool is_fed = co_await try_to_feed();
    if (is_fed) {
      co_await hold_routes();
    } else {
      co_await news_.wait(200ms);
    }
  }
}

asio::awaitable<void> Feeder::wait_for_rib() {
  if (ribs_.empty()) co_await news_.wait(1s);
  while (ribs_.empty()) {
    report_.note("waiting for the target " + options_.rib);
    co_await news_.wait();
  }
}

/// Until it is ready, a RIB has not learnt the interfaces, and would refuse every next hop. The
/// wait has a limit, because one that started before its FEA works, but never says that it is
/// ready.
asio::awaitable<void> Feeder::wait_for_rib_status() {
  xipc::Client rib(router_, table_->rib_instance());
  const auto deadline = std::chrono::steady_clock::now() + 5s;
  while (std::chrono::steady_clock::now() < deadline) {
    const auto reply = co_await rib.call(get_status, xipc::ArgsView(), use_awaitable);
    const auto status = reply->get<std::uint32_t>("status");
    if (status.value() == static_cast<std::uint32_t>(ProcessStatus::ready)) co_return;
    report_.note("waiting for the RIB to be ready");
    co_await news_.wait(100ms);
  }
  report_.note("the RIB is still not ready; feeding it all the same");
}

/// False if it is worth trying again.
asio::awaitable<bool> Feeder::try_to_feed() try {
  co_await wait_for_rib_status();
  co_await confirm_registration();
  router_.set_status(ProcessStatus::not_ready, "Adding the routes");
  const std::uint32_t distance = co_await table_->open();
  const auto start = std::chrono::steady_clock::now();
  const std::size_t added = co_await table_->fill();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

  router_.set_status(ProcessStatus::ready, fmt::format("Holding {} routes", added));
  report_.result(fmt::format(
      "Added {} routes in {:.3f} s ({:.0f} routes/s); {} refused; distance {}", added, time.count(),
      static_cast<double>(added) / time.count(), routes_.size() - added, distance));
  co_return true;
} catch (const xipc::Failure& failure) {
  if (!is_passing(failure.error())) throw;
  report_.note(fmt::format("{}; trying again", failure.what()));
  co_return false;
}

/// Returns when the routes need feeding again.
asio::awaitable<void> Feeder::hold_routes() {
  while (is_rib_alive()) {
    const auto next_check = rechecks_.next_check();
    if (!next_check) {
      co_await news_.wait();
    } else if (const auto time_left = *next_check - RecheckSchedule::Clock::now(); time_left > 0s) {
      co_await news_.wait(time_left);
    } else if (const bool are_held = co_await check_routes(); !are_held) {
      report_.note(
          "the RIB took this process for dead, and dropped its routes; feeding them again");
      co_return;
    }
  }
  report_.note("the RIB has gone; the routes will be fed again when it is back");
}

/// False if the RIB has dropped them.
asio::awaitable<bool> Feeder::check_routes() try {
  co_await confirm_registration();
  const bool is_intact = co_await table_->is_intact();
  if (is_intact) {
    rechecks_.note_routes_present();
  } else {
    rechecks_.note_routes_lost();
  }
  co_return is_intact;
} catch (const xipc::Failure& failure) {
  if (!is_passing(failure.error())) throw;
  rechecks_.note_no_answer();
  co_return true;
}

asio::awaitable<void> Feeder::withdraw() try {
  if (!is_rib_alive() || !table_->is_open()) co_return;
  co_await table_->close();
  report_.result("Withdrew the routes");
} catch (const xipc::Failure& failure) {
  // The RIB does it by itself when it hears of this process's death.
  report_.note(fmt::format("could not withdraw the routes: {}", failure.what()));
}

void Feeder::take_event(const xipc::TargetEvent& event) {
  if (event.is_birth) {
    ribs_.push_back(event.instance_name);
  } else {
    std::erase(ribs_, event.instance_name);
  }
  news_.notify();
}

void Feeder::take_finder_state(xipc::FinderState state) {
  if (state == xipc::FinderState::lost) rechecks_.note_finder_lost();
  if (state == xipc::FinderState::refused && table_) {
    report_.note(fmt::format("cannot register again as {}; waiting for the name to be free",
                             options_.protocol));
  }
  news_.notify();
}

bool Feeder::is_rib_alive() const {
  return table_ && std::ranges::find(ribs_, table_->rib_instance()) != ribs_.end();
}

}  // namespace route_feed
