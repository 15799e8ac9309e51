// What watchers hear, beside what really happened.

#include "libxipc/tests/finder_client/finder_model.hh"
#include "libxipc/tests/support/properties.hh"

namespace xipc::test {
namespace {

using namespace std::chrono_literals;
using Kind = WatchState::Kind;

/// Targets start, live and die, while watchers come and go and the finder lags and restarts.
class Scene {
 public:
  explicit Scene(bool has_restarts) : has_restarts_(has_restarts) {
    witness_ = watch({Kind::by_class, "*"});
    finder_.settle();
  }

  void play(std::uint32_t step) {
    const std::uint32_t choice = step / 16;
    // clang-format off
    switch (step % 16) {
      case 0: case 1: start_target(choice); break;
      case 2: case 3: case 4: age_target(choice); break;
      case 5: watch(any_topic(choice)); break;
      case 6: unwatch(choice); break;
      case 7: state_.tick(1s); break;
      case 8: if (has_restarts_ && choice % 3 == 0) restart_finder(); break;
      case 9: case 10: case 11: let_finder_work(); break;
      default: finder_.deliver_one();
    }
    // clang-format on
    hear_news();
  }

  void finish() {
    let_finder_work();
    for (int second = 0; second < 15; ++second) {
      finder_.settle();
      state_.tick(1s);
    }
    hear_news();
    for (const auto& [id, watcher] : watchers_) {
      for (const auto& [name, life] : truth_) {
        const bool should_know = life == Life::alive && FinderModel::covers(watcher.topic, name);
        RC_ASSERT(watcher.alive.contains(name) == should_know);
        if (id == witness_ && !has_restarts_) {
          RC_ASSERT(watcher.born.contains(name) == (life != Life::starting));
        }
      }
    }
  }

 private:
  enum class Life : std::uint8_t { starting, alive, dead };

  struct Watcher {
    WatchState::Topic topic;
    SortedStrings born{};
    SortedStrings alive{};
  };

  void start_target(std::uint32_t choice) {
    names_.push_back((choice % 2 == 0 ? "a" : "b") + std::to_string(names_.size()));
    truth_[names_.back()] = Life::starting;
    if (!must_return_) finder_.add(names_.back());
  }

  void age_target(std::uint32_t choice) {
    if (names_.empty()) return;
    const std::string& name = names_[choice % names_.size()];
    Life& life = truth_[name];
    life = life == Life::starting ? Life::alive : Life::dead;
    if (must_return_) return;
    if (life == Life::alive) {
      finder_.set_enabled(name, true);
    } else {
      finder_.remove(name);
    }
  }

  WatchState::Topic any_topic(std::uint32_t choice) const {
    if (choice % 2 == 0 && !names_.empty())
      return {Kind::by_instance, names_[choice / 2 % names_.size()]};
    return {Kind::by_class, std::string(1, "ab*"[choice / 2 % 3])};
  }

  WatchState::WatcherId watch(const WatchState::Topic& topic) {
    return watchers_.emplace(state_.add(topic), Watcher{topic}).first->first;
  }

  void unwatch(std::uint32_t choice) {
    const auto chosen = std::next(watchers_.begin(), choice % watchers_.size());
    if (chosen->first == witness_) return;
    state_.remove(chosen->second.topic, chosen->first);
    watchers_.erase(chosen);
  }

  void restart_finder() {
    finder_.restart();
    must_return_ = true;
  }

  /// However long a new finder stalls, the targets get through to it as soon as the watcher does.
  void let_finder_work() {
    finder_.answer_one();
    if (!std::exchange(must_return_, false)) return;
    for (const auto& [name, life] : truth_) {
      if (life != Life::dead) finder_.add(name);
      if (life == Life::alive) finder_.set_enabled(name, true);
    }
  }

  void hear_news() {
    while (const auto news = state_.take_news()) {
      Watcher& watcher = watchers_.at(news->watcher);
      const std::string& name = news->event.instance_name;
      RC_ASSERT(FinderModel::covers(watcher.topic, name));
      if (news->event.is_birth) {
        RC_ASSERT(truth_[name] != Life::starting && watcher.born.insert(name).second);
        watcher.alive.insert(name);
      } else {
        RC_ASSERT(truth_[name] == Life::dead && watcher.alive.erase(name) == 1U);
      }
    }
  }

  bool has_restarts_;
  WatchState state_;
  FinderModel finder_{state_};
  std::vector<std::string> names_;
  std::map<std::string, Life> truth_;
  std::map<WatchState::WatcherId, Watcher> watchers_;
  WatchState::WatcherId witness_ = 0;
  bool must_return_ = false;
};

void check_scenes(bool has_restarts) {
  check_seeded([has_restarts] {
    Scene scene(has_restarts);
    for (const std::uint32_t step : any_script()) scene.play(step);
    scene.finish();
  });
}

TEST(Watchers, HearEachTrueBirthAndDeathOnceAndNoFalseOne) { check_scenes(false); }

TEST(Watchers, HearNothingFalseAndEndUpRightThoughTheFinderRestartsAndStalls) {
  check_scenes(true);
}

class AfterARestart : public testing::Test {
 protected:
  AfterARestart() {
    state.add({Kind::by_class, "a"});
    finder.set_enabled("a1", true);
    finder.settle();
    EXPECT_TRUE(state.take_news().value().event.is_birth);
    finder.restart();
  }

  /// With a finder that answers at once.
  int seconds_until_death() {
    for (int seconds = 1; seconds < 60; ++seconds) {
      finder.settle();
      state.tick(1s);
      finder.settle();
      if (const auto news = state.take_news()) return news->event.is_birth ? -1 : seconds;
    }
    return 0;
  }

  WatchState state;
  FinderModel finder{state};
};

TEST_F(AfterARestart, TheTimeToReturnBeginsWhenTheFinderAnswers) {
  for (int second = 0; second < 100; ++second) state.tick(1s);
  EXPECT_EQ(seconds_until_death(), 3);
}

TEST_F(AfterARestart, OneThatHasBegunToRegisterGetsASecondPeriod) {
  finder.add("a1");
  EXPECT_EQ(seconds_until_death(), 6);
}

TEST_F(AfterARestart, ANewWatcherHearsOfAMissingInstanceOnlyOnceItIsBack) {
  const auto newcomer = state.add({Kind::by_class, "a"});
  finder.settle();
  EXPECT_FALSE(state.take_news());
  finder.set_enabled("a1", true);
  finder.settle();
  EXPECT_EQ(state.take_news().value().watcher, newcomer);
  EXPECT_EQ(seconds_until_death(), 0);
  EXPECT_FALSE(state.needs_ticks());
}

}  // namespace
}  // namespace xipc::test
