#pragma once

// A child that is forked, and does not exec, has a copy of every descriptor. If it kept the
// library's, its parent's peers would not see that one die. So at each fork the child's copies are
// replaced by a dead socket, unless the program has said that the child will take over.

namespace xipc {

/// Keeps a descriptor from forked children while it lives. Destroy it before closing that.
class ForkGuard {
 public:
  explicit ForkGuard(int descriptor);
  ForkGuard(const ForkGuard&) = delete;
  ForkGuard& operator=(const ForkGuard&) = delete;
  ~ForkGuard();

 private:
  int descriptor_;
  unsigned generation_ = 0;
};

/// While this is set, the children that this thread forks keep every descriptor.
void expect_takeover_by_child(bool is_expected);

}  // namespace xipc
