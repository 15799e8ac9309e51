#pragma once

#include <deque>
#include <utility>
#include <vector>

#include "libxipc/base/turn_budget.hh"
#include "libxipc/base/unique_function.hh"

namespace xipc {

/// Work for later, which is done in order and in turns. So a million callbacks that fall due
/// together hold up no timer.
class TaskQueue {
 public:
  /// `request_turn` must only schedule a call of run(), and never make it.
  void set_driver(UniqueFunction<void()> request_turn) { request_turn_ = std::move(request_turn); }

  template <typename Task>
  void add(Task task) {
    add_step([task = std::move(task)]() mutable {
      task();
      return false;
    });
  }

  /// Adds `task(item)` for each item, at no cost for each. `task` must not throw.
  template <typename Items, typename Task>
  void add_for_each(Items items, Task task) {
    if (items.empty()) return;
    add_step([items = std::move(items), task = std::move(task), next = std::size_t{0}]() mutable {
      task(std::move(items[next]));
      return ++next != items.size();
    });
  }

  /// Tasks that are added meanwhile wait for the next turn. True if any ran.
  bool run(TurnBudget budget = {});

  /// Drops the tasks unrun, and all later ones.
  void close();

 private:
  /// Gives true to be run again, before any later step.
  using Step = UniqueFunction<bool()>;

  void add_step(Step step);
  void request_turn();

  std::deque<Step> steps_;
  UniqueFunction<void()> request_turn_;
  bool is_turn_due_ = false;
  bool is_closed_ = false;
};

}  // namespace xipc
