#include "libxipc/rib/route_table_core.hh"

#include <fmt/format.h>

#include <algorithm>

#include "interfaces/common_xif.hh"

namespace xipc {
namespace {

namespace rib = xif::rib_v0_1;
using namespace std::chrono_literals;

constexpr Duration first_retry_delay = 100ms;
constexpr Duration longest_retry_delay = 3s;

constexpr Duration first_check_delay = 250ms;
constexpr Duration longest_check_delay = 3min;

/// XORP's RIB gives a call 10 s at least, so no stall that matters is missed.
constexpr Duration stall_period = 3s;

/// The two families take turns of this many calls.
constexpr std::size_t calls_per_turn = 512;

Error no_rib() { return {ErrorCode::resolve_failed, "waiting for the RIB"}; }

void add_distances(Distances& known, const rib::GetProtocolAdminDistancesReply& reply) {
  const auto& [protocols, distances] = reply;
  for (std::size_t i = 0; i < std::min(protocols.size(), distances.size()); ++i) {
    known.emplace(protocols[i], distances[i]);
  }
}

}  // namespace

RouteTable::Core::Core(Module& module, RouteTableOptions options)
    : router_(module.router()),
      loop_(router_.context()),
      options_(std::move(options)),
      ipv4_(router_, options_.protocol, family_events()),
      ipv6_(router_, options_.protocol, family_events()),
      table_(no_rib()),
      retry_timer_(loop_),
      check_timer_(loop_),
      stall_timer_(loop_),
      following_(module.follow(options_.rib,
                               {.ready = [this](const auto& instance) { take_rib(instance); },
                                .lost = [this] { pause(); }})),
      stopping_(module.on_stop([this] { withdraw(); })) {}

FamilyTableEvents RouteTable::Core::family_events() {
  return {.changed = [this] { note_change(); },
          .broken = [this](const Error& reason) { fail(reason); }};
}

Result<OpenTable> RouteTable::Core::state() const {
  return may_call_ || (!table_ && table_.error().code == ErrorCode::aborted) ? table_ : no_rib();
}

void RouteTable::Core::take_rib(const std::string& instance) {
  may_call_ = true;
  retry_delay_ = first_retry_delay;
  watch_for_stalls();
  const bool is_new = !rib_ || rib_->target_name() != instance;
  if (is_new) {
    rib_.emplace(router_, instance);
    awaits_room_ = false;
    for_each_family([&](auto& family) { family.use_rib(instance); });
  } else {
    doubt();
  }
  if (is_new || !table_) open();
  note_change();
}

/// The answers and the news that are on their way still count, since the RIB may be there yet.
void RouteTable::Core::pause() {
  may_call_ = false;
  round_.start_another();
  for (Timer* timer : {&retry_timer_, &check_timer_, &stall_timer_}) timer->cancel();
  note_change();
}

void RouteTable::Core::withdraw() {
  const bool may_call = may_call_;
  following_.cancel();
  pause();
  for_each_family([](auto& family) { family.forget_calls(); });
  if (!may_call) return;
  empty_tables([weak = weak_from_this()](const Result<void>& emptied) {
    const auto self = weak.lock();
    if (!self || !emptied) return;
    self->table_ = Error{ErrorCode::aborted, "withdrawn"};
    self->note_change();
  });
}

void RouteTable::Core::open() {
  round_.start_another();
  if (table_) table_ = no_rib();
  confirm_registration([this] {
    empty_tables(round_.guard([this](const Result<void>& emptied) {
      emptied ? claim_distance(std::nullopt) : fail(emptied.error());
    }));
  });
}

void RouteTable::Core::fail(const Error& reason) {
  round_.start_another();
  for_each_family([](auto& family) { family.forget_calls(); });
  // The note stands alone as the status of each route.
  table_ = reason.method.empty() ? reason : Error{reason.code, reason.to_string()};
  note_change();
  if (!may_call_) return;
  retry_timer_.start(retry_delay_, [this] { open(); });
  retry_delay_ = std::min(2 * retry_delay_, longest_retry_delay);
}

/// Only the registered instance may touch the table, and the RIB must be able to find our methods.
/// After a long stall, the router learns that it was dropped only by calling the finder.
void RouteTable::Core::confirm_registration(Step next) {
  auto ask_finder = [this, next = std::move(next)](const Result<void>& ready) mutable {
    if (!ready) return fail(ready.error());
    using Status = Result<xif::common_v0_1::GetStatusReply>;
    xif::common_v0_1::Client(router_, "finder")
        .get_status(round_.guard([this, next = std::move(next)](const Status& status) mutable {
          if (status) next();
          if (!status && !table_) fail(status.error());
        }));
  };
  router_.wait_until_ready(round_.guard(std::move(ask_finder)));
}

void RouteTable::Core::empty_tables(UniqueFunction<void(const Result<void>&)> done) {
  struct Progress {
    UniqueFunction<void(const Result<void>&)> done;
    int steps_left = 1;
    Result<void> result{};
  };
  const auto progress = std::make_shared<Progress>(Progress{std::move(done)});
  const auto end_step = [progress](const Result<void>& result) {
    if (!result) progress->result = result;
    if (--progress->steps_left == 0) progress->done(progress->result);
  };
  for_each_family([&](auto& family) { progress->steps_left += family.withdraw(end_step) ? 1 : 0; });
  end_step({});
}

void RouteTable::Core::claim_distance(std::optional<std::uint32_t> claimed) {
  using Reply = Result<rib::GetProtocolAdminDistancesReply>;
  auto ask_for_ipv6 = [this, claimed](const Reply& ipv4) {
    if (!ipv4) return fail(ipv4.error());
    Distances known;
    add_distances(known, *ipv4);
    auto take_ipv6 = [this, claimed, known](const Reply& ipv6) mutable {
      // A RIB that was built without IPv6 declines.
      if (!ipv6 && ipv6.error().code != ErrorCode::command_failed) return fail(ipv6.error());
      if (ipv6) add_distances(known, *ipv6);
      take_distances(known, claimed);
    };
    rib_->get_protocol_admin_distances({.ipv4 = false, .unicast = true}, round_.guard(take_ipv6));
  };
  rib_->get_protocol_admin_distances({.ipv4 = true, .unicast = true}, round_.guard(ask_for_ipv6));
}

/// It looks again after each claim, because another module may have chosen at the same moment.
void RouteTable::Core::take_distances(const Distances& known,
                                      std::optional<std::uint32_t> claimed) {
  const std::string& name = options_.protocol;
  const auto distance = choose_distance(known, name, options_.distance);
  if (!distance) return fail(distance.error());
  if (claimed == *distance) {
    table_ = OpenTable{*distance, ++tables_opened_};
    note_change();
    return;
  }
  // The RIB may yet hear of the death of whoever had the table before.
  if (!claimed && tables_opened_ == 0 && known.contains(name)) doubt();
  auto look_again = [this, wanted = *distance](const Result<void>& set) {
    if (set) return claim_distance(wanted);
    if (set.error().code != ErrorCode::command_failed) return fail(set.error());
    fail(command_failed(
        fmt::format("another process has routes in the table {}; give another protocol ({})",
                    options_.protocol, set.error().note)));
  };
  rib_->set_protocol_admin_distance({.protocol = name,
                                     .ipv4 = true,
                                     .ipv6 = name != "rip",
                                     .unicast = true,
                                     .admin_distance = *distance},
                                    round_.guard(look_again));
}

void RouteTable::Core::note_change() {
  if (std::exchange(is_change_posted_, true)) return;
  loop_.post([weak = weak_from_this()] {
    const auto self = weak.lock();
    if (!self) return;
    self->is_change_posted_ = false;
    self->send_routes();
    self->observers_.notify({std::bind_front(&EventLoop::rethrow_later, self->loop_)});
  });
}

void RouteTable::Core::send_routes() {
  if (awaits_room_) return;
  bool has_more = false;
  for_each_family([&](auto& family) {
    if (may_call_ && table_) has_more |= family.send_some(calls_per_turn);
  });
  if (!has_more) return;
  awaits_room_ = true;
  rib_->wait_for_room([weak = weak_from_this()](const Result<void>& room) {
    const auto self = weak.lock();
    if (!self) return;
    self->awaits_room_ = false;
    if (room) self->send_routes();
  });
}

void RouteTable::Core::doubt() {
  // The RIB logs a warning when its feed is found to be there, so that is asked only once.
  if (table_) for_each_family([](auto& family) { family.check_feed(); });
  check_after(first_check_delay);
}

void RouteTable::Core::check_after(Duration delay) {
  check_timer_.start(delay, [this, delay] {
    if (2 * delay <= longest_check_delay) check_after(2 * delay);
    if (!table_) return;
    confirm_registration([this] { for_each_family([](auto& family) { family.check(); }); });
  });
}

void RouteTable::Core::watch_for_stalls() {
  stall_timer_.start(stall_period, [this, start = std::chrono::steady_clock::now()] {
    watch_for_stalls();
    if (std::chrono::steady_clock::now() - start > 2 * stall_period) return doubt();
    if (table_) retry_delay_ = first_retry_delay;
    // A feed may also end before its first call gets through.
    for_each_family([](auto& family) {
      if (family.is_learning_subnets()) family.check_feed();
    });
  });
}

}  // namespace xipc
