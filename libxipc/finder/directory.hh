#pragma once

// Who is registered, what they offer, who has resolved them and who watches them. It does no I/O:
// what clients must be told is left as notices, for the server to send.

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "libxipc/base/log.hh"
#include "libxipc/base/result.hh"
#include "libxipc/base/string_map.hh"
#include "libxipc/engine/limits.hh"
#include "libxipc/finder/relation.hh"
#include "libxipc/finder/seniority.hh"

namespace xipc::finder {

/// One connection to the finder.
using ClientId = std::uint64_t;

struct Notice {
  enum class Kind : std::uint8_t { forget_xrl, forget_target, tunnel };

  ClientId client = 0;
  Kind kind = Kind::forget_target;
  /// The target name that XORP puts in such a call, though no client reads it.
  std::string addressee{};
  /// The XRL or the target to forget, or the XRL to run.
  std::string subject{};
};

class Directory {
 public:
  enum class Watch : std::uint8_t { of_class, of_instance };

  struct Resolution {
    std::string family;
    std::string address;
    std::string key;
  };

  struct Instance {
    std::string class_name{};
    ClientId owner = 0;
    std::string cookie{};
    Seniority seniority{};
    /// Whether it had registered before.
    bool has_returned = false;
    bool singleton = false;
    bool enabled = false;
    SortedStringMap<std::vector<Resolution>> methods{};
    /// The watchers that heard of its death when it was last disabled.
    SortedStrings mourners{};
  };

  Directory(const Limits& limits, Logger& logger) : limits_(limits), logger_(logger) {}

  /// Returns the instance's cookie.
  Result<std::string> add_instance(ClientId client, std::string_view name,
                                   std::string_view class_name, bool singleton,
                                   std::string_view cookie);
  Result<void> remove_instance(ClientId client, std::string_view name);
  Result<void> set_enabled(ClientId client, std::string_view name, bool enabled);

  /// Returns the method's name with its key.
  Result<std::string> add_xrl(ClientId client, std::string_view xrl, std::string_view family,
                              std::string_view address);
  Result<void> remove_xrl(ClientId client, std::string_view xrl);

  /// The client will be told when the answer stops being true.
  Result<std::vector<std::string>> resolve(ClientId client, std::string_view xrl);

  /// Whether the XRL names a class whose oldest instance may have yet to come back from an earlier
  /// finder.
  [[nodiscard]] bool may_lack_oldest(std::string_view xrl) const;

  Result<void> add_watch(ClientId client, std::string_view watcher, Watch kind,
                         std::string_view name);
  Result<void> remove_watch(ClientId client, std::string_view watcher, Watch kind,
                            std::string_view name);

  /// Its instances die.
  void remove_client(ClientId client);

  [[nodiscard]] Result<const Instance*> find(std::string_view name) const;
  [[nodiscard]] const SortedStringMap<Instance>& instances() const { return instances_; }

  [[nodiscard]] bool has_notices() const { return !notices_.empty(); }
  std::vector<Notice> take_notices() { return std::exchange(notices_, {}); }

 private:
  using Topic = std::pair<Watch, std::string>;

  struct Class {
    SortedStrings members;
    /// By age.
    std::set<std::pair<std::uint64_t, std::string>> enabled;
  };

  struct Usage {
    SortedStrings instances;
    std::size_t registrations = 0;
    std::size_t watches = 0;
  };

  Result<Instance*> find_own(ClientId client, std::string_view name);
  [[nodiscard]] Result<void> check_new_instance(std::string_view name, std::string_view class_name,
                                                bool singleton) const;
  Seniority seniority_for(std::string_view class_name, std::string_view cookie);
  Result<void> count_registration(ClientId client);
  Error over_limit(std::string_view limit);
  void erase_instance(const std::string& name);
  void change_enabled(const std::string& name, Instance& instance, bool enabled);
  [[nodiscard]] const std::string* oldest_enabled(std::string_view class_name) const;

  void invalidate(const std::string& target);
  void announce(const std::string& name, Instance& instance);
  void tell_watcher(const std::string& watcher, const std::string& name, const Instance& instance);
  void replay_births(const std::string& watcher, const Topic& topic);

  Limits limits_;
  Logger& logger_;
  SortedStringMap<Instance> instances_;
  StringMap<Class> classes_;
  std::map<ClientId, Usage> usage_;
  /// Target names, and the clients that may have them in a cache.
  Relation<std::string, ClientId> resolvers_;
  /// Topics, and the instances that watch them.
  Relation<Topic, std::string> watchers_;
  std::uint64_t last_birth_ = 0;
  /// Whether any instance has come with a cookie of an earlier finder's.
  bool is_successor_ = false;
  std::vector<Notice> notices_;
};

}  // namespace xipc::finder
