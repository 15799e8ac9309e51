// A destination's routes: resolving them, joining them to a link, and retiring them.

#include <fmt/core.h>

#include <algorithm>

#include "libxipc/router/destination.hh"
#include "libxipc/router/destinations.hh"
#include "libxipc/transports/socket_sweeper.hh"
#include "xrl/finder_xif.hh"

namespace xipc {
namespace {

using Resolve = xif::finder_v0_2::ResolveXrlMethod;

Result<std::vector<Xrl>> read_resolutions(const Result<Resolve::ReplyView>& reply) {
  if (!reply) {
    const bool no_finder = reply.error().code == ErrorCode::no_finder;
    return Error{no_finder ? ErrorCode::no_finder : ErrorCode::resolve_failed, reply.error().note};
  }
  std::vector<Xrl> resolutions;
  for (const std::string_view text : reply->resolutions) {
    if (auto xrl = Xrl::parse(text)) resolutions.push_back(std::move(*xrl));
  }
  if (resolutions.empty()) {
    return Error{ErrorCode::resolve_failed, "the finder gave no address that can be read"};
  }
  return resolutions;
}

/// Targets never read the address, and a socket's path would be a third of a small request. It is
/// left out when the target is certainly one of ours. Any other gets what XORP's callers send.
std::string request_xrl(const Xrl& resolution) {
  const bool is_ours = !is_xorp_family(resolution.family) ||
                       (resolution.family == "unix" && is_own_socket_name(resolution.target));
  if (!is_ours) return resolution.to_string();
  return fmt::format("{}:///{}", resolution.family, resolution.method);
}

template <typename Callback>
void ask_to_resolve(FinderLink& finder, std::string_view name, std::string_view method,
                    Callback take_reply) {
  const std::string xrl = fmt::format("finder://{}/{}", name, method);
  finder.call(Resolve::name, Args(pack(Resolve::Args{.xrl = xrl})),
              typed_completion<Resolve>(std::move(take_reply)));
}

}  // namespace

std::shared_ptr<Route> Destination::route_for(std::string_view method) {
  if (last_route_ && last_route_->state == Route::State::ready && last_route_->method == method) {
    return last_route_;
  }
  if (const auto* known = find_in(routes_, method)) return last_route_ = *known;
  auto route = std::make_shared<Route>(Route{.method = std::string(method)});
  routes_.emplace(method, route);
  if (family_ != "finder") {
    attach(route, {Xrl{.target = name_, .method = route->method, .family = family_}});
  } else if (is_xrl_word(name_) && is_method_name(method)) {
    resolve(route);
  } else {
    retire(route, Route::State::failed,
           {ErrorCode::resolve_failed,
            excerpt(fmt::format("{}/{}", name_, method)) + " cannot be the name of an XRL"});
  }
  return route;
}

void Destination::resolve(const std::shared_ptr<Route>& route) {
  auto take_reply = [self = shared_from_this(), route](const Result<Resolve::ReplyView>& reply) {
    if (route->state != Route::State::resolving) return;
    if (auto resolutions = read_resolutions(reply)) {
      self->attach(route, std::move(*resolutions));
    } else {
      self->retire(route, Route::State::failed, resolutions.error());
    }
    self->advance();
  };
  ask_to_resolve(owner_.finder(), name_, route->method, std::move(take_reply));
}

void Destination::remind_finder() {
  if (!must_remind_finder() || is_reminding_finder_) return;
  is_reminding_finder_ = true;
  ask_to_resolve(owner_.finder(), name_, routes_.begin()->first,
                 [self = shared_from_this()](const Result<Resolve::ReplyView>& reply) {
                   self->is_reminding_finder_ = false;
                   self->is_known_to_finder_ = reply.ok();
                 });
}

void Destination::attach(const std::shared_ptr<Route>& route, std::vector<Xrl> resolutions) {
  route->state = Route::State::connecting;
  route->link = last_link_ = owner_.link_for(resolutions);
  route->resolutions = std::move(resolutions);
  route->link->add_observer(weak_from_this());
  follow_link(route);
}

void Destination::link_changed() {
  for (const auto& entry : StringMap<std::shared_ptr<Route>>(routes_)) follow_link(entry.second);
  // When a link fails, the calls that were sent on it hear first, as they were made first.
  if (last_link_ && last_link_->session() != nullptr) {
    advance();
  } else {
    advance_soon();
  }
}

void Destination::follow_link(const std::shared_ptr<Route>& route) {
  if (!route->link) return;
  if (const auto& failure = route->link->failure()) {
    retire(route, Route::State::failed, *failure);
    return;
  }
  CallerSession* const session = route->link->session();
  if (session == nullptr || route->state == Route::State::ready) return;

  // Each family has its own key for the method.
  const auto& resolutions = route->resolutions;
  const auto chosen = std::ranges::find(resolutions, session->peer().family, &Xrl::family);
  route->prefix =
      RequestPrefix(request_xrl(chosen != resolutions.end() ? *chosen : resolutions[0]));
  route->resolutions = {};
  route->state = Route::State::ready;
  if (!owner_.options().trace_calls) route->direct = session;
}

void Destination::forget(std::string_view method) {
  for (const auto& [name, route] : StringMap<std::shared_ptr<Route>>(routes_)) {
    // An answer that is still to come was given after this news, and so takes it into account.
    const bool is_news =
        route->state != Route::State::resolving || refusal_ || launcher_->is_closed();
    if (is_news && (method.empty() || name == method)) retire(route, Route::State::stale);
  }
  advance_soon();
}

void Destination::retire(const std::shared_ptr<Route>& route, Route::State state, Error failure) {
  route->direct = nullptr;
  route->state = state;
  route->failure = std::move(failure);
  route->link.reset();
  routes_.erase(route->method);
  if (routes_.empty()) last_link_.reset();
}

}  // namespace xipc
