// A destination's routes: resolving them, and joining them to a link.

#include <fmt/format.h>

#include <algorithm>

#include "interfaces/messages/finder_xif.hh"
#include "libxipc/calling/destination.hh"
#include "libxipc/calling/destinations.hh"
#include "libxipc/transports/compact_mark.hh"
#include "libxipc/transports/socket_sweeper.hh"

namespace xipc {
namespace {

using Resolve = xif::finder_v0_2::ResolveXrlMethod;

Result<std::vector<Xrl>> read_resolutions(const Result<Resolve::ReplyView>& reply) {
  if (!reply) {
    const ErrorCode code = reply.error().code;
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

RequestPrefix request_prefix(const Xrl& resolution) {
  const bool is_compact = offers_compact_frames(resolution.family, resolution.target);
  return RequestPrefix(request_xrl(resolution),
                       is_compact ? RequestPrefix::Repeats::compact : RequestPrefix::Repeats::full);
}

template <typename Callback>
void ask_to_resolve(FinderLink& finder, std::string_view name, std::string_view method,
                    Callback take_reply) {
  const std::string xrl = fmt::format("finder://{}/{}", name, method);
  finder.call(Resolve::name, Args(pack(Resolve::Args{.xrl = xrl})),
              typed_completion<Resolve>(std::move(take_reply)));
}

}  // namespace

void Destination::resolve(const RoutePtr& route) {
  if (family_ != "finder") {
    attach(route, {Xrl{.target = name_, .method = route->method, .family = family_}});
    return;
  }
  if (!is_xrl_word(name_) || !is_method_name(route->method)) {
    routes_.fail(route, {ErrorCode::resolve_failed,
                         excerpt(name_ + "/" + route->method) + " cannot be the name of an XRL"});
    return;
  }
  auto take_reply = [self = shared_from_this(), route](const Result<Resolve::ReplyView>& reply) {
    if (route->state != Route::State::resolving) return;
    if (auto resolutions = read_resolutions(reply)) {
      self->attach(route, std::move(*resolutions));
    } else {
      self->routes_.fail(route, resolutions.error());
    }
    self->advance();
  };
  ask_to_resolve(owner_.finder(), name_, route->method, std::move(take_reply));
}

void Destination::note_finder_loss() {
  is_known_to_finder_ = false;
  if (family_ != "finder" || !backlog_.empty()) return;
  for (const RoutePtr& route : routes_.all()) {
    if (!route->has_shown_key) forget(route->method);
  }
}

void Destination::remind_finder() {
  if (!must_remind_finder() || is_reminding_finder_) return;
  is_reminding_finder_ = true;
  ask_to_resolve(owner_.finder(), name_, routes_.any_method(),
                 [self = shared_from_this()](const Result<Resolve::ReplyView>& reply) {
                   self->is_reminding_finder_ = false;
                   self->is_known_to_finder_ = reply.ok();
                 });
}

void Destination::attach(const RoutePtr& route, std::vector<Xrl> resolutions) {
  route->state = Route::State::connecting;
  route->link = last_link_ = owner_.link_for(resolutions);
  route->resolutions = std::move(resolutions);
  route->link->add_observer(weak_from_this());
  take_link_state(route);
}

void Destination::link_changed() {
  for (const RoutePtr& route : routes_.all()) take_link_state(route);
  // When a link fails, the calls that were sent on it hear first, as they were made first.
  if (session() != nullptr) {
    advance();
  } else {
    advance_soon();
  }
}

void Destination::take_link_state(const RoutePtr& route) {
  if (!route->link) return;
  if (const auto& failure = route->link->failure()) {
    routes_.fail(route, *failure);
    return;
  }
  CallerSession* const open = route->link->session();
  if (open == nullptr || route->state == Route::State::ready) return;

  // Each family has its own key for the method.
  const auto& resolutions = route->resolutions;
  const auto chosen = std::ranges::find(resolutions, open->peer().family, &Xrl::family);
  route->prefix = request_prefix(chosen != resolutions.end() ? *chosen : resolutions[0]);
  route->resolutions = {};
  route->state = Route::State::ready;
  route->direct = open;
}

void Destination::forget(std::string_view method) {
  routes_.forget(method);
  if (routes_.empty()) last_link_.reset();
  advance_soon();
}

}  // namespace xipc
