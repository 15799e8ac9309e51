#include "adapter/bridge/method_cache.hh"

namespace xipc::adapter {
namespace {

/// The manager splits an XRL at its last slash, so that its "target" is `fea/common/0.1`.
std::shared_ptr<Callee> callee_of(Router& router, const XrlName& name) {
  const std::string path = std::string(name.target) + '/' + std::string(name.command);
  const std::string target = path.substr(0, path.find('/'));
  const std::string_view class_name = class_in(target);
  return std::make_shared<Callee>(
      Callee{target, class_name.empty() ? target : std::string(class_name),
             RemoteMethod(router, target, path.substr(target.size() + 1), name.family)});
}

}  // namespace

std::size_t MethodCache::Hash::operator()(const XrlName& name) const {
  std::size_t hash = boost::hash_value(name.command);
  boost::hash_combine(hash, name.target);
  return hash;
}

const std::shared_ptr<Callee>& MethodCache::look_up(const XrlName& name) {
  if (const auto known = entries_.find(name); known != entries_.end()) {
    last_ = known->second.get();
    return last_->callee;
  }
  auto entry = std::make_unique<Entry>(Entry{std::string(name.family), std::string(name.target),
                                             std::string(name.command), callee_of(router_, name)});
  if (entries_.size() == capacity) entries_.clear();
  last_ = entry.get();
  entries_.emplace(last_->name(), std::move(entry));
  return last_->callee;
}

}  // namespace xipc::adapter
