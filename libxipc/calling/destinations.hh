#pragma once

#include <memory>
#include <optional>
#include <string_view>

#include "libxipc/calling/destination.hh"
#include "libxipc/finder_client/finder_link.hh"

namespace xipc {

/// The calling side of a router: its destinations by name, and its links by target.
class Destinations {
 public:
  /// As in RouterOptions.
  struct Settings {
    Duration spin_limit;
    /// The interface for link-local addresses, which peers give without one.
    std::string zone;
    /// The numeric address at which the finder's host is reached.
    std::string finder_host;
  };

  Destinations(SessionGroup& group, Launcher& launcher, FinderLink& finder, Admission& admission,
               const Families& families, Settings settings);

  std::shared_ptr<Destination> get(std::string_view name, std::string_view family = "finder");

  /// A class and its instance resolve alike, so they share a link and one order of calls.
  std::shared_ptr<Link> link_for(const std::vector<Xrl>& resolutions);

  /// With no method, forgets all of the target's.
  void forget(std::string_view name, std::string_view method = {});

  /// See Resolver.
  void note_finder_loss();
  void remind_finder();
  [[nodiscard]] bool must_remind_finder() const;

  /// Lets go of the destinations and links that nothing uses, and of the memory of bursts.
  void collect_unused();

  /// The calls that somebody still waits for.
  [[nodiscard]] std::size_t pending_calls() const;

  /// Runs `callback` once, from the event loop, when pending_calls() may have become less.
  void on_next_progress(UniqueFunction<void()> callback);
  void note_progress();

  /// Takes a call to a name that has no room. All names together may have twice as many as one.
  bool admit_above_mark(std::size_t bytes);

  /// Fails the calls that wait, and all later ones.
  void close(const Error& reason);

  [[nodiscard]] const std::shared_ptr<SessionContext>& context() const { return group_.context(); }
  [[nodiscard]] Launcher& launcher() const { return launcher_; }
  [[nodiscard]] FinderLink& finder() const { return finder_; }
  [[nodiscard]] const Settings& settings() const { return settings_; }

 private:
  SessionGroup& group_;
  Launcher& launcher_;
  FinderLink& finder_;
  Admission& admission_;
  const Families& families_;
  Settings settings_;
  StringMap<std::shared_ptr<Destination>> destinations_;
  StringMap<std::shared_ptr<Link>> links_;
  /// Never less than the true sum, and counted afresh only when it seems to be at the limit.
  Load above_marks_;
  std::optional<Error> refusal_;
  UniqueFunction<void()> on_progress_;
};

}  // namespace xipc
