#include "libxipc/engine/dispatcher.hh"

#include "libxipc/wire/xrl.hh"

namespace xipc {
namespace {

MethodRecord* if_offered(MethodRecord* method) {
  return method != nullptr && method->handler != nullptr ? method : nullptr;
}

}  // namespace

Subscription Dispatcher::add_method(std::string_view name, std::string_view signature,
                                    Handler handler) {
  return install(&MethodRecord::own_handler, name, signature, std::move(handler));
}

Subscription Dispatcher::install(HandlerSlot slot, std::string_view name,
                                 std::string_view signature, Handler handler) {
  if (!is_method_name(name)) {
    throw SetupError(printable(excerpt(name)) + " cannot be the name of a method");
  }
  auto& [stored_name, method] = *methods_.try_emplace(std::string(name)).first;
  if (method.*slot) throw SetupError("the method " + stored_name + " is offered twice");
  method.name = stored_name;
  method.signature = signature;
  replace(stored_name, slot, std::make_unique<Handler>(std::move(handler)));
  return Subscription([weak = weak_from_this(), key = &stored_name, slot] {
    if (const auto self = weak.lock()) self->replace(*key, slot, nullptr);
  });
}

void Dispatcher::replace(const std::string& name, HandlerSlot slot,
                         std::unique_ptr<Handler> handler) {
  MethodRecord& method = methods_.at(name);
  const bool was_offered = method.handler != nullptr;
  retired_.push_back(std::exchange(method.*slot, std::move(handler)));
  method.handler = (method.own_handler ? method.own_handler : method.default_handler).get();
  if (changed_ && was_offered != (method.handler != nullptr)) changed_(name);
  destroy_retired();
}

void Dispatcher::destroy_retired() {
  if (running_ == nullptr) std::exchange(retired_, {}).clear();
}

void Dispatcher::close() {
  changed_ = nullptr;
  for (const auto& entry : methods_) {
    replace(entry.first, &MethodRecord::own_handler, nullptr);
    replace(entry.first, &MethodRecord::default_handler, nullptr);
  }
}

MethodRecord* Dispatcher::find(std::string_view name) {
  return if_offered(find_in(methods_, name));
}

MethodRecord* Dispatcher::find_keyed(std::string_view keyed_name) {
  for (auto* keys : {&keys_, &previous_keys_}) {
    if (auto* method = find_in(*keys, keyed_name)) return if_offered(*method);
  }
  return nullptr;
}

void Dispatcher::add_key(std::string_view name, std::string keyed_name) {
  keys_.insert_or_assign(std::move(keyed_name), find_in(methods_, name));
}

void Dispatcher::renew_keys() {
  if (!keys_.empty()) previous_keys_ = std::exchange(keys_, {});
}

}  // namespace xipc
