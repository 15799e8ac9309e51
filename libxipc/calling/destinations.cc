#include "libxipc/calling/destinations.hh"

#include <fmt/format.h>

#include <algorithm>

#include "libxipc/transports/tls.hh"

namespace xipc {
namespace {

/// Fills in what a target cannot know about the way from here to it.
std::vector<Xrl> as_seen_from_here(std::vector<Xrl> resolutions,
                                   const Destinations::Settings& settings) {
  for (Xrl& xrl : resolutions) {
    if (xrl.family != "stcp" && xrl.family != "tls") continue;
    auto endpoint = IpEndpoint::split(xrl.target, {});
    if (!endpoint) continue;
    if (xrl.family == "tls" && endpoint->host == finders_host)
      endpoint->host = settings.finder_host;
    if (endpoint->needs_zone() && !settings.zone.empty()) endpoint->host += "%" + settings.zone;
    xrl.target = endpoint->to_string();
  }
  return resolutions;
}

}  // namespace

Destinations::Destinations(SessionGroup& group, Launcher& launcher, FinderLink& finder,
                           Admission& admission, const Families& families, Settings settings)
    : group_(group),
      launcher_(launcher),
      finder_(finder),
      admission_(admission),
      families_(families),
      settings_(std::move(settings)) {}

std::shared_ptr<Destination> Destinations::get(std::string_view name, std::string_view family) {
  auto& destination =
      destinations_[family == "finder" ? std::string(name) : fmt::format("{}://{}", family, name)];
  if (!destination) {
    destination = std::make_shared<Destination>(*this, std::string(family), std::string(name));
    if (refusal_) destination->close(*refusal_);
  }
  return destination;
}

std::shared_ptr<Link> Destinations::link_for(const std::vector<Xrl>& resolutions) {
  const std::string addresses = Link::addresses_of(resolutions);
  std::shared_ptr<Link>& link = links_[addresses];
  if (!link || link->failure()) {
    link = std::make_shared<Link>(group_, admission_, addresses, settings_.spin_limit,
                                  [this] { note_progress(); });
    link->connect(as_seen_from_here(resolutions, settings_), families_);
  }
  return link;
}

void Destinations::forget(std::string_view name, std::string_view method) {
  if (const auto* destination = find_in(destinations_, name))
    (*destination)->resolver().forget(method);
}

void Destinations::note_finder_loss() {
  for (const auto& [name, destination] : destinations_) {
    destination->resolver().note_finder_loss(destination->has_backlog());
  }
}

void Destinations::remind_finder() {
  for (const auto& entry : destinations_) entry.second->resolver().remind_finder();
}

bool Destinations::must_remind_finder() const {
  return std::ranges::any_of(destinations_, [](const auto& entry) {
    return entry.second->resolver().must_remind_finder();
  });
}

void Destinations::collect_unused() {
  std::erase_if(destinations_, [](const auto& entry) {
    entry.second->trim();
    return entry.second.use_count() == 1 && entry.second->is_unused();
  });
  std::vector<std::shared_ptr<Link>> unused;
  std::erase_if(links_, [&unused](const auto& entry) {
    if (entry.second.use_count() != 1 || !entry.second->is_idle()) return false;
    unused.push_back(entry.second);
    return true;
  });
  // Hanging up can run callbacks, whose calls may add links.
  for (const auto& link : unused) link->hang_up();
}

std::size_t Destinations::pending_calls() const {
  std::size_t calls = 0;
  for (const auto& entry : links_) calls += entry.second->pending_calls();
  for (const auto& entry : destinations_) calls += entry.second->waiting().calls;
  return calls;
}

void Destinations::on_next_progress(UniqueFunction<void()> callback) {
  on_progress_ = std::move(callback);
  for (const auto& entry : links_) entry.second->request_progress();
}

void Destinations::note_progress() {
  if (on_progress_) launcher_.post(std::move(on_progress_));
}

bool Destinations::admit_above_mark(std::size_t bytes) {
  const Limits& limits = context()->limits;
  const Load for_one{limits.max_waiting_calls, limits.max_waiting_bytes};
  if (!above_marks_.is_below(for_one + for_one)) {
    above_marks_ = {};
    for (const auto& entry : destinations_)
      above_marks_ = above_marks_ + entry.second->above_mark();
    if (!above_marks_.is_below(for_one + for_one)) return false;
  }
  above_marks_ = above_marks_ + Load{1, bytes};
  return true;
}

void Destinations::close(const Error& reason) {
  refusal_ = reason;
  // A dropped callback's destructor may ask for another destination.
  for (const auto& entry : StringMap<std::shared_ptr<Destination>>(destinations_)) {
    entry.second->close(reason);
  }
}

}  // namespace xipc
