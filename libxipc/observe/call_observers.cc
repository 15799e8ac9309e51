#include "libxipc/observe/call_observers.hh"

#include <algorithm>

namespace xipc {

Subscription CallObservers::attach(CallObserver& observer) {
  observers_.push_back(&observer);
  return Subscription([this, &observer] { std::erase(observers_, &observer); });
}

bool CallObservers::one_wants(std::string_view method) const {
  return std::ranges::any_of(observers_,
                             [method](const CallObserver* one) { return one->wants(method); });
}

OnCallEnd CallObservers::show(const CallStart& call) const {
  OnCallEnd on_end;
  for (CallObserver* const observer : observers_) {
    if (observer->wants(call.method)) on_end = in_turn(std::move(on_end), observer->observe(call));
  }
  return on_end;
}

OnCallEnd CallObservers::show_incoming(CallStart::Kind kind, std::string_view method,
                                       const Peer& caller, const PackedArgs& args) const {
  if (!want(method)) return {};
  return show({kind, method, caller.to_string(), caller.family, args});
}

std::uint32_t CallObservers::look_at_served(MethodStatistics& method, const Peer& caller,
                                            const PackedArgs& args) {
  const unsigned stands_for = stopwatch.begin_call(method);
  if (stands_for == 0 && !want(method.name)) {
    Stopwatch::leave_calls_untimed(method);
    return 0;
  }
  OnCallEnd on_end = show_incoming(CallStart::Kind::served, method.name, caller, args);
  if (stands_for == 0 && !on_end) return 0;

  if (free_numbers_.empty()) {
    awaited_.emplace_back();
    free_numbers_.push_back(static_cast<std::uint32_t>(awaited_.size()));
  }
  const std::uint32_t number = free_numbers_.back();
  free_numbers_.pop_back();
  const auto start = stands_for != 0 ? stopwatch.now() : Stopwatch::Time();
  awaited_[number - 1] = {start, stands_for, std::move(on_end)};
  return number;
}

void CallObservers::end_served(std::uint32_t number, MethodStatistics& method,
                               const ArgsWriter& values, const Error* error) {
  free_numbers_.push_back(number);
  AwaitedAnswer call = std::move(awaited_[number - 1]);
  if (call.stands_for != 0) method.latencies.add(stopwatch.now() - call.start, call.stands_for);
  if (call.on_end) call.on_end({error, Args(values).view().packed()}, {});
}

void CallObservers::note_refused(std::string_view method, const Peer& caller,
                                 const PackedArgs& args, const Error& error) const {
  if (OnCallEnd on_end = show_incoming(CallStart::Kind::refused, method, caller, args)) {
    on_end({.error = &error}, {});
  }
}

void CallObservers::trim() {
  constexpr std::size_t few = 64;
  if (awaited_.size() <= few || free_numbers_.size() != awaited_.size()) return;
  awaited_ = std::vector<AwaitedAnswer>();
  free_numbers_ = std::vector<std::uint32_t>();
}

}  // namespace xipc
