#include "libxipc/calling/link.hh"

#include <fmt/format.h>

#include <algorithm>

namespace xipc {
namespace {

Result<std::shared_ptr<const Family>> family_for(const Xrl& resolution, const Families& families) {
  auto family = families.find(resolution.family);
  if (!family || !family->can_reach(resolution.target)) {
    return transport_failed(fmt::format("{}://{} is {}", resolution.family, resolution.target,
                                        family ? "gone, or not local" : "of an unknown family"));
  }
  if (resolution.family != "stcp") return family;
  const auto endpoint = IpEndpoint::split(resolution.target, {});
  const auto allowed = endpoint ? families.allow_clear_text_to(*endpoint) : Result<void>();
  if (!allowed) return allowed.error();
  return family;
}

bool is_for_own_host_only(const Xrl& resolution) {
  const std::string& family = resolution.family;
  if (family != "stcp" && family != "tls") {
    return family == "unix" || family == "pipe" || family == "shm" || family == "inproc";
  }
  const auto endpoint = IpEndpoint::split(resolution.target, {});
  return endpoint && (endpoint->is_loopback() || endpoint->is_wildcard());
}

}  // namespace

/// Every address counts, since a TCP port alone may have passed to another process.
std::string Link::addresses_of(const std::vector<Xrl>& resolutions) {
  std::string addresses;
  for (const Xrl& xrl : resolutions) addresses += fmt::format("{}://{} ", xrl.family, xrl.target);
  return addresses;
}

void Link::connect(const std::vector<Xrl>& resolutions, const Families& families) {
  is_for_own_host_only_ = std::ranges::all_of(resolutions, is_for_own_host_only);
  std::string out_of_reach;
  for (const Xrl& resolution : resolutions) {
    if (auto family = family_for(resolution, families)) {
      // The best comes last, and among equals that is the one registered first.
      const auto place =
          std::ranges::lower_bound(candidates_, (*family)->rank(), {},
                                   [](const Candidate& way) { return way.family->rank(); });
      candidates_.insert(place, {std::move(*family), resolution.target});
    } else {
      out_of_reach += (out_of_reach.empty() ? "" : "; ") + family.error().note;
    }
  }
  if (candidates_.empty()) setbacks_ = out_of_reach;
  try_next();
}

void Link::try_next() {
  while (!candidates_.empty()) {
    const Candidate next = std::move(candidates_.back());
    candidates_.pop_back();
    auto channel = next.family->dial(next.address);
    if (!channel) {
      note_setback(next.family->name(), channel.error());
      continue;
    }
    session_ =
        std::make_shared<CallerSession>(group_.context(), std::move(*channel), next.family->name());
    session_->set_screen(admission_.screen_for_server());
    session_->set_events({.established = weak_call(*this, &Link::handle_established),
                          .closed = weak_call(*this, &Link::handle_closed)});
    session_->on_stale_key(weak_call(*this, &Link::handle_stale_key));
    group_.run(session_, spin_limit_, weak_call(*this, &Link::handle_released));
    return;
  }
  failure_ = transport_failed("cannot reach the target: " + setbacks_);
  if (is_for_own_host_only_) {
    failure_->note +=
        "; it listens only for its own host, so if that is another, start it with a key and "
        "XORP_PF=x,tls, or with XORP_PF=t and its host's address in XORP_FINDER_CLIENT_ADDRESS";
  }
  notify(&Observer::link_changed);
}

void Link::note_setback(std::string_view family, const Error& reason) {
  setbacks_ += fmt::format("{}{}: {}", setbacks_.empty() ? "" : "; ", family, reason.note);
}

void Link::handle_established() {
  if (!setbacks_.empty()) {
    group_.context()->logger.warn("fallbacks", fmt::format("falling back to {}, after {}",
                                                           session_->peer().family, setbacks_));
  }
  is_open_ = true;
  candidates_.clear();
  notify(&Observer::link_changed);
}

void Link::handle_closed(const Error& reason) {
  const auto closed = std::move(session_);
  if (std::exchange(is_open_, false) || reason.code == ErrorCode::aborted) {
    failure_ = reason;
    notify(&Observer::link_changed);
  } else {
    if (is_refusal(reason)) {
      group_.context()->logger.warn(
          "refused targets",
          fmt::format("not calling a target on {}: {}", closed->peer().family, reason.note));
    }
    note_setback(closed->peer().family, reason);
  }
}

/// The next attempt waits until now, as it may need the descriptor that the last one held.
void Link::handle_released() {
  if (!failure_) try_next();
}

void Link::handle_stale_key(std::string_view keyed_method) {
  for (const auto& weak : observers_) {
    if (const auto observer = weak.lock()) observer->link_lost_key(keyed_method);
  }
}

void Link::hang_up() {
  if (session_) session_->close({ErrorCode::aborted, "the connection is no longer needed"});
}

void Link::add_observer(const std::weak_ptr<Observer>& observer) {
  std::erase_if(observers_, [&observer](const std::weak_ptr<Observer>& known) {
    return known.expired() || known.lock() == observer.lock();
  });
  observers_.push_back(observer);
}

void Link::request_progress() {
  if (!is_open_) return;
  session_->on_next_progress([weak = weak_from_this()] {
    if (const auto self = weak.lock()) self->notify(&Observer::link_progressed);
  });
}

void Link::give_up(std::uint32_t seqno) {
  if (!is_open_ || !session_->is_open()) return;
  session_->give_up(seqno);
  on_progress_();
}

void Link::notify(void (Observer::*event)()) {
  on_progress_();
  for (const auto& weak : std::vector(observers_)) {
    if (const auto observer = weak.lock()) ((*observer).*event)();
  }
}

}  // namespace xipc
