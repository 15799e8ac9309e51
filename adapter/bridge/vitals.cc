#include "adapter/bridge/vitals.hh"

#include "interfaces/messages/xipc_health_xif.hh"

namespace xipc::adapter {
namespace {

using GetVitals = xif::xipc_health_v0_1::GetVitalsMethod;

/// IPv4 and IPv6 have an interface each, and so a feed each.
std::pair<std::string, std::string> feed_of(const Callee& callee) {
  const std::string& method = callee.method.name();
  return {callee.target, method.substr(0, method.find('/'))};
}

/// The RIB ends a feed for good on any error but a 102.
bool ends_feed(const Outcome& outcome) {
  return outcome.error != nullptr && outcome.error->code != ErrorCode::command_failed;
}

}  // namespace

Vitals::Vitals(Router& router)
    : is_manager_(router.class_name() == "rtrmgr"),
      method_(serve<GetVitals>(router, [this](const auto& /*args*/, auto responder) {
        GetVitals::Reply reply;
        for (const auto& [name, wanted] : modules_) {
          if (wanted == Wanted::running) reply.modules.push_back(name);
        }
        for (const auto& [feed, error] : broken_feeds_) {
          reply.feed_targets.push_back(feed.first);
          reply.feed_errors.push_back(error);
        }
        responder.reply(reply);
      })) {}

void Vitals::follow(const std::shared_ptr<Callee>& callee, Completion& done) {
  if (is_manager_) {
    follow_module(callee, done);
  } else if (callee->method.name().starts_with("redist")) {
    follow_feed(callee, done);
  }
}

/// A feed is whole again once routes are sent to its target anew.
void Vitals::follow_feed(const std::shared_ptr<Callee>& callee, Completion& done) {
  if (!broken_feeds_.empty()) broken_feeds_.erase(feed_of(*callee));
  done = [this, callee, done = std::move(done)](const Outcome& outcome) mutable {
    if (ends_feed(outcome)) broken_feeds_.try_emplace(feed_of(*callee), outcome.error->to_string());
    done(outcome);
  };
}

/// The manager asks each module that it starts for its status. It tells each that it stops to shut
/// down, even one that has died, and then asks on until that has gone.
void Vitals::follow_module(const std::shared_ptr<Callee>& callee, Completion& done) {
  if (callee->method.name() == "common/0.1/shutdown") {
    modules_[callee->class_name] = Wanted::stopped;
    return;
  }
  done = [this, callee, done = std::move(done)](const Outcome& outcome) mutable {
    note_answer(*callee, outcome.error == nullptr);
    done(outcome);
  };
}

void Vitals::note_answer(const Callee& callee, bool has_succeeded) {
  const bool is_status = callee.method.name() == "common/0.1/get_status";
  const auto module = modules_.find(callee.class_name);
  if (module == modules_.end()) {
    if (is_status && has_succeeded) modules_.emplace(callee.class_name, Wanted::running);
  } else if (module->second == Wanted::stopped) {
    if (is_status && !has_succeeded) modules_.erase(module);
    // The MFEA outlives its shutdown, and is then started again in place.
    if (!is_status && has_succeeded) module->second = Wanted::running;
  }
}

}  // namespace xipc::adapter
