#include "libxipc/calling/backlog.hh"

#include <algorithm>

namespace xipc {

Backlog::Ticket Backlog::add(Call call, const ArgsWriter& args) {
  args.write_to(atoms_.extend(args.size));
  entries_.push_back({std::move(call), ++last_ticket_, args.count, args.size});
  load_ = load_ + Load{1, args.size};
  most_calls_ = std::max(most_calls_, load_.calls);
  return last_ticket_;
}

void Backlog::abandon(Ticket ticket) {
  const auto entry = std::ranges::lower_bound(entries_, ticket, {}, &Entry::ticket);
  if (entry == entries_.end() || entry->ticket != ticket || !entry->call.route) return;
  const Call released_last = std::move(entry->call);
  load_ = load_ - Load{1, entry->size};
  // Waiting until they outweigh the rest keeps the cost of each constant.
  const auto memory = [](std::size_t calls, std::size_t bytes) {
    return (calls * sizeof(Entry)) + bytes;
  };
  if (memory(entries_.size(), atoms_.size()) > 2 * memory(load_.calls, load_.bytes)) {
    drop_abandoned();
  }
}

void Backlog::drop_abandoned() {
  Buffer kept;
  Bytes rest = atoms_.bytes();
  for (const Entry& entry : entries_) {
    if (entry.call.route) kept.append(rest.first(entry.size));
    rest = rest.subspan(entry.size);
  }
  atoms_ = std::move(kept);
  std::erase_if(entries_, [](const Entry& entry) { return !entry.call.route; });
}

Backlog::Action Backlog::next() {
  using Type = Action::Type;
  for (; !entries_.empty() && !entries_.front().call.route; entries_.pop_front()) {
    atoms_.consume(entries_.front().size);
  }
  RoutePtr* const route = empty() ? nullptr : &entries_.front().call.route;
  if (route != nullptr && (*route)->state == Route::State::stale) {
    *route = routes_.for_method((*route)->method);
  }
  if (RoutePtr unasked = routes_.take_new()) return {Type::resolve, {std::move(unasked)}};
  if (route == nullptr) return {};

  const Route::State state = (*route)->state;
  if (state == Route::State::failed) return take_first(Type::fail);
  if (state != Route::State::ready) return {};
  if (!can_write_(**route)) return {Type::wait_to_write, {*route}};
  return take_first(Type::send);
}

Backlog::Action Backlog::take_first(Action::Type type) {
  Entry& first = entries_.front();
  Action action{type, std::move(first.call),
                ArgsWriter::of(first.atom_count, atoms_.bytes().first(first.size))};
  atoms_.consume(first.size);
  load_ = load_ - Load{1, first.size};
  entries_.pop_front();
  return action;
}

std::deque<Backlog::Call> Backlog::take_all() {
  std::deque<Call> calls;
  for (; !entries_.empty(); entries_.pop_front()) {
    if (entries_.front().call.route) calls.push_back(std::move(entries_.front().call));
  }
  atoms_ = {};
  load_ = {};
  return calls;
}

std::size_t Backlog::trim() {
  if (!entries_.empty() || most_calls_ == 0) return 0;
  atoms_.trim();
  entries_ = std::deque<Entry>();
  return std::exchange(most_calls_, 0);
}

}  // namespace xipc
