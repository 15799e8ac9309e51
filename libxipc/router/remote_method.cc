#include "libxipc/router/remote_method.hh"

#include "libxipc/calling/destination.hh"
#include "libxipc/router/router.hh"

namespace xipc {

RemoteMethod::RemoteMethod(Router& router, std::string_view target, std::string_view method,
                           std::string_view family)
    : destination_(router.destination(target, family)), name_(method) {}

bool RemoteMethod::is_connected() const { return destination_->session() != nullptr; }

bool RemoteMethod::has_backlog() const { return destination_->has_backlog(); }

bool RemoteMethod::try_call(const ArgsWriter& args, Completion&& done, const CallOptions& options) {
  if (route_ && destination_->try_direct(*route_, args, done, options)) [[likely]] {
    return true;
  }
  destination_->launcher()->catch_up();
  if (!destination_->has_room()) return false;
  route_ = destination_->call(name_, args, std::move(done), options);
  return true;
}

}  // namespace xipc
