#include "libxipc/dispatch/method_keys.hh"

#include "libxipc/wire/frame.hh"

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
  return expected_.contains(method_name_of(keyed_name));
}

}  // namespace xipc
