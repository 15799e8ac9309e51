#pragma once

#include <memory>
#include <utility>

namespace xipc {

/// One attempt at something that takes several calls. When its owner starts over or is destroyed,
/// the callbacks of those calls do nothing.
class Round {
 public:
  template <typename Step>
  [[nodiscard]] auto guard(Step step) const {
    return [life = std::weak_ptr(life_), step = std::move(step)](
               const auto&... values) mutable -> decltype(std::declval<Step&>()(values...)) {
      if (!life.expired()) step(values...);
    };
  }

  void start_another() { life_ = std::make_shared<bool>(); }

 private:
  std::shared_ptr<bool> life_ = std::make_shared<bool>();
};

}  // namespace xipc
