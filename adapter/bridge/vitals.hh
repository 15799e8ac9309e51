#pragma once

// What a daemon's own calls show of its router's health, for `xrl health`. XORP's get_status tells
// neither that the RIB has given up a feed, nor which modules the manager believes to be running.

#include <map>
#include <string>

#include "adapter/bridge/method_cache.hh"

namespace xipc::adapter {

class Vitals {
 public:
  /// Offers xipc_health/0.1. The router must be destroyed with it.
  explicit Vitals(Router& router);

  /// Call it for each call that the daemon makes. It may wrap `done`, to learn how the call ends.
  void follow(const std::shared_ptr<Callee>& callee, Completion& done);

 private:
  enum class Wanted : std::uint8_t { running, stopped };

  void follow_feed(const std::shared_ptr<Callee>& callee, Completion& done);
  void follow_module(const std::shared_ptr<Callee>& callee, Completion& done);
  void note_answer(const Callee& callee, bool has_succeeded);

  bool is_manager_;
  std::map<std::string, Wanted> modules_;
  /// The first error, by target and interface.
  std::map<std::pair<std::string, std::string>, std::string> broken_feeds_;
  Subscription method_;
};

}  // namespace xipc::adapter
