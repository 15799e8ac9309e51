#include "libxipc/router/watches.hh"

#include <algorithm>

#include "libxipc/wire/xrl.hh"
#include "xrl/finder_event_notifier_xif.hh"
#include "xrl/finder_xif.hh"

namespace xipc {
namespace {

namespace notifier = xif::finder_event_notifier_v0_1;

/// Several times the longest that a router waits between attempts to reach the finder.
constexpr Duration time_to_return = std::chrono::seconds(3);

/// Passes on only the events that are news to this one watcher.
class Watcher {
 public:
  explicit Watcher(Watches::Callback callback) : callback_(std::move(callback)) {}

  void operator()(const TargetEvent& event) {
    if (event.is_birth ? known_.insert(event.instance_name).second
                       : known_.erase(event.instance_name) != 0) {
      callback_(event);
    }
  }

 private:
  Watches::Callback callback_;
  SortedStrings known_;
};

}  // namespace

Watches::Watches(std::string own_instance, SessionContext& context, Launcher& launcher)
    : own_instance_(std::move(own_instance)), context_(context), launcher_(launcher) {}

Subscription Watches::add(Kind kind, std::string_view name, Callback callback) {
  Topic topic{kind, name};
  std::shared_ptr<Interest>& interest = interests_[topic];
  if (!interest) {
    interest = std::make_shared<Interest>();
    register_interest(topic, interest);
  } else {
    // The newcomer needs the births that the others have had. They will ignore them.
    launcher_.post([this, interest] {
      for (const auto& [instance_name, instance] : SortedStringMap<Instance>(interest->instances)) {
        if (instance.belief == Belief::doubtful) continue;
        interest->watchers.notify(context_, {true, instance.class_name, instance_name});
      }
    });
  }
  return Subscription([this, launcher = launcher_.shared_from_this(), topic = std::move(topic),
                       remove = interest->watchers.insert(Watcher(std::move(callback)))] {
    remove();
    if (!launcher->is_closed()) remove_if_unwatched(topic);
  });
}

void Watches::remove_if_unwatched(const Topic& topic) {
  const auto* interest = find_in(interests_, topic);
  if (interest == nullptr || !(*interest)->watchers.empty()) return;
  if ((*interest)->stage != Interest::Stage::unknown_to_finder) {
    const auto ignore = [](const Result<void>& /*it may have been refused*/) {};
    if (topic.first == Kind::by_class) {
      session_->call<notifier::DeregisterClassEventInterestMethod>(
          "finder", {own_instance_, topic.second}, ignore);
    } else {
      session_->call<notifier::DeregisterInstanceEventInterestMethod>(
          "finder", {own_instance_, topic.second}, ignore);
    }
  }
  interests_.erase(topic);
}

void Watches::register_interest(const Topic& topic, const std::shared_ptr<Interest>& interest) {
  if (session_ == nullptr || interest->stage != Interest::Stage::unknown_to_finder) return;
  interest->stage = Interest::Stage::asked;
  auto note_answer = [this, interest, kind = topic.first](const Result<void>& answer) {
    if (session_ == nullptr) return;
    // A refusal is asked again at the next tick. For an instance, it only means "not there yet".
    interest->stage = answer ? Interest::Stage::registered : Interest::Stage::unknown_to_finder;
    if (!answer && kind == Kind::by_class) {
      context_.logger.warn("refused watches", answer.error().to_string());
    }
  };
  if (topic.first == Kind::by_class) {
    session_->call<notifier::RegisterClassEventInterestMethod>(
        "finder", {own_instance_, topic.second}, std::move(note_answer));
  } else {
    session_->call<notifier::RegisterInstanceEventInterestMethod>(
        "finder", {own_instance_, topic.second}, std::move(note_answer));
  }
}

void Watches::link_up(FinderSession& session) {
  if (std::exchange(session_, &session) != nullptr) return;
  grace_left_ = time_to_return;
  for (const auto& [topic, interest] : interests_) register_interest(topic, interest);
}

void Watches::link_down() {
  session_ = nullptr;
  for (const auto& [topic, interest] : interests_) {
    interest->stage = Interest::Stage::unknown_to_finder;
    std::erase_if(interest->instances,
                  [](const auto& entry) { return entry.second.belief == Belief::doubtful; });
    for (auto& [name, instance] : interest->instances) instance.belief = Belief::missing;
  }
}

std::vector<std::shared_ptr<Watches::Interest>> Watches::interests_in(
    const TargetEvent& event) const {
  std::vector<std::shared_ptr<Interest>> found;
  for (const Topic& topic : {Topic{Kind::by_class, event.class_name}, Topic{Kind::by_class, "*"},
                             Topic{Kind::by_instance, event.instance_name}}) {
    if (const auto* interest = find_in(interests_, topic)) found.push_back(*interest);
  }
  return found;
}

void Watches::handle_event(const TargetEvent& event) {
  if (session_ == nullptr || !is_xrl_word(event.instance_name)) return;
  if (event.is_birth) {
    check_birth(event);
    return;
  }
  for (const auto& interest : interests_in(event)) {
    if (interest->instances.erase(event.instance_name) == 0) continue;
    // One that died before its birth could be checked was alive all the same.
    interest->watchers.notify(context_, {true, event.class_name, event.instance_name});
    interest->watchers.notify(context_, event);
  }
}

void Watches::check_birth(const TargetEvent& event) {
  const auto interests = interests_in(event);
  if (interests.empty()) return;
  for (const auto& interest : interests) {
    interest->instances.try_emplace(event.instance_name, Instance{event.class_name});
  }
  using Method = xif::finder_v0_2::FinderClientEnabledMethod;
  session_->call<Method>("finder", {event.instance_name},
                         [this, event](const Result<Method::Reply>& reply) {
                           if (reply && reply->enabled) confirm_birth(event);
                         });
}

void Watches::confirm_birth(const TargetEvent& event) {
  for (const auto& interest : interests_in(event)) {
    if (Instance* instance = find_in(interest->instances, event.instance_name)) {
      instance->belief = Belief::alive;
      interest->watchers.notify(context_, event);
    }
  }
}

void Watches::tick(Duration elapsed) {
  if (session_ == nullptr) return;
  for (const auto& [topic, interest] : interests_) register_interest(topic, interest);
  if (grace_left_ <= Duration::zero()) return;
  grace_left_ -= elapsed;
  if (grace_left_ <= Duration::zero()) bury_missing();
}

bool Watches::needs_ticks() const {
  return grace_left_ > Duration::zero() || std::ranges::any_of(interests_, [](const auto& entry) {
           return entry.second->stage != Interest::Stage::registered;
         });
}

void Watches::bury_missing() {
  std::vector<std::pair<std::shared_ptr<Interest>, TargetEvent>> deaths;
  for (const auto& [topic, interest] : interests_) {
    std::erase_if(interest->instances, [&deaths, interest = interest](const auto& entry) {
      if (entry.second.belief != Belief::missing) return false;
      deaths.push_back({interest, {false, entry.second.class_name, entry.first}});
      return true;
    });
  }
  for (const auto& [interest, death] : deaths) interest->watchers.notify(context_, death);
}

void Watches::clear() {
  session_ = nullptr;
  for (const auto& [topic, interest] : std::exchange(interests_, {})) interest->watchers.clear();
}

}  // namespace xipc
