#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "libxipc/router/destination.hh"
#include "libxipc/router/finder_link.hh"

namespace xipc {

/// The calling side of a router: its destinations by name, and its links by target.
class Destinations {
 public:
  Destinations(SessionGroup& group, Launcher& launcher, FinderLink& finder,
               const Families& families, const RouterOptions& options);

  std::shared_ptr<Destination> get(std::string_view name, std::string_view family = "finder");

  /// A class and its instance resolve alike, so they share a link and one order of calls.
  std::shared_ptr<Link> link_for(const std::vector<Xrl>& resolutions);

  /// With no method, forgets all of the target's.
  void forget(std::string_view name, std::string_view method = {});

  /// See Destination::remind_finder().
  void note_finder_loss();
  void remind_finder();
  [[nodiscard]] bool must_remind_finder() const;

  /// Lets go of the destinations and links that nothing uses.
  void collect_unused();

  [[nodiscard]] std::size_t pending_calls() const;

  /// Whether every call that was made has completed.
  [[nodiscard]] bool is_drained() const;

  /// Fails the calls that wait and all later ones; or with no reason, drops them.
  void close(const std::optional<Error>& reason);

  [[nodiscard]] SessionContext& context() const { return *group_.context(); }
  [[nodiscard]] Launcher& launcher() const { return launcher_; }
  [[nodiscard]] FinderLink& finder() const { return finder_; }
  [[nodiscard]] const RouterOptions& options() const { return options_; }

 private:
  SessionGroup& group_;
  Launcher& launcher_;
  FinderLink& finder_;
  const Families& families_;
  const RouterOptions& options_;
  StringMap<std::shared_ptr<Destination>> destinations_;
  StringMap<std::shared_ptr<Link>> links_;
  std::optional<Error> refusal_;
};

}  // namespace xipc
