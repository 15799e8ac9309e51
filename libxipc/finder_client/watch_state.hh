#pragma once

// Turns what finders say into one clean story for each watcher. It does no I/O and reads no clock:
// it is told what happened, and says what to ask the finder and what to tell whom.
//
// XORP's finder repeats births, and replays instances that are not enabled. So each birth is
// checked before it is passed on.
//
// A finder that returns knows nothing of what happened without it, so the instances that lived
// under the last one are missing until they register again. They get three seconds for that, which
// pass only while the finder answers promptly. Then it is asked about each, and only its word makes
// a death.

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "libxipc/base/string_map.hh"
#include "libxipc/engine/limits.hh"
#include "libxipc/finder_client/events.hh"

namespace xipc {

class WatchState {
 public:
  enum class Kind : std::uint8_t { by_class, by_instance };
  using Topic = std::pair<Kind, std::string>;
  using WatcherId = std::uint64_t;

  struct Question {
    enum class Type : std::uint8_t {
      watch,
      unwatch,
      /// Any question will do, to see whether the finder answers.
      probe,
      /// These two ask whether an instance is enabled.
      check_birth,
      check_missing,
    };

    Type type = Type::probe;
    Topic topic{};
    /// Tells a topic that is watched anew from its earlier self.
    WatcherId first_watcher = 0;
    TargetEvent birth{};
  };

  enum class Answer : std::uint8_t { yes, no, refused };

  struct News {
    WatcherId watcher = 0;
    TargetEvent event;
  };

  WatcherId add(const Topic& topic);
  void remove(const Topic& topic, WatcherId watcher);

  /// Calling either again changes nothing. No answer from an earlier link may follow.
  void link_up();
  void link_down();

  void handle_event(const TargetEvent& event);
  void handle_answer(const Question& question, Answer answer);
  void tick(Duration elapsed);
  [[nodiscard]] bool needs_ticks() const;

  /// Both are to be passed on in order.
  std::vector<Question> take_questions() { return std::exchange(questions_, {}); }
  std::optional<News> take_news();

 private:
  enum class Belief : std::uint8_t {
    /// Announced, but not yet found enabled. Watchers have not heard of it.
    doubtful,
    alive,
    /// Alive under the last finder, and not yet found under this one.
    missing,
    /// Missing, and found registered but not enabled. It gets one more period to finish.
    returning,
  };

  struct Instance {
    std::string class_name;
    Belief belief = Belief::doubtful;
  };

  struct Interest {
    enum class Stage : std::uint8_t { unknown_to_finder, asked, registered };

    /// For each watcher, the instances that it believes to be alive.
    std::map<WatcherId, SortedStrings> watchers;
    SortedStringMap<Instance> instances;
    WatcherId first_watcher = 0;
    Stage stage = Stage::unknown_to_finder;
  };

  void register_interests();
  void register_interest(const Topic& topic, Interest& interest);
  std::vector<Interest*> interests_in(const TargetEvent& event);
  void handle_birth(const TargetEvent& birth);
  void handle_death(const TargetEvent& death);
  void handle_check(const Question& question, Answer answer);
  void check_missing();
  void probe();
  void tell(Interest& interest, const TargetEvent& event);

  std::map<Topic, Interest> interests_;
  WatcherId last_watcher_ = 0;
  std::vector<Question> questions_;
  std::deque<News> news_;

  // The state of the current link.
  bool is_up_ = false;
  /// By instance, the checks that the finder has yet to answer.
  StringMap<std::size_t> open_checks_;
  /// Set while any instance may be missing.
  std::optional<Duration> time_to_return_;
  /// Set while a probe is unanswered.
  std::optional<Duration> probe_age_;
};

}  // namespace xipc
