#include "libxipc/engine/called_methods.hh"

#include <algorithm>

namespace xipc {

bool CalledMethods::bind(const FrameHeader& header, const std::uint8_t* in, Buffer& room) {
  Bound* const bound = bound_.bind(header, in, room);
  if (bound != nullptr) bound->xrl = text_of({in + FrameHeader::size, header.note_size});
  return bound != nullptr;
}

void CalledMethods::check_keys_again() {
  last_full_.method = nullptr;
  bound_.for_each([](Bound& bound) { bound.method = nullptr; });
}

MethodPtr CalledMethods::look_up(std::string_view xrl) {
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
  return entry->method;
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
    check_keys_again();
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
  check_keys_again();
}

}  // namespace xipc
