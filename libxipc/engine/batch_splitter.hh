#pragma once

#include <cstddef>

namespace xipc {

/// Says when to write in the middle of a batch that is being read. If the whole window travelled as
/// one batch, each end would idle while the other worked. That pays only while both ends poll.
class BatchSplitter {
 public:
  /// As Channel::cheap_batch().
  explicit BatchSplitter(std::size_t cheap_batch) : cheap_batch_(cheap_batch) {}

  void set_polling(bool polling) { is_on_ = polling && cheap_batch_ != 0; }

  void begin_batch(std::size_t bytes) {
    messages_ = 0;
    split_below_ = is_on_ ? bytes / 2 + 1 : 0;
  }

  /// Called after each message, with the bytes of the batch that are left. True at most once.
  bool is_time_to_write(std::size_t bytes_left) {
    ++messages_;
    if (bytes_left >= split_below_) return false;
    split_below_ = 0;
    return messages_ >= cheap_batch_;
  }

 private:
  std::size_t cheap_batch_;
  std::size_t messages_ = 0;
  std::size_t split_below_ = 0;
  bool is_on_ = false;
};

}  // namespace xipc
