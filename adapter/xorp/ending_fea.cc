#include "adapter/xorp/ending_fea.hh"

#include "adapter/xorp/daemon_handler.hh"

namespace xipc::adapter {
namespace {

/// As xorp_do_run is for a signal, this is for the whole process.
bool& has_had_shutdown_call() {
  static bool has = false;
  return has;
}

/// They are never destroyed, since that would answer them. The limits on held calls bound them.
void leave_unanswered(RawResponder&& responder) {
  static auto& calls = *new std::vector<RawResponder>;
  calls.push_back(std::move(responder));
}

}  // namespace

Handler until_fea_ends(std::string_view method, Handler handler) {
  if (method == shutdown_method) {
    return [serve = std::move(handler)](const PackedArgs& args, RawResponder&& responder) mutable {
      // The FEA's stub refuses a call that has any.
      if (args.count == 0) has_had_shutdown_call() = true;
      serve(args, std::move(responder));
    };
  }
  if (method.starts_with("common/") || method.starts_with("finder_event_observer/")) return handler;
  return [serve = std::move(handler)](const PackedArgs& args, RawResponder&& responder) mutable {
    if (xorp_do_run == 0 || has_had_shutdown_call()) {
      leave_unanswered(std::move(responder));
    } else {
      serve(args, std::move(responder));
    }
  };
}

}  // namespace xipc::adapter
