#pragma once

// A router on a GuestLoop, for Python to drive. Two rules keep it safe with no lock of its own:
//
// - The library never runs Python code. Its callbacks only queue work, which deliver() does later.
//   So a handler may make calls or close the bus, and no exception passes through the library.
// - The GIL is never released here; Python does the waiting. So each use of the library is atomic,
//   and any thread may step() or close().

#include <boost/asio/cancellation_signal.hpp>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <unordered_map>

#include "libxipc/io/guest_loop.hh"
#include "libxipc/router/router.hh"
#include "process_bound.hh"
#include "reply_pacer.hh"
#include "values.hh"

namespace xipc::python {

/// Names an operation, a subscription or a call that must be answered. It is never 0.
using Id = std::uint64_t;

/// None is no limit.
using Seconds = std::optional<double>;

Seconds time_until(std::optional<GuestLoop::Time> deadline);

struct Method {
  std::string name;
  Fields arguments;
  Fields values;
};

/// What an engine calls in Python.
struct Callbacks {
  /// `(receiver, reply)` and `(receiver, error)` end an operation. They may be called again if they
  /// raise.
  py::object set_result;
  py::object set_error;
  /// `(level, line)`.
  py::object log;
  py::object on_shutdown;
};

class Engine {
 public:
  Engine(const std::string& class_name, RouterOptions options, Callbacks callbacks);

  // For any thread.

  [[nodiscard]] bool is_open() const { return live_.is_open(); }
  [[nodiscard]] int descriptor() const { return live_->loop.descriptor(); }
  [[nodiscard]] Seconds time_to_step() const;
  void step();
  /// Operations that have not ended are queued as aborted.
  void close();
  void unsubscribe(Id subscription);
  [[nodiscard]] bool is_owner() const;

  // For the thread that made it. Each raises RuntimeError as check() does.

  /// Raises RuntimeError on another thread, after a fork, or once it is closed.
  void check() const;
  /// The same, but it may be closed.
  void check_owner() const;

  /// Whether deliver() has work. Inside a handler, other handlers are held back.
  [[nodiscard]] bool has_deliveries() const;
  [[nodiscard]] bool is_in_handler() const { return is_in_handler_; }
  /// Runs receivers, watchers and handlers, for about a millisecond at most.
  void deliver();

  [[nodiscard]] std::string instance_name() const { return live_->router.instance_name(); }
  [[nodiscard]] Client client(const std::string& target);

  /// With `needs_room`, returns 0 and does nothing if the queue to the target is full, or that
  /// of results is.
  Id call(Client& client, const std::shared_ptr<Method>& method, const py::dict& arguments,
          py::object receiver, Seconds timeout, bool needs_room);
  Id wait_for_room(Client& client, py::object receiver, Seconds timeout);
  Id wait_until_ready(py::object receiver, Seconds timeout);
  Id wait_for_target(const std::string& name, py::object receiver, Seconds timeout);
  Id shutdown(py::object receiver, double timeout);
  void cancel(Id operation);

  /// Runs `watcher(is_birth, class_name, instance_name)`.
  Id watch(const std::string& name, py::object watcher);
  /// Runs `handler(call, arguments)`, which must bring about reply() or fail() for that call.
  Id serve(const std::shared_ptr<Method>& method, const std::string& signature, py::object handler);

  /// If the values do not fit, it raises and the call stays unanswered.
  void reply(Id call, const Method& method, const py::dict& values);
  void fail(Id call, const Error& error);
  /// Runs `callback()` if the call is given up before it is answered.
  void on_given_up(Id call, py::object callback);

  void set_enabled(bool enabled);
  void set_status(ProcessStatus status, std::string reason);

 private:
  using Delivery = UniqueFunction<void()>;

  /// All that touches the library's descriptors. It holds no Python object but a Method's names.
  struct Live {
    Live(const std::string& class_name, RouterOptions options)
        : router(loop.context(), class_name, std::move(options)) {}

    GuestLoop loop;
    Router router;
    std::unordered_map<Id, Subscription> subscriptions;
    std::unordered_map<Id, RawResponder> unanswered;
  };

  struct Awaited {
    py::object receiver;
    /// Null for a wait.
    std::shared_ptr<Method> method;
    std::optional<Result<Args>> result;
    boost::asio::cancellation_signal cancellation;
  };

  struct Listener {
    py::object callback;
    std::shared_ptr<Method> method;
  };

  RouterOptions logging_to_python(RouterOptions options);

  /// Runs `start(token)`.
  template <typename Start>
  Id begin(py::object receiver, std::shared_ptr<Method> method, Start start);
  void finish(Id operation, Awaited& awaited, Result<Args> result);
  void tell_receiver(Id operation);
  void run_handler(Id subscription, Id call, const Args& arguments);
  RawResponder take_responder(Id call);
  void show_whether_stuck();

  std::thread::id owner_ = std::this_thread::get_id();
  Callbacks callbacks_;
  Id last_id_ = 0;
  std::unordered_map<Id, Awaited> awaited_;
  std::unordered_map<Id, Listener> listeners_;
  std::unordered_map<Id, py::object> give_up_callbacks_;
  std::deque<Delivery> news_;
  std::deque<Delivery> requests_;
  bool is_in_handler_ = false;
  /// When a call was last taken from `requests_`, or came while that was empty.
  std::chrono::steady_clock::time_point requests_moved_;
  bool is_stuck_ = false;
  std::string status_reason_ = "Ready";
  ReplyPacer pacer_;
  std::size_t calls_since_step_ = 0;
  std::size_t bytes_since_step_ = 0;
  /// Last, since its callbacks use the rest.
  ProcessBound<Live> live_;
};

}  // namespace xipc::python
