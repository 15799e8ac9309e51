#include "libxipc/io/watch_set.hh"

#include <sys/epoll.h>

#include <array>
#include <span>

#include "libxipc/base/error.hh"

namespace xipc {

class WatchSet::Handle final : public Reactor::Watch {
 public:
  Handle(WatchSet& set, Entry& entry) : set_(set), entry_(entry) {}

  ~Handle() override {
    disarm();
    set_.entries_[static_cast<std::size_t>(entry_.descriptor)].reset();
  }

  void arm(bool for_writing) override {
    entry_.armed |= for_writing ? EPOLLOUT : EPOLLIN;
    if (!set_.tell_kernel(entry_, entry_.in_kernel | entry_.armed)) {
      throw std::runtime_error(system_failure("cannot watch a descriptor", errno).note);
    }
  }

  void disarm() override {
    entry_.armed = 0;
    set_.tell_kernel(entry_, 0);
  }

 private:
  WatchSet& set_;
  Entry& entry_;
};

WatchSet::WatchSet() : epoll_(::epoll_create1(EPOLL_CLOEXEC)) {
  if (!epoll_) throw SetupError(system_failure("cannot make an event loop", errno).note);
}

std::unique_ptr<Reactor::Watch> WatchSet::make_watch(int descriptor,
                                                     UniqueFunction<void()> on_ready) {
  const auto index = static_cast<std::size_t>(descriptor);
  if (descriptor < 0 || (index < entries_.size() && entries_[index])) {
    throw std::runtime_error("the descriptor is not open, or is watched already");
  }
  if (index >= entries_.size()) entries_.resize(index + 1);
  entries_[index] = std::make_shared<Entry>(Entry{descriptor, std::move(on_ready)});
  return std::make_unique<Handle>(*this, *entries_[index]);
}

bool WatchSet::tell_kernel(Entry& entry, std::uint32_t events) {
  if (events == entry.in_kernel) return true;
  // A hang-up is reported even for an empty set of events, so such a descriptor must leave.
  const int change =
      events == 0 ? EPOLL_CTL_DEL : (entry.in_kernel == 0 ? EPOLL_CTL_ADD : EPOLL_CTL_MOD);
  epoll_event event{.events = events, .data = {.fd = entry.descriptor}};
  if (::epoll_ctl(epoll_.get(), change, entry.descriptor, &event) != 0) return false;
  entry.in_kernel = events;
  return true;
}

void WatchSet::dispatch() {
  std::array<epoll_event, 64> events;
  const int count = ::epoll_wait(epoll_.get(), events.data(), events.size(), 0);
  for (const epoll_event& event : std::span(events).first(std::max(count, 0))) {
    if (const auto entry = entries_[static_cast<std::size_t>(event.data.fd)]) {
      handle_event(*entry, event.events);
    }
  }
}

void WatchSet::handle_event(Entry& entry, std::uint32_t events) {
  // An error counts as ready too: the owner's next read or write finds out what it is.
  const std::uint32_t ready = (events & (EPOLLERR | EPOLLHUP)) != 0 ? EPOLLIN | EPOLLOUT : events;
  const std::uint32_t fired = ready & entry.armed;
  entry.armed &= ~fired;
  tell_kernel(entry, (entry.in_kernel & ~ready) | (fired & EPOLLIN));
  if (fired != 0) entry.on_ready();
}

}  // namespace xipc
