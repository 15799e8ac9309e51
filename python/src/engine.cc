#include "engine.hh"

#include <algorithm>
#include <boost/asio/bind_cancellation_slot.hpp>
#include <chrono>

#include "libxipc/operations/asio_tokens.hh"
#include "python_calls.hh"

namespace xipc::python {
namespace {

using Clock = std::chrono::steady_clock;

constexpr auto delivery_time = std::chrono::milliseconds(1);

// A call leaves, and counts against has_room(), only in a step. So a run of calls takes steps as it
// goes, and the target works on some while Python makes the next.
constexpr std::size_t most_calls_between_steps = 20;
constexpr std::size_t most_bytes_between_steps = std::size_t{256} << 10;

// A loop that only starts calls must still take their results, or those would pile up.
constexpr std::size_t most_undelivered = 1024;

constexpr auto longest_wait_for_handler = std::chrono::seconds(2);

Duration to_duration(double seconds) {
  constexpr double ten_years = 10 * 365 * 86400.0;
  if (!(seconds >= 0)) throw py::value_error("a timeout must be None, or at least 0");
  const std::chrono::duration<double> time(std::min(seconds, ten_years));
  // To the library, zero is no limit.
  return std::max(std::chrono::ceil<Duration>(time), Duration(1));
}

CallOptions within(Seconds timeout) { return {timeout ? to_duration(*timeout) : Duration()}; }

Result<Args> with_values(Result<Args> result) { return result; }
Result<Args> with_values(const Result<void>& result) {
  return result ? Result<Args>() : Result<Args>(Error{result.error().code, result.error().note});
}

void run_first(std::deque<UniqueFunction<void()>>& queue) {
  auto delivery = std::move(queue.front());
  queue.pop_front();
  delivery();
}

}  // namespace

Seconds time_until(std::optional<GuestLoop::Time> deadline) {
  if (!deadline) return std::nullopt;
  return std::max(std::chrono::duration<double>(*deadline - Clock::now()).count(), 0.0);
}

Engine::Engine(const std::string& class_name, RouterOptions options, Callbacks callbacks)
    : callbacks_(std::move(callbacks)),
      live_(std::make_unique<Live>(class_name, logging_to_python(std::move(options)))) {
  live_->router
      .on_shutdown([this] { news_.emplace_back([this] { call_python(callbacks_.on_shutdown); }); })
      .detach();
}

RouterOptions Engine::logging_to_python(RouterOptions options) {
  options.log_sink = [this](LogLevel level, std::string_view line) {
    news_.emplace_back([this, level, line = std::string(line)] {
      call_python(callbacks_.log, static_cast<int>(level), to_python(line));
    });
  };
  return options;
}

Seconds Engine::time_to_step() const {
  if (!is_open()) return 0.0;
  const auto due = live_->loop.next_deadline();
  const auto held = pacer_.held_until();
  return time_until(due && held ? std::min(due, held) : (due ? due : held));
}

void Engine::step() {
  if (!is_open()) return;
  calls_since_step_ = bytes_since_step_ = 0;
  show_whether_stuck();
  live_->loop.step();
  pacer_.note_step(live_->router);
}

/// The library answers get_status by itself, and would go on saying "ready" of a bus whose handlers
/// do not run.
void Engine::show_whether_stuck() {
  const bool is_stuck =
      !requests_.empty() && Clock::now() - requests_moved_ > longest_wait_for_handler;
  if (is_stuck == is_stuck_) return;
  Router& router = live_->router;
  if (router.status() != (is_stuck ? ProcessStatus::ready : ProcessStatus::not_ready)) return;
  is_stuck_ = is_stuck;
  if (is_stuck) {
    router.set_status(ProcessStatus::not_ready,
                      is_in_handler_ ? "Calls wait, since a handler does not return"
                                     : "Calls wait, since the program does not run the bus");
  } else {
    router.set_status(ProcessStatus::ready, status_reason_);
  }
}

void Engine::close() {
  if (!is_open()) return;
  live_.close();
  requests_.clear();
  for (auto& [id, awaited] : awaited_) {
    if (awaited.result) continue;
    const std::string method = awaited.method ? awaited.method->name : "";
    finish(id, awaited, Error{ErrorCode::aborted, "the bus was closed", method});
  }
  const auto released_last =
      std::pair(std::exchange(listeners_, {}), std::exchange(give_up_callbacks_, {}));
}

bool Engine::is_owner() const {
  return !live_.is_inherited() && std::this_thread::get_id() == owner_;
}

void Engine::check_owner() const {
  live_.require_own();
  if (!is_owner()) {
    throw std::runtime_error("a bus belongs to the thread that made it: connect in each thread");
  }
}

void Engine::check() const {
  check_owner();
  live_.require_open();
}

bool Engine::has_deliveries() const {
  return !news_.empty() || (!requests_.empty() && !is_in_handler_ && !pacer_.held_until());
}

void Engine::deliver() {
  check_owner();
  const auto start = Clock::now();
  for (auto now = start; has_deliveries() && now - start < delivery_time; now = Clock::now()) {
    if (news_.empty()) requests_moved_ = now;
    run_first(news_.empty() ? requests_ : news_);
  }
}

Client Engine::client(const std::string& target) {
  check();
  return {live_->router, target};
}

template <typename Start>
Id Engine::begin(py::object receiver, std::shared_ptr<Method> method, Start start) {
  check();
  const Id id = ++last_id_;
  Awaited& awaited = awaited_[id];
  awaited.receiver = std::move(receiver);
  awaited.method = std::move(method);
  start(boost::asio::bind_cancellation_slot(
      awaited.cancellation.slot(),
      [this, id, &awaited](auto result) { finish(id, awaited, with_values(std::move(result))); }));
  return id;
}

void Engine::finish(Id operation, Awaited& awaited, Result<Args> result) {
  awaited.result = std::move(result);
  news_.emplace_back([this, operation] { tell_receiver(operation); });
}

void Engine::tell_receiver(Id operation) {
  auto entry = awaited_.extract(operation);
  const auto& [receiver, method, ended, cancellation] = entry.mapped();
  const Result<Args> unknown;
  const Result<Args>& result = ended ? *ended : unknown;
  try {
    if (!result) {
      call_python(callbacks_.set_error, receiver, to_python(result.error()));
      return;
    }
    call_python(callbacks_.set_result, receiver,
                method ? method->values.decode_reply(*result) : py::none());
  } catch (const py::error_already_set&) {
    // A signal's exception may come from any Python code, and must not lose the result.
    awaited_.insert(std::move(entry));
    news_.emplace_front([this, operation] { tell_receiver(operation); });
    throw;
  }
}

Id Engine::call(Client& client, const std::shared_ptr<Method>& method, const py::dict& arguments,
                py::object receiver, Seconds timeout, bool needs_room) {
  check();
  const CallOptions options = within(timeout);
  const Args atoms = method->arguments.encode(arguments);
  if (needs_room && is_open() && (!client.has_room() || news_.size() > most_undelivered)) return 0;
  const Id id = begin(std::move(receiver), method, [&](auto token) {
    client.call(method->name, atoms, std::move(token), options);
  });
  bytes_since_step_ += atoms.view().bytes().size();
  if (++calls_since_step_ >= most_calls_between_steps ||
      bytes_since_step_ >= most_bytes_between_steps) {
    step();
  }
  return id;
}

Id Engine::wait_for_room(Client& client, py::object receiver, Seconds timeout) {
  const CallOptions options = within(timeout);
  return begin(std::move(receiver), nullptr,
               [&](auto token) { client.wait_for_room(std::move(token), options); });
}

Id Engine::wait_until_ready(py::object receiver, Seconds timeout) {
  const CallOptions options = within(timeout);
  return begin(std::move(receiver), nullptr,
               [&](auto token) { live_->router.wait_until_ready(std::move(token), options); });
}

Id Engine::wait_for_target(const std::string& name, py::object receiver, Seconds timeout) {
  const CallOptions options = within(timeout);
  return begin(std::move(receiver), nullptr,
               [&](auto token) { live_->router.wait_for_target(name, std::move(token), options); });
}

Id Engine::shutdown(py::object receiver, double timeout) {
  const Duration limit = to_duration(timeout);
  return begin(std::move(receiver), nullptr,
               [&](auto token) { live_->router.shutdown(std::move(token), limit); });
}

void Engine::cancel(Id operation) {
  check_owner();
  const auto found = awaited_.find(operation);
  if (found == awaited_.end() || found->second.result) return;
  found->second.cancellation.emit(boost::asio::cancellation_type::terminal);
}

Id Engine::watch(const std::string& name, py::object watcher) {
  check();
  const Id id = ++last_id_;
  const auto queue_event = [this, id](const TargetEvent& event) {
    news_.emplace_back([this, id, event] {
      const auto found = listeners_.find(id);
      if (found == listeners_.end()) return;
      const py::object callback = found->second.callback;
      call_python(callback, event.is_birth, to_python(event.class_name),
                  to_python(event.instance_name));
    });
  };
  Router& router = live_->router;
  const bool is_instance = name.find('@') != std::string::npos;
  live_->subscriptions[id] = is_instance ? router.watch_instance(name, queue_event)
                                         : router.watch_class(name, queue_event);
  listeners_[id].callback = std::move(watcher);
  return id;
}

Id Engine::serve(const std::shared_ptr<Method>& method, const std::string& signature,
                 py::object handler) {
  check();
  const Id id = ++last_id_;
  // The listener keeps the fields for as long as the method is offered.
  const auto queue_call = [this, id, &fields = method->arguments](const PackedArgs& atoms,
                                                                  RawResponder&& responder) {
    Result<Args> arguments = fields.match(atoms);
    if (!arguments) {
      responder.fail(arguments.error());
      return;
    }
    const Id call = ++last_id_;
    live_->unanswered.emplace(call, std::move(responder));
    if (requests_.empty()) requests_moved_ = Clock::now();
    requests_.emplace_back(
        [this, id, call, kept = std::move(*arguments)] { run_handler(id, call, kept); });
  };
  live_->subscriptions[id] = live_->router.add_method(method->name, signature, queue_call);
  listeners_[id] = {std::move(handler), method};
  return id;
}

void Engine::run_handler(Id subscription, Id call, const Args& arguments) {
  const auto found = listeners_.find(subscription);
  if (found == listeners_.end()) {
    fail(call, command_failed("the method was withdrawn"));
    return;
  }
  // Its room has gone to a newer call, so if such calls were run, the queue could grow for ever.
  if (const RawResponder& responder = live_->unanswered.at(call);
      responder.is_given_up() && responder.is_connected()) {
    fail(call, command_failed("the call was given up before its turn"));
    return;
  }
  const Listener listener = found->second;
  is_in_handler_ = true;
  const Subscription afterwards([this] { is_in_handler_ = false; });
  try {
    call_python(listener.callback, call, listener.method->arguments.decode(arguments));
  } catch (const py::error_already_set&) {
    take_responder(call).fail(command_failed("the handler was interrupted"));
    throw;
  }
}

void Engine::unsubscribe(Id subscription) {
  if (is_open()) live_->subscriptions.erase(subscription);
  const auto released_last = listeners_.extract(subscription);
}

RawResponder Engine::take_responder(Id call) {
  const auto released_last = give_up_callbacks_.extract(call);
  if (!is_open()) return {};
  auto entry = live_->unanswered.extract(call);
  return entry ? std::move(entry.mapped()) : RawResponder();
}

void Engine::reply(Id call, const Method& method, const py::dict& values) {
  check_owner();
  const Args atoms = method.values.encode(values);
  take_responder(call).reply(atoms);
  if (is_open()) pacer_.note_reply(live_->router, atoms.view().bytes().size());
}

void Engine::fail(Id call, const Error& error) {
  check_owner();
  take_responder(call).fail(error);
}

void Engine::on_given_up(Id call, py::object callback) {
  check_owner();
  if (!is_open() || !live_->unanswered.contains(call)) return;
  give_up_callbacks_[call] = std::move(callback);
  live_->unanswered.at(call).on_given_up([this, call] {
    news_.emplace_back([this, call] {
      if (const auto entry = give_up_callbacks_.extract(call)) call_python(entry.mapped());
    });
  });
}

void Engine::set_enabled(bool enabled) {
  check();
  live_->router.set_enabled(enabled);
}

void Engine::set_status(ProcessStatus status, std::string reason) {
  check();
  is_stuck_ = false;
  status_reason_ = reason;
  live_->router.set_status(status, std::move(reason));
}

}  // namespace xipc::python
