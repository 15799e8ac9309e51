#include "adapter/bridge/busy_descriptors.hh"

#include <algorithm>

namespace xipc::adapter {

void BusyDescriptors::note_select(const fd_set& readable, int highest) {
  polled_.assign({{guest_, POLLIN, 0}});
  for (int descriptor = 0; descriptor <= highest; ++descriptor) {
    if (descriptor != guest_ && FD_ISSET(descriptor, &readable)) {
      polled_.push_back({descriptor, POLLIN, 0});
    }
  }
  // A lone message takes up to two rounds, after which a look would only add to the select.
  constexpr int shortest_streak = 3;
  streak_ = polled_.size() > 1 ? std::min(streak_ + 1, shortest_streak) : 0;
  looks_left_ = streak_ == shortest_streak ? most_looks : 0;
}

int BusyDescriptors::look(const fd_set& watched, fd_set& readable) {
  if (looks_left_ == 0 || ::poll(polled_.data(), polled_.size(), 0) <= 0) return looks_left_ = 0;
  --looks_left_;
  FD_ZERO(&readable);
  int count = 0;
  for (const pollfd& state : polled_) {
    if ((state.revents & POLLIN) != 0 && FD_ISSET(state.fd, &watched)) {
      FD_SET(state.fd, &readable);
      ++count;
    }
  }
  const bool is_host_busy = count > (FD_ISSET(guest_, &readable) ? 1 : 0);
  return is_host_busy ? count : (looks_left_ = 0);
}

}  // namespace xipc::adapter
