#include "libxipc/dispatch/dispatcher.hh"

#include "libxipc/wire/xrl.hh"

namespace xipc {

Subscription Dispatcher::add_method(std::string_view name, std::string_view signature,
                                    Handler handler) {
  return install(&MethodRecord::own_handler, name, signature, std::move(handler));
}

Subscription Dispatcher::install(HandlerSlot slot, std::string_view name,
                                 std::string_view signature, Handler handler) {
  if (!is_method_name(name)) {
    throw SetupError(printable(excerpt(name)) + " cannot be the name of a method");
  }
  forget_withdrawn();
  MethodPtr& entry = methods_[std::string(name)];
  if (!entry) entry = std::make_shared<MethodRecord>(MethodRecord{{.name = std::string(name)}});
  const MethodPtr method = entry;
  if ((*method).*slot) throw SetupError("the method " + method->name + " is offered twice");
  method->signature = signature;
  replace(*method, slot, std::make_unique<Handler>(std::move(handler)));
  return Subscription([weak = weak_from_this(), method, slot] {
    if (const auto self = weak.lock()) self->replace(*method, slot, nullptr);
  });
}

void Dispatcher::replace(MethodRecord& method, HandlerSlot slot, std::unique_ptr<Handler> handler) {
  const bool was_offered = method.handler != nullptr;
  retired_.push_back(std::exchange(method.*slot, std::move(handler)));
  method.handler = (method.own_handler ? method.own_handler : method.default_handler).get();
  if (changed_ && was_offered != (method.handler != nullptr)) changed_(method.name);
  destroy_retired();
}

void Dispatcher::destroy_retired() {
  if (running_ == nullptr) std::exchange(retired_, {}).clear();
}

/// A method that comes back soon keeps its totals, but names that never do must not pile up.
void Dispatcher::forget_withdrawn() {
  constexpr std::size_t few = 256;
  if (methods_.size() < few + (2 * size_after_pruning_)) return;
  std::erase_if(methods_, [this](const auto& entry) {
    const MethodRecord& method = *entry.second;
    if (method.handler != nullptr || method.counters.queued() != 0) return false;
    if (context_->observers.stopwatch.refers_to(method)) return false;
    keys_.remove_all_of(method);
    return true;
  });
  size_after_pruning_ = methods_.size();
}

void Dispatcher::close() {
  changed_ = nullptr;
  for (const auto& entry : SortedStringMap<MethodPtr>(methods_)) {
    replace(*entry.second, &MethodRecord::own_handler, nullptr);
    replace(*entry.second, &MethodRecord::default_handler, nullptr);
  }
}

MethodPtr Dispatcher::find(std::string_view name) {
  const MethodPtr* method = find_in(methods_, name);
  return method != nullptr && (*method)->handler != nullptr ? *method : nullptr;
}

MethodPtr Dispatcher::find_keyed(std::string_view keyed_name) {
  MethodPtr method = keys_.find(keyed_name);
  return method && method->handler != nullptr ? method : nullptr;
}

void Dispatcher::add_key(std::string_view name, std::string keyed_name) {
  if (const MethodPtr* method = find_in(methods_, name)) keys_.add(*method, std::move(keyed_name));
}

}  // namespace xipc
