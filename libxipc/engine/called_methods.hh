#pragma once

#include <string>
#include <vector>

#include "libxipc/dispatch/dispatcher.hh"

namespace xipc {

/// Finds the method that a request on one connection calls. A key that has worked there stays good,
/// however often the finder restarts or the handler is replaced, until its caller is told
/// otherwise.
class CalledMethods {
 public:
  /// `forget` gets each keyed name that is stale.
  CalledMethods(Dispatcher& dispatcher, UniqueFunction<void(std::string_view)> forget)
      : dispatcher_(dispatcher), forget_(std::move(forget)) {}

  /// That of the last full request, or empty if it was too long to keep.
  [[nodiscard]] std::string_view last_xrl() const { return last_xrl_; }

  void note_request(std::string_view xrl) {
    if (xrl != last_xrl_) remember(xrl);
  }

  /// Requires note_request(). Null unless the key is valid and the method is offered. Most calls
  /// repeat the one before, and then cost no hashing.
  MethodRecord* find(std::string_view xrl) {
    return last_method_ != nullptr && last_method_->handler != nullptr ? last_method_
                                                                       : look_up(xrl);
  }

  /// Finds nothing from now on.
  void close() {
    is_closed_ = true;
    last_method_ = nullptr;
  }
  [[nodiscard]] bool is_closed() const { return is_closed_; }

 private:
  struct Entry {
    MethodPtr method;
    /// Oldest first.
    std::vector<std::string> keyed_names{};
  };

  void remember(std::string_view xrl);
  MethodRecord* look_up(std::string_view xrl);
  Entry* accept(std::string_view keyed_name);
  void forget_withdrawn();

  Dispatcher& dispatcher_;
  UniqueFunction<void(std::string_view)> forget_;
  std::string last_xrl_;
  MethodRecord* last_method_ = nullptr;
  /// By the name of the method.
  StringMap<Entry> entries_;
  std::size_t size_after_pruning_ = 0;
  bool is_closed_ = false;
};

}  // namespace xipc
