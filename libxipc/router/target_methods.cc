#include "libxipc/router/target_methods.hh"

namespace xipc {

detail::KeptArguments::KeptArguments(const PackedArgs& checked, std::size_t struct_size)
    : storage_(struct_size + checked.atoms.left()) {
  const auto copy = std::span(storage_).subspan(struct_size);
  store_bytes(copy.data(), {checked.atoms.at, checked.atoms.left()});
  atoms_ = {checked.count, Reader::over(copy, checked.atoms.max_nesting)};
}

TargetMethods::TargetMethods(MethodHost& host, IfGivenUp if_given_up)
    : host_(host), if_given_up_(if_given_up) {
  if (auto* const context = host.coroutine_context()) {
    scope_ = std::make_shared<detail::CoroutineScope>(*context);
  }
}

TargetMethods::~TargetMethods() {
  if (scope_) scope_->close();
}

}  // namespace xipc
