#include "adapter/bridge/method_cache.hh"

namespace xipc::adapter {
namespace {

/// The manager splits an XRL at its last slash, so that its "target" is `fea/common/0.1`.
RemoteMethod method_of(Router& router, const XrlName& name) {
  const std::string path = std::string(name.target) + '/' + std::string(name.command);
  const std::size_t slash = path.find('/');
  return {router, path.substr(0, slash), path.substr(slash + 1), name.family};
}

}  // namespace

std::size_t MethodCache::Hash::operator()(const XrlName& name) const {
  std::size_t hash = boost::hash_value(name.command);
  boost::hash_combine(hash, name.target);
  return hash;
}

RemoteMethod& MethodCache::look_up(const XrlName& name) {
  if (const auto known = entries_.find(name); known != entries_.end()) {
    last_ = known->second.get();
    return last_->method;
  }
  auto entry = std::make_unique<Entry>(Entry{std::string(name.family), std::string(name.target),
                                             std::string(name.command), method_of(router_, name)});
  if (entries_.size() == capacity) entries_.clear();
  last_ = entry.get();
  entries_.emplace(last_->name(), std::move(entry));
  return last_->method;
}

}  // namespace xipc::adapter
