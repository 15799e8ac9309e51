#include "libxipc/finder_client/watches.hh"

#include "interfaces/messages/finder_event_notifier_xif.hh"
#include "interfaces/messages/finder_xif.hh"
#include "libxipc/wire/xrl.hh"

namespace xipc {
namespace {

namespace notifier = xif::finder_event_notifier_v0_1;
using IsEnabled = xif::finder_v0_2::FinderClientEnabledMethod;
using Answer = WatchState::Answer;
using Type = WatchState::Question::Type;

Answer answer_in(const Result<void>& reply) { return reply ? Answer::yes : Answer::refused; }

Answer answer_in(const Result<IsEnabled::ReplyView>& reply) {
  if (!reply) return Answer::refused;
  return reply->enabled ? Answer::yes : Answer::no;
}

}  // namespace

Watches::Watches(std::string own_instance, FinderLink& finder, SessionContext& context,
                 Launcher& launcher)
    : own_instance_(std::move(own_instance)),
      finder_(finder),
      context_(context),
      launcher_(launcher) {}

Subscription Watches::add(Kind kind, std::string_view name, Callback callback) {
  WatchState::Topic topic{kind, name};
  const WatchState::WatcherId watcher = state_.add(topic);
  callbacks_.emplace(watcher, std::make_shared<Callback>(std::move(callback)));
  ask_questions();
  launcher_.post([this] { tell_news(); });
  return Subscription(
      [this, launcher = launcher_.shared_from_this(), topic = std::move(topic), watcher] {
        if (launcher->is_closed()) return;
        state_.remove(topic, watcher);
        ask_questions();
        callbacks_.extract(watcher);
      });
}

void Watches::link_up() {
  is_up_ = true;
  state_.link_up();
  ask_questions();
}

void Watches::link_down() {
  is_up_ = false;
  state_.link_down();
}

void Watches::handle_event(const TargetEvent& event) {
  if (!is_xrl_word(event.instance_name)) return;
  state_.handle_event(event);
  ask_questions();
  tell_news();
}

void Watches::tick(Duration elapsed) {
  state_.tick(elapsed);
  ask_questions();
}

void Watches::clear() {
  link_down();
  std::exchange(callbacks_, {}).clear();
}

template <typename Method>
void Watches::ask(const typename Method::Args& args, const WatchState::Question& question) {
  finder_.ask<Method>(args, [this, question](const Result<typename Method::ReplyView>& reply) {
    if (!is_up_) return;
    if (!reply && question.type == Type::watch && question.topic.first == Kind::by_class) {
      context_.logger.warn("refused watches", reply.error().to_string());
    }
    state_.handle_answer(question, answer_in(reply));
    tell_news();
  });
}

void Watches::ask(const WatchState::Question& question) {
  const auto& [kind, name] = question.topic;
  const bool is_class = kind == Kind::by_class;
  if (question.type == Type::watch && is_class) {
    ask<notifier::RegisterClassEventInterestMethod>({own_instance_, name}, question);
  } else if (question.type == Type::watch) {
    ask<notifier::RegisterInstanceEventInterestMethod>({own_instance_, name}, question);
  } else if (question.type == Type::unwatch && is_class) {
    ask<notifier::DeregisterClassEventInterestMethod>({own_instance_, name}, question);
  } else if (question.type == Type::unwatch) {
    ask<notifier::DeregisterInstanceEventInterestMethod>({own_instance_, name}, question);
  } else {
    const bool is_probe = question.type == Type::probe;
    ask<IsEnabled>({is_probe ? own_instance_ : question.birth.instance_name}, question);
  }
}

void Watches::ask_questions() {
  for (const WatchState::Question& question : state_.take_questions()) {
    if (finder_.is_up()) ask(question);
  }
}

void Watches::tell_news() {
  while (const auto news = state_.take_news()) {
    if (const auto* found = find_in(callbacks_, news->watcher)) {
      const std::shared_ptr<Callback> callback = *found;
      context_.run_callback(*callback, news->event);
    }
  }
}

}  // namespace xipc
