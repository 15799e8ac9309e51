#pragma once

// XORP reads one message in a round, and select() costs for every descriptor that is watched. So
// while messages keep coming, a look at only the descriptors that brought the last ones can stand
// in for it.

#include <poll.h>
#include <sys/select.h>

#include <vector>

namespace xipc::adapter {

class BusyDescriptors {
 public:
  /// No other descriptor waits for more than this many looks.
  static constexpr int most_looks = 16;

  /// `guest` is in every look, but does not make the host busy.
  explicit BusyDescriptors(int guest) : guest_(guest) {}

  /// Takes what a whole select() has found readable, among the descriptors up to `highest`.
  void note_select(const fd_set& readable, int highest);

  /// Puts into `readable` those that are readable and still `watched`, and returns their number.
  /// Zero means that it is time for a whole select().
  int look(const fd_set& watched, fd_set& readable);

 private:
  int guest_;
  /// The guest's comes first.
  std::vector<pollfd> polled_;
  /// Selects in a row that have found an event of the host's.
  int streak_ = 0;
  int looks_left_ = 0;
};

}  // namespace xipc::adapter
