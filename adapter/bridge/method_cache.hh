#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <memory>
#include <string>
#include <string_view>

#include "libxipc/xipc.hh"

namespace xipc::adapter {

/// An XRL without its arguments, in the parts that XORP keeps.
struct XrlName {
  std::string_view family;
  std::string_view target;
  std::string_view command;

  friend bool operator==(const XrlName&, const XrlName&) = default;
};

/// One method of one target, as a daemon has named them.
struct Callee {
  /// A class, an instance or an address.
  std::string target;
  /// The same for a class and each of its instances.
  std::string class_name;
  RemoteMethod method;
};

/// Finds a callee by name. Daemons make a new stub for each call, so it cannot be kept there.
class MethodCache {
 public:
  /// Past this many, all are forgotten. The manager calls a new name for each shell, without end.
  static constexpr std::size_t capacity = 1024;

  explicit MethodCache(Router& router) : router_(router) {}

  /// The reference is valid until the next call.
  const std::shared_ptr<Callee>& find(const XrlName& name) {
    return last_ != nullptr && last_->name() == name ? last_->callee : look_up(name);
  }

  [[nodiscard]] std::size_t size() const { return entries_.size(); }

 private:
  struct Entry {
    [[nodiscard]] XrlName name() const { return {family, target, command}; }

    std::string family;
    std::string target;
    std::string command;
    std::shared_ptr<Callee> callee;
  };

  struct Hash {
    std::size_t operator()(const XrlName& name) const;
  };

  const std::shared_ptr<Callee>& look_up(const XrlName& name);

  Router& router_;
  /// Each key views the strings of its entry.
  boost::unordered_flat_map<XrlName, std::unique_ptr<Entry>, Hash> entries_;
  Entry* last_ = nullptr;
};

}  // namespace xipc::adapter
