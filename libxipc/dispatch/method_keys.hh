#pragma once

// A finder gives each method a secret key, and callers must show it. Only the finder knows a key
// until its answer has reached the target, and a caller may be quicker than that answer.

#include "libxipc/base/callback_list.hh"
#include "libxipc/base/string_map.hh"
#include "libxipc/dispatch/method_record.hh"

namespace xipc {

/// The keys that the finder has given to one target.
class MethodKeys {
 public:
  explicit MethodKeys(const CallbackRunner& runner) : runner_(runner) {}

  /// Null unless the key is valid.
  [[nodiscard]] MethodPtr find(std::string_view keyed_name) const;

  /// A method that keeps getting keys loses its oldest.
  void add(const MethodPtr& method, std::string keyed_name);
  void remove_all_of(const MethodRecord& method);

  /// Begins a new registration. The keys of the last one stay valid, for callers that resolved them
  /// just before; older ones do not.
  void renew();

  /// Until the subscription ends, a key for the method is on its way.
  Subscription expect(const std::string& method);
  [[nodiscard]] bool is_expected(std::string_view keyed_name) const;
  Subscription on_arrival(UniqueFunction<void()> callback) {
    return arrivals_.add(std::move(callback));
  }

 private:
  void remove(const std::string& keyed_name);

  const CallbackRunner& runner_;
  StringMap<MethodPtr> current_;
  StringMap<MethodPtr> previous_;
  StringMap<std::size_t> expected_;
  CallbackList<> arrivals_;
};

}  // namespace xipc
