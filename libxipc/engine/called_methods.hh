#pragma once

#include <string>
#include <vector>

#include "libxipc/dispatch/dispatcher.hh"
#include "libxipc/engine/bound_numbers.hh"

namespace xipc {

/// Finds the method that a request on one connection calls. A key that has worked there stays good,
/// however often the finder restarts or the handler is replaced, until its caller is told
/// otherwise.
class CalledMethods {
 public:
  /// `forget` gets each keyed name that is stale.
  CalledMethods(Dispatcher& dispatcher, UniqueFunction<void(std::string_view)> forget)
      : dispatcher_(dispatcher), forget_(std::move(forget)) {}

  /// What a number of the short form stands for.
  struct Bound {
    BoundLabels labels;
    /// Set once the key has been checked.
    MethodPtr method{};
    std::string xrl{};
  };

  /// As BoundNumbers::bind(). The key is checked by the first call.
  bool bind(const FrameHeader& header, const std::uint8_t* in, Buffer& room);
  Bound* find_bound(std::uint8_t number) { return bound_.find(number); }

  /// Null unless the key is valid and the method is offered.
  MethodRecord* find(Bound& bound) {
    const bool is_known = bound.method != nullptr && bound.method->handler != nullptr;
    return (is_known ? bound.method : bound.method = look_up(bound.xrl)).get();
  }

  /// The same for a full request. One that repeats the last costs no hashing.
  MethodRecord* find(std::string_view xrl) {
    if (xrl.size() > largest_binding) [[unlikely]] {
      return look_up(xrl).get();
    }
    if (xrl != last_full_.xrl) {
      last_full_.xrl = xrl;
      last_full_.method = nullptr;
    }
    return find(last_full_);
  }

  /// Finds nothing from now on.
  void close() {
    is_closed_ = true;
    check_keys_again();
  }
  [[nodiscard]] bool is_closed() const { return is_closed_; }

 private:
  struct Entry {
    MethodPtr method;
    /// Oldest first.
    std::vector<std::string> keyed_names{};
  };

  MethodPtr look_up(std::string_view xrl);
  void check_keys_again();
  Entry* accept(std::string_view keyed_name);
  void forget_withdrawn();

  Dispatcher& dispatcher_;
  UniqueFunction<void(std::string_view)> forget_;
  BoundNumbers<Bound> bound_;
  Bound last_full_{};
  /// By the name of the method.
  StringMap<Entry> entries_;
  std::size_t size_after_pruning_ = 0;
  bool is_closed_ = false;
};

}  // namespace xipc
