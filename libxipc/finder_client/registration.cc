#include "libxipc/finder_client/registration.hh"

#include <fmt/format.h>

#include "interfaces/messages/common_xif.hh"
#include "interfaces/messages/finder_xif.hh"

namespace xipc {

namespace finder = xif::finder_v0_2;

Registration::Registration(Identity identity, Dispatcher& dispatcher, FinderLink& finder,
                           Launcher& launcher, Events events)
    : identity_(std::move(identity)),
      dispatcher_(dispatcher),
      finder_(finder),
      launcher_(launcher),
      events_(std::move(events)) {}

template <typename Method, typename OnSuccess>
void Registration::ask(const typename Method::Args& args, OnSuccess on_success) {
  ++unanswered_;
  finder_.ask<Method>(args, [this, on_success = std::move(on_success)](
                                const Result<typename Method::ReplyView>& reply) {
    if (stage_ == Stage::left) return;
    --unanswered_;
    if (awaited_ > 0U) --*awaited_;
    if (reply) {
      on_success(reply);
      advance();
    } else if (stage_ == Stage::asking || stage_ == Stage::accepted) {
      stage_ = stage_ == Stage::asking ? Stage::turned_down : Stage::incomplete;
      events_.settled(reply.error());
    }
  });
}

void Registration::link_up() {
  if (stage_ == Stage::left) return;
  unanswered_ = 0;
  awaited_.reset();
  is_registered_ = enabled_ = false;
  registered_.clear();
  introduce();
}

void Registration::leave() {
  if (finder_.is_up() && !identity_.endpoints.empty()) {
    ask<finder::UnregisterFinderClientMethod>({identity_.instance_name}, [](const auto&) {});
  }
  stage_ = Stage::left;
}

void Registration::retry() {
  if (finder_.is_up() && stage_ == Stage::turned_down) introduce();
}

void Registration::introduce() {
  stage_ = Stage::asking;
  if (identity_.endpoints.empty()) {
    ask<xif::common_v0_1::GetStatusMethod>({}, [this](const auto&) { stage_ = Stage::accepted; });
    return;
  }
  // The cookie lets us replace our own record in a finder that has not seen the old link close.
  ask<finder::RegisterFinderClientMethod>({.instance_name = identity_.instance_name,
                                           .class_name = identity_.class_name,
                                           .singleton = identity_.singleton,
                                           .in_cookie = cookie_},
                                          [this](const auto& reply) {
                                            constexpr std::size_t longest_cookie = 255;
                                            cookie_ = reply->out_cookie.substr(0, longest_cookie);
                                            stage_ = Stage::accepted;
                                            dispatcher_.keys().renew();
                                            for (const auto& entry : dispatcher_.methods())
                                              changed_.insert(entry.first);
                                          });
}

void Registration::method_changed(const std::string& name) {
  // A new link begins with every method anyway.
  if (identity_.endpoints.empty() || !finder_.is_up() || stage_ != Stage::accepted) return;
  if (dispatcher_.find(name) || registered_.contains(name)) {
    changed_.insert(name);
  } else {
    changed_.erase(name);
  }
  advance_soon();
}

void Registration::set_enabled(bool enabled) {
  wants_enabled_ = enabled && !identity_.endpoints.empty();
  advance_soon();
}

bool Registration::is_settled() const {
  return finder_.is_up() && stage_ == Stage::accepted && unanswered_ == 0 && changed_.empty() &&
         enabled_ == wants_enabled_;
}

void Registration::advance_soon() {
  if (std::exchange(advance_posted_, true)) return;
  launcher_.post([this] {
    advance_posted_ = false;
    advance();
  });
}

void Registration::advance() {
  if (!finder_.is_up() || stage_ != Stage::accepted) return;
  while (!changed_.empty() && (finder_.has_room() || unanswered_ == 0)) {
    update_method(changed_.extract(changed_.begin()).value());
  }
  advance_enabling();
  if (is_settled()) events_.settled({});
}

/// Nobody is to find us until the finder has taken the methods that were offered before.
void Registration::advance_enabling() {
  const bool has_step_left = !is_registered_ || enabled_ != wants_enabled_;
  if (has_step_left && !awaited_ && changed_.empty()) awaited_ = unanswered_;
  if (awaited_ != 0U) return;
  awaited_.reset();
  if (enabled_ != wants_enabled_) {
    enabled_ = wants_enabled_;
    ask<finder::SetFinderClientEnabledMethod>(
        {.instance_name = identity_.instance_name, .enabled = enabled_}, [](const auto&) {});
    awaited_ = unanswered_;
  } else if (!std::exchange(is_registered_, true)) {
    events_.registered();
  }
}

void Registration::update_method(const std::string& name) {
  const std::string xrl = fmt::format("finder://{}/{}", identity_.instance_name, name);
  const MethodPtr method = dispatcher_.find(name);
  // A method that came back with a new record has lost its keys, and needs others.
  if (const auto* known = find_in(registered_, name);
      known && (!method || known->lock() != method)) {
    registered_.erase(name);
    ask<finder::RemoveXrlMethod>({.xrl = xrl}, [](const auto&) {});
  }
  if (method && registered_.emplace(name, method).second) {
    for (const Endpoint& endpoint : identity_.endpoints) {
      ask<finder::AddXrlMethod>(
          {.xrl = xrl, .protocol_name = endpoint.family, .protocol_args = endpoint.address},
          [this, name, awaited = dispatcher_.keys().expect(name)](const auto& reply) {
            dispatcher_.add_key(name, std::string(reply->resolved_xrl_method_name));
          });
    }
  }
}

}  // namespace xipc
