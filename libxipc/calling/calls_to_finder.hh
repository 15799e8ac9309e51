#pragma once

#include <memory>

#include "libxipc/finder_client/finder_link.hh"

namespace xipc {

/// A program's own calls to the name "finder". They need no route, and go on the finder link.
class CallsToFinder {
 public:
  /// `on_end` runs whenever the load has fallen.
  CallsToFinder(std::shared_ptr<Launcher> launcher, FinderLink& finder,
                UniqueFunction<void()> on_end)
      : launcher_(std::move(launcher)), finder_(finder), state_(std::make_shared<State>()) {
    state_->on_end = std::move(on_end);
  }

  [[nodiscard]] const Load& load() const { return state_->load; }

  /// Requires that the launcher is not closed. `operation` may be null.
  void call(std::string_view method, const ArgsWriter& args, Completion done,
            const OperationPtr& operation);

 private:
  struct State {
    Load load;
    UniqueFunction<void()> on_end;
  };

  std::shared_ptr<Launcher> launcher_;
  FinderLink& finder_;
  std::shared_ptr<State> state_;
};

}  // namespace xipc
