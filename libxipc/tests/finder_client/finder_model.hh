#pragma once

#include <algorithm>
#include <deque>
#include <set>
#include <variant>

#include "libxipc/finder_client/watch_state.hh"

namespace xipc::test {

/// A finder at the far end of a link whose messages move only when the test says so. Like XORP's,
/// it replays instances that have yet to be enabled.
class FinderModel {
 public:
  using Question = WatchState::Question;
  using Answer = WatchState::Answer;
  using Kind = WatchState::Kind;

  explicit FinderModel(WatchState& state) : state_(state) { state_.link_up(); }

  /// An instance's class is its first letter.
  static TargetEvent event_of(const std::string& name, bool is_birth) {
    return {is_birth, name.substr(0, 1), name};
  }

  static bool covers(const WatchState::Topic& topic, const std::string& name) {
    return topic.second == (topic.first == Kind::by_class ? name.substr(0, 1) : name) ||
           topic.second == "*";
  }

  void add(const std::string& name) { instances_[name] = false; }

  void set_enabled(const std::string& name, bool enabled) {
    if (std::exchange(instances_[name], enabled) != enabled) announce(name, enabled);
  }

  void remove(const std::string& name) {
    if (instances_.erase(name) != 0) announce(name, false);
  }

  void restart() {
    state_.link_down();
    instances_.clear();
    topics_.clear();
    questions_.clear();
    to_watcher_.clear();
    state_.link_up();
  }

  /// Both are false if there was nothing to do.
  bool answer_one() {
    for (Question& question : state_.take_questions()) questions_.push_back(std::move(question));
    if (questions_.empty()) return false;
    const Question question = std::move(questions_.front());
    questions_.pop_front();
    const Answer answer = answer_to(question);
    to_watcher_.emplace_back(std::pair{question, answer});
    if (question.type != Question::Type::watch || answer != Answer::yes) return true;
    for (const auto& [name, enabled] : instances_) {
      if (covers(question.topic, name)) to_watcher_.emplace_back(event_of(name, true));
    }
    return true;
  }

  bool deliver_one() {
    if (to_watcher_.empty()) return false;
    if (const auto* event = std::get_if<TargetEvent>(&to_watcher_.front())) {
      state_.handle_event(*event);
    } else {
      const auto& [question, answer] = std::get<1>(to_watcher_.front());
      state_.handle_answer(question, answer);
    }
    to_watcher_.pop_front();
    return true;
  }

  void settle() {
    while (answer_one() || deliver_one()) {
    }
  }

 private:
  void announce(const std::string& name, bool is_birth) {
    if (std::ranges::any_of(topics_, [&name](const auto& topic) { return covers(topic, name); })) {
      to_watcher_.emplace_back(event_of(name, is_birth));
    }
  }

  Answer answer_to(const Question& question) {
    const auto& [kind, name] = question.topic;
    if (question.type == Question::Type::watch) {
      if (kind == Kind::by_instance && !instances_.contains(name)) return Answer::refused;
      return topics_.insert(question.topic).second ? Answer::yes : Answer::refused;
    }
    if (question.type == Question::Type::unwatch) topics_.erase(question.topic);
    const bool* enabled = find_in(instances_, question.birth.instance_name);
    if (enabled == nullptr) return Answer::refused;
    return *enabled ? Answer::yes : Answer::no;
  }

  WatchState& state_;
  std::map<std::string, bool> instances_;
  std::set<WatchState::Topic> topics_;
  std::deque<Question> questions_;
  std::deque<std::variant<TargetEvent, std::pair<Question, Answer>>> to_watcher_;
};

}  // namespace xipc::test
