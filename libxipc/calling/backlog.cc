#include "libxipc/calling/backlog.hh"

namespace xipc {

Backlog::Ticket Backlog::add(Call call) {
  bytes_ += call.args.view().bytes().size();
  calls_.emplace_hint(calls_.end(), ++last_ticket_, std::move(call));
  return last_ticket_;
}

void Backlog::abandon(Ticket ticket) {
  if (const auto place = calls_.find(ticket); place != calls_.end()) take(place);
}

Backlog::Action Backlog::next() {
  using Type = Action::Type;
  RoutePtr* const route = empty() ? nullptr : &calls_.begin()->second.route;
  if (route != nullptr && (*route)->state == Route::State::stale) {
    *route = routes_.for_method((*route)->method);
  }
  if (RoutePtr unasked = routes_.take_new()) return {Type::resolve, {std::move(unasked)}};
  if (route == nullptr) return {};

  const Route::State state = (*route)->state;
  if (state == Route::State::failed) return {Type::fail, take(calls_.begin())};
  if (state != Route::State::ready) return {};
  if (!has_room_(**route)) return {Type::wait_for_room, {*route}};
  return {Type::send, take(calls_.begin())};
}

std::vector<Backlog::Call> Backlog::take_all() {
  std::vector<Call> calls;
  calls.reserve(size());
  while (!empty()) calls.push_back(take(calls_.begin()));
  return calls;
}

Backlog::Call Backlog::take(std::map<Ticket, Call>::iterator place) {
  Call call = std::move(place->second);
  calls_.erase(place);
  bytes_ -= call.args.view().bytes().size();
  return call;
}

}  // namespace xipc
