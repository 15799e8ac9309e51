#include "libxipc/engine/called_methods.hh"

#include <algorithm>

#include "libxipc/wire/compact_frame.hh"
#include "libxipc/wire/frame.hh"

namespace xipc {

void CalledMethods::remember(std::string_view xrl) {
  last_xrl_ = xrl.size() <= CompactHeader::longest_xrl ? xrl : "";
  last_method_ = nullptr;
}

MethodRecord* CalledMethods::look_up(std::string_view xrl) {
  last_method_ = nullptr;
  if (is_closed_) return nullptr;
  const std::string_view keyed_name = keyed_method_of(xrl);
  Entry* entry = find_in(entries_, method_name_of(keyed_name));
  if (entry == nullptr ||
      std::ranges::find(entry->keyed_names, keyed_name) == entry->keyed_names.end()) {
    entry = accept(keyed_name);
    if (entry == nullptr) return nullptr;
  }
  if (entry->method->handler == nullptr) {
    // A method that has been gone for long comes back with a new record.
    MethodPtr successor = dispatcher_.find(entry->method->name);
    if (!successor) return nullptr;
    entry->method = std::move(successor);
  }
  if (!last_xrl_.empty()) last_method_ = entry->method.get();
  return entry->method.get();
}

CalledMethods::Entry* CalledMethods::accept(std::string_view keyed_name) {
  MethodPtr method = dispatcher_.find_keyed(keyed_name);
  if (!method) {
    if (!dispatcher_.keys().is_expected(keyed_name)) forget_(keyed_name);
    return nullptr;
  }
  forget_withdrawn();
  Entry& entry = entries_[std::string(method_name_of(keyed_name))];
  entry.method = std::move(method);
  // A caller uses one for the class and one for the instance, and the rest are older.
  constexpr std::size_t most_keys = 8;
  if (entry.keyed_names.size() == most_keys) {
    forget_(entry.keyed_names.front());
    entry.keyed_names.erase(entry.keyed_names.begin());
  }
  entry.keyed_names.emplace_back(keyed_name);
  return &entry;
}

/// Names that never come back must not pile up.
void CalledMethods::forget_withdrawn() {
  constexpr std::size_t few = 64;
  if (entries_.size() <= few + (2 * size_after_pruning_)) return;
  std::erase_if(entries_, [this](const auto& named) {
    if (dispatcher_.find(named.second.method->name)) return false;
    for (const std::string& keyed_name : named.second.keyed_names) forget_(keyed_name);
    return true;
  });
  size_after_pruning_ = entries_.size();
}

}  // namespace xipc
