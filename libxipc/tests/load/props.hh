#pragma once

// What the load tests need from Asio, behind one file so that the others compile quickly.

#include <functional>
#include <memory>
#include <string>

#include "libxipc/tests/faults/scene.hh"

namespace xipc::test {

/// How long a test waits for something that a fault would keep from ever happening.
inline constexpr Duration patience = 10s;

/// The number that the docs give the outcome: 100 for success.
template <typename Values>
int code_of(const Result<Values>& result) {
  return static_cast<int>(result ? ErrorCode::okay : result.error().code);
}

/// Calls with a completion token, and returns a function that cancels the call.
std::function<void()> call_with_token(Client& client, const std::string& method, const Args& args,
                                      std::function<void(Result<Args>)> done,
                                      const CallOptions& options = {});

/// A program's own periodic timer. It measures its lateness in work done, which a slow machine
/// does not add to.
class HelloTimer {
 public:
  HelloTimer(World& world, Duration period);
  ~HelloTimer();

  /// Keeps the thread busy for at least `time`.
  void work_for(Duration time);

  /// The most work that began while the timer was due and had not fired.
  [[nodiscard]] Duration most_work_while_due() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

/// A router on a thread of its own, whose slow handlers hold up nobody else.
class ThreadedRouter {
 public:
  /// `offer` runs before the thread starts. The router is registered by the time that it is made.
  ThreadedRouter(World& world, const std::string& class_name, const RouterOptions& options,
                 const std::function<void(Router&)>& offer);
  ~ThreadedRouter();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// Stands between routers and the world's finder, so that a test can make the finder seem stalled.
class FinderRelay {
 public:
  explicit FinderRelay(World& world);
  ~FinderRelay();

  /// `options`, with the relay as the finder.
  [[nodiscard]] RouterOptions through(RouterOptions options) const;

  /// Holds back all that the finder says, until resume().
  void stall();
  void resume();

  /// All that the routers have said to the finder.
  [[nodiscard]] const std::string& heard() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace xipc::test
