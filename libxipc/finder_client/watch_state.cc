#include "libxipc/finder_client/watch_state.hh"

#include <algorithm>

namespace xipc {
namespace {

using Type = WatchState::Question::Type;

/// Several times the longest that a router waits between attempts to reach the finder.
constexpr Duration return_period = std::chrono::seconds(3);

/// If the finder is this slow for us, others may not be getting through at all.
constexpr Duration slow_answer = std::chrono::seconds(1);

TargetEvent as_birth(bool is_birth, const TargetEvent& event) {
  return {is_birth, event.class_name, event.instance_name};
}

}  // namespace

WatchState::WatcherId WatchState::add(const Topic& topic) {
  Interest& interest = interests_[topic];
  SortedStrings& known = interest.watchers[++last_watcher_];
  for (const auto& [name, instance] : interest.instances) {
    if (instance.belief != Belief::alive) continue;
    known.insert(name);
    news_.push_back({last_watcher_, {true, instance.class_name, name}});
  }
  if (interest.watchers.size() == 1) {
    interest.first_watcher = last_watcher_;
    register_interest(topic, interest);
  }
  return last_watcher_;
}

void WatchState::remove(const Topic& topic, WatcherId watcher) {
  Interest* const interest = find_in(interests_, topic);
  if (interest == nullptr || interest->watchers.erase(watcher) == 0) return;
  if (!interest->watchers.empty()) return;
  if (interest->stage != Interest::Stage::unknown_to_finder) {
    questions_.push_back({Type::unwatch, topic});
  }
  interests_.erase(topic);
}

void WatchState::link_up() {
  if (std::exchange(is_up_, true)) return;
  register_interests();
  if (time_to_return_) probe();
}

void WatchState::link_down() {
  is_up_ = false;
  questions_.clear();
  open_checks_.clear();
  probe_age_.reset();
  for (auto& [topic, interest] : interests_) {
    interest.stage = Interest::Stage::unknown_to_finder;
    std::erase_if(interest.instances,
                  [](const auto& entry) { return entry.second.belief == Belief::doubtful; });
    for (auto& [name, instance] : interest.instances) {
      instance.belief = Belief::missing;
      time_to_return_ = return_period;
    }
  }
}

void WatchState::register_interests() {
  for (auto& [topic, interest] : interests_) register_interest(topic, interest);
}

void WatchState::register_interest(const Topic& topic, Interest& interest) {
  if (!is_up_ || interest.stage != Interest::Stage::unknown_to_finder) return;
  interest.stage = Interest::Stage::asked;
  questions_.push_back({Type::watch, topic, interest.first_watcher});
}

std::vector<WatchState::Interest*> WatchState::interests_in(const TargetEvent& event) {
  std::vector<Interest*> found;
  for (const Topic& topic : {Topic{Kind::by_class, event.class_name}, Topic{Kind::by_class, "*"},
                             Topic{Kind::by_instance, event.instance_name}}) {
    if (Interest* interest = find_in(interests_, topic)) found.push_back(interest);
  }
  return found;
}

void WatchState::handle_event(const TargetEvent& event) {
  if (!is_up_) return;
  if (event.is_birth) {
    handle_birth(event);
  } else {
    handle_death(event);
  }
}

void WatchState::handle_birth(const TargetEvent& birth) {
  bool is_news = false;
  for (Interest* interest : interests_in(birth)) {
    // Until the finder has the watch, the death could be missed. It then tells the birth again.
    if (interest->stage == Interest::Stage::unknown_to_finder) continue;
    const auto entry =
        interest->instances.try_emplace(birth.instance_name, Instance{birth.class_name}).first;
    is_news |= entry->second.belief != Belief::alive;
  }
  if (!is_news) return;
  ++open_checks_[birth.instance_name];
  questions_.push_back({.type = Type::check_birth, .birth = birth});
}

void WatchState::handle_death(const TargetEvent& death) {
  for (Interest* interest : interests_in(death)) {
    const auto instance = interest->instances.extract(death.instance_name);
    if (instance.empty()) continue;
    // One that died before its birth could be checked was alive all the same.
    if (instance.mapped().belief == Belief::doubtful) tell(*interest, as_birth(true, death));
    tell(*interest, death);
  }
}

void WatchState::handle_answer(const Question& question, Answer answer) {
  if (question.type == Type::probe) {
    probe_age_.reset();
  } else if (question.type == Type::check_birth || question.type == Type::check_missing) {
    handle_check(question, answer);
  } else if (Interest* interest = find_in(interests_, question.topic)) {
    // A refusal is asked again at the next tick. For an instance, it only means "not there yet".
    if (question.type == Type::watch && question.first_watcher == interest->first_watcher) {
      interest->stage =
          answer == Answer::yes ? Interest::Stage::registered : Interest::Stage::unknown_to_finder;
    }
  }
}

void WatchState::handle_check(const Question& question, Answer answer) {
  const std::string& name = question.birth.instance_name;
  const bool is_last_word = --open_checks_[name] == 0;
  if (is_last_word) open_checks_.erase(name);

  for (Interest* interest : interests_in(question.birth)) {
    Instance* const instance = find_in(interest->instances, name);
    if (instance == nullptr || instance->belief == Belief::alive) continue;
    if (answer == Answer::yes) {
      if (interest->stage != Interest::Stage::registered) continue;
      instance->belief = Belief::alive;
      tell(*interest, question.birth);
    } else if (instance->belief == Belief::doubtful) {
      // One that the finder no longer knows has a death on its way.
      if (answer == Answer::no && is_last_word) interest->instances.erase(name);
    } else if (question.type == Type::check_missing && is_last_word) {
      if (answer == Answer::no && instance->belief == Belief::missing) {
        instance->belief = Belief::returning;
      } else {
        interest->instances.erase(name);
        tell(*interest, as_birth(false, question.birth));
      }
    }
  }
}

void WatchState::tick(Duration elapsed) {
  if (!is_up_) return;
  register_interests();
  if (!time_to_return_) return;
  if (probe_age_) {
    if ((*probe_age_ += elapsed) >= slow_answer) time_to_return_ = return_period;
    return;
  }
  if ((*time_to_return_ -= elapsed) <= Duration::zero()) check_missing();
  if (time_to_return_) probe();
}

bool WatchState::needs_ticks() const {
  return time_to_return_ || std::ranges::any_of(interests_, [](const auto& entry) {
           return entry.second.stage != Interest::Stage::registered;
         });
}

void WatchState::probe() {
  probe_age_ = Duration::zero();
  questions_.push_back({Type::probe});
}

void WatchState::check_missing() {
  time_to_return_.reset();
  for (const auto& [topic, interest] : interests_) {
    for (const auto& [name, instance] : interest.instances) {
      if (instance.belief != Belief::missing && instance.belief != Belief::returning) continue;
      time_to_return_ = return_period;
      if (!open_checks_.emplace(name, 1).second) continue;
      questions_.push_back(
          {.type = Type::check_missing, .birth = {true, instance.class_name, name}});
    }
  }
}

void WatchState::tell(Interest& interest, const TargetEvent& event) {
  for (auto& [watcher, known] : interest.watchers) {
    const bool is_news = event.is_birth ? known.insert(event.instance_name).second
                                        : known.erase(event.instance_name) != 0;
    if (is_news) news_.push_back({watcher, event});
  }
}

std::optional<WatchState::News> WatchState::take_news() {
  if (news_.empty()) return std::nullopt;
  News first = std::move(news_.front());
  news_.pop_front();
  return first;
}

}  // namespace xipc
