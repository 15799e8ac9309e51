#pragma once

#include <cstdint>
#include <map>
#include <memory>

#include "libxipc/base/callback_runner.hh"
#include "libxipc/base/subscription.hh"

namespace xipc {

/// Callbacks, any of which may add or remove others, or itself, while it runs.
template <typename... Event>
class CallbackList {
 public:
  using Callback = UniqueFunction<void(const Event&...)>;

  [[nodiscard]] bool empty() const { return entries_->empty(); }
  [[nodiscard]] std::size_t size() const { return entries_->size(); }

  Subscription add(Callback callback) {
    entries_->emplace(++last_id_, std::make_shared<Callback>(std::move(callback)));
    return Subscription([entries = entries_, id = last_id_] { entries->extract(id); });
  }

  /// Calls them, oldest first. Those added meanwhile are not called.
  void notify(const CallbackRunner& runner, const Event&... event) const {
    notify_while([] { return true; }, runner, event...);
  }

  template <typename Condition>
  void notify_while(Condition holds, const CallbackRunner& runner, const Event&... event) const {
    const auto entries = entries_;
    const std::uint64_t newest = last_id_;
    for (auto next = entries->begin();
         next != entries->end() && next->first <= newest && holds();) {
      const auto [id, callback] = *next;
      runner.run_callback(*callback, event...);
      next = entries->upper_bound(id);
    }
  }

  void clear() { std::exchange(*entries_, {}).clear(); }

 private:
  using Entries = std::map<std::uint64_t, std::shared_ptr<Callback>>;

  std::shared_ptr<Entries> entries_ = std::make_shared<Entries>();
  std::uint64_t last_id_ = 0;
};

}  // namespace xipc
