#include "libxipc/dispatch/method_keys.hh"

namespace xipc {

MethodPtr MethodKeys::find(std::string_view keyed_name) const {
  for (const auto* keys : {&current_, &previous_}) {
    if (const auto* method = find_in(*keys, keyed_name)) return *method;
  }
  return nullptr;
}

void MethodKeys::add(const MethodPtr& method, std::string keyed_name) {
  // Two registrations of the most listeners that a method can have.
  constexpr std::size_t most_keys = 32;
  std::vector<std::string>& known = method->keyed_names;
  std::erase(known, keyed_name);
  if (known.size() == most_keys) {
    remove(known.front());
    known.erase(known.begin());
  }
  known.push_back(keyed_name);
  current_.insert_or_assign(std::move(keyed_name), method);
}

void MethodKeys::remove_all_of(const MethodRecord& method) {
  for (const std::string& keyed_name : method.keyed_names) remove(keyed_name);
}

void MethodKeys::remove(const std::string& keyed_name) {
  current_.erase(keyed_name);
  previous_.erase(keyed_name);
}

void MethodKeys::renew() {
  if (!current_.empty()) previous_ = std::exchange(current_, {});
}

Subscription MethodKeys::expect(const std::string& method) {
  ++expected_[method];
  return Subscription([this, method] {
    if (--expected_[method] == 0) expected_.erase(method);
    arrivals_.notify(runner_);
  });
}

bool MethodKeys::is_expected(std::string_view keyed_name) const {
  return expected_.contains(keyed_name.substr(0, keyed_name.rfind('-')));
}

MethodRecord* AcceptedKeys::find(std::string_view keyed_name, const MethodKeys& keys) {
  if (const Entry* accepted = find_in(entries_, keyed_name)) return accepted->method.get();
  const MethodPtr method = keys.find(keyed_name);
  if (!method || method->handler == nullptr) return nullptr;

  constexpr std::size_t few = 64;
  if (entries_.size() > few + (2 * size_after_pruning_)) {
    std::erase_if(entries_, [](const auto& entry) {
      return entry.second.times_withdrawn != entry.second.method->times_withdrawn;
    });
    size_after_pruning_ = entries_.size();
  }
  entries_.emplace(keyed_name, Entry{method, method->times_withdrawn});
  return method.get();
}

}  // namespace xipc
