#include "libxipc/calling/resolver.hh"

#include <fmt/format.h>

#include <algorithm>

#include "interfaces/messages/finder_xif.hh"
#include "libxipc/calling/destinations.hh"
#include "libxipc/transports/socket_sweeper.hh"

namespace xipc {
namespace {

using Resolve = xif::finder_v0_2::ResolveXrlMethod;
using Resolutions = Result<std::vector<Xrl>>;

Resolutions read_resolutions(const Result<Resolve::ReplyView>& reply) {
  if (!reply) {
    ErrorCode code = reply.error().code;
    if (code == ErrorCode::transport_failed) code = ErrorCode::no_finder;
    const bool was_not_asked = code == ErrorCode::no_finder || code == ErrorCode::no_room;
    return Error{was_not_asked ? code : ErrorCode::resolve_failed, reply.error().note};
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
                    Callback callback) {
  const std::string xrl = fmt::format("finder://{}/{}", name, method);
  finder.call(Resolve::name, Args(pack(Resolve::Args{.xrl = xrl})),
              typed_completion<Resolve>(
                  [callback = std::move(callback)](const Result<Resolve::ReplyView>& reply) {
                    callback(read_resolutions(reply));
                  }));
}

}  // namespace

void Resolver::resolve(const RoutePtr& route) {
  if (family_ != "finder") {
    attach(route, {Xrl{.target = name_, .method = route->method, .family = family_}});
    return;
  }
  if (!is_xrl_word(name_) || !is_method_name(route->method)) {
    routes_.fail(route, {ErrorCode::resolve_failed,
                         excerpt(name_ + "/" + route->method) + " cannot be the name of an XRL"});
    return;
  }
  ask_to_resolve(owner_.finder(), name_, route->method,
                 [self = shared_from_this(), route](Resolutions resolutions) {
                   if (route->state != Route::State::resolving) return;
                   if (resolutions) {
                     self->attach(route, std::move(*resolutions));
                   } else {
                     self->routes_.fail(route, resolutions.error());
                   }
                   self->link_progressed();
                 });
}

void Resolver::use_link(std::shared_ptr<Link> link) {
  link_ = std::move(link);
  session_ = link_ ? link_->session() : nullptr;
}

void Resolver::attach(const RoutePtr& route, std::vector<Xrl> resolutions) {
  const std::shared_ptr<Link> link = owner_.link_for(resolutions);
  if (link != link_ && family_ == "finder") routes_.forget();
  route->state = Route::State::connecting;
  route->link = link;
  use_link(link);
  route->resolutions = std::move(resolutions);
  link->add_observer(weak_from_this());
  take_link_state(route);
}

void Resolver::take_link_state(const RoutePtr& route) {
  if (!route->link) return;
  if (const auto failure = route->link->failure()) {
    routes_.fail(route, *failure);
    return;
  }
  CallerSession* const open = route->link->session();
  if (open == nullptr || route->state == Route::State::ready) return;

  // Each family has its own key for the method.
  const auto& resolutions = route->resolutions;
  const auto found = std::ranges::find(resolutions, open->peer().family, &Xrl::family);
  const Xrl& chosen = found != resolutions.end() ? *found : resolutions[0];
  route->prefix = RequestPrefix(request_xrl(chosen));
  route->keyed_method = chosen.method;
  route->resolutions = {};
  route->state = Route::State::ready;
  route->direct = open;
}

void Resolver::link_changed() {
  if (is_closed_) return;
  for (const RoutePtr& route : routes_.all()) take_link_state(route);
  use_link(routes_.empty() ? nullptr : link_);
  if (session_ != nullptr) {
    events_.advance();
  } else {
    events_.link_failed();
  }
}

void Resolver::link_progressed() {
  if (routes_.empty()) use_link(nullptr);
  if (!is_closed_) events_.advance();
}

void Resolver::link_lost_key(std::string_view keyed_method) {
  if (is_closed_ || family_ != "finder") return;
  if (keyed_method.empty()) {
    // The other routes may well be good, so they go only if they can be replaced.
    if (owner_.finder().is_up() && is_known_to_finder_) forget();
    return;
  }
  const Route* const route = routes_.find(method_name_of(keyed_method));
  if (route != nullptr && route->keyed_method == keyed_method) forget(method_name_of(keyed_method));
}

void Resolver::forget(std::string_view method) {
  routes_.forget(method);
  if (routes_.empty()) use_link(nullptr);
  if (!is_closed_) events_.advance_soon();
}

void Resolver::note_finder_loss(bool has_backlog) {
  is_known_to_finder_ = false;
  if (family_ != "finder" || has_backlog) return;
  for (const RoutePtr& route : routes_.all()) {
    if (!route->has_shown_key) forget(route->method);
  }
}

void Resolver::remind_finder() {
  if (!must_remind_finder() || std::exchange(is_reminding_finder_, true)) return;
  // Each method has its turn, since any may have been withdrawn.
  const std::vector<RoutePtr> routes = routes_.all();
  ask_to_resolve(owner_.finder(), name_, routes[reminders_++ % routes.size()]->method,
                 [self = shared_from_this()](const Resolutions& resolutions) {
                   self->is_reminding_finder_ = false;
                   self->is_known_to_finder_ = resolutions.ok();
                   if (resolutions && self->link_ && !self->link_->leads_to(*resolutions)) {
                     self->forget();
                   }
                 });
}

void Resolver::close() {
  is_closed_ = true;
  routes_.clear();
  use_link(nullptr);
}

}  // namespace xipc
