#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <map>
#include "tools/common/bus.hh"
#include "tools/signatures/description.hh"
#include "tools/xrl/options.hh"

namespace xipc::tools {

struct TargetInfo {
  std::string instance{};
  std::string class_name{};
  bool is_enabled = true;
  std::vector<std::string> families{};

  /// Whether it is among these classes and instances. With none, every target is.
  [[nodiscard]] bool is_among(const std::vector<std::string>& names) const;

  /// For a class or an instance that is not registered.
  static TargetInfo stand_in(const std::string& name);
};

struct Description {
  /// True of libxipc's targets, which also answer a wrong call with an error and go on.
  bool is_self_described = false;
  /// In the order of their names.
  std::vector<MethodInfo> methods{};
};

/// The environment's options, with those of the command line. Throws SetupError.
RouterOptions router_options(const XrlOptions& options, bool listens);

/// Reads the reply to a generated method.
template <typename Method>
Result<typename Method::Reply> reply_to(const Result<Args>& values) {
  if (!values) return values.error();
  return decode_outcome<typename Method::Reply>({.values = values->view().packed()}, Method::name);
}

/// Finds out what a router holds, in whichever way its finder and its targets allow. Its functions
/// throw Failure if a call that they depend on fails.
class Explorer {
 public:
  /// Connects to the finder. Only a listening router can watch.
  explicit Explorer(const XrlOptions& options, bool listens = false);

  [[nodiscard]] const XrlOptions& options() const { return options_; }
  [[nodiscard]] Bus& bus() { return bus_; }

  template <typename Method>
  Result<typename Method::Reply> ask(const std::string& target,
                                     const typename Method::Args& args = {}) {
    if (lacks(target, Method::name))
      return Error{ErrorCode::no_such_method, {}, std::string(Method::name)};
    const Xrl xrl{target, std::string(Method::name), Args(pack(args))};
    return reply_to<Method>(bus_.call(xrl, options_.wait));
  }

  /// Whether the finder is libxipc's, which can list targets in pages and watch them all.
  bool has_directory();

  /// Whether a target of XORP's finder is known to lack one of libxipc's own methods. That finder
  /// logs a warning for each method that it is asked for in vain.
  bool lacks(const std::string& target, std::string_view method);

  /// Every instance and the finder, by class and then by name.
  std::vector<TargetInfo> targets();

  /// An enabled instance with this name or class. The failure suggests a name that is close.
  TargetInfo find_target(const std::string& name);

  /// Without docs, no file is read for a target that knows its own signatures.
  Description describe_target(const std::string& name, bool with_docs = false);

 private:
  Explorer(const XrlOptions& options, const RouterOptions& router);

  std::vector<TargetInfo> targets_by_page();
  std::vector<TargetInfo> targets_one_by_one();
  const std::vector<std::string>& xrls_of(const std::string& instance);
  std::vector<std::string> families_of(const std::vector<std::string>& xrls);

  const XrlOptions& options_;
  Bus bus_;
  /// The last answer of has_directory().
  std::optional<bool> had_directory_;
  /// What XORP's finder has said of each instance, since the last listing.
  std::map<std::string, std::vector<std::string>> registered_xrls_;
};

}  // namespace xipc::tools
