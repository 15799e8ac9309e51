#pragma once

// Sessions with no sockets and no clock: the test says how many bytes may move, and when time
// passes.

#include <algorithm>
#include <cerrno>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "libxipc/engine/caller_session.hh"
#include "libxipc/engine/finder_session.hh"
#include "libxipc/engine/target_session.hh"
#include "libxipc/tests/support/raw_messages.hh"

namespace xipc::test {

inline constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();

/// One direction of a connection.
struct Stream {
  /// Written, and not yet read.
  std::string bytes;
  /// How many more may be written, and read.
  std::size_t may_write = unlimited;
  std::size_t may_read = unlimited;
  /// The reader gets an end, with `error`, after the bytes. The writer gets it at once.
  bool ended = false;
  int error = 0;
  /// Reads and writes that moved something.
  std::size_t transfers = 0;
};

struct Connection {
  Stream to_target;
  Stream to_caller;
  bool established = true;
  bool gone = false;
  bool cut_off = false;
  bool local = false;
  /// A session reads it when it starts.
  std::size_t cheap_batch = 0;

  /// What is in flight is lost.
  void cut(int error) {
    to_target = to_caller = {.bytes = {}, .ended = true, .error = error};
    gone = true;
  }
};

class FakeChannel final : public Channel {
 public:
  FakeChannel(Connection& connection, Stream& in, Stream& out)
      : connection_(connection), in_(in), out_(out) {}

  Result<bool> establish() override { return connection_.established; }

  Transfer read(std::span<std::uint8_t> into) override {
    if (in_.bytes.empty()) return {.ended = in_.ended, .error = in_.error};
    const std::size_t count = std::min({into.size(), in_.bytes.size(), in_.may_read});
    store_bytes(into.data(), bytes_of(in_.bytes).first(count));
    in_.bytes.erase(0, count);
    in_.may_read -= count;
    in_.transfers += count != 0 ? 1 : 0;
    return {.bytes = count};
  }

  Transfer write(Bytes bytes) override {
    if (out_.ended) return {.ended = true, .error = EPIPE};
    const std::size_t count = std::min(bytes.size(), out_.may_write);
    out_.bytes += text_of(bytes.first(count));
    out_.may_write -= count;
    out_.transfers += count != 0 ? 1 : 0;
    return {.bytes = count};
  }

  void shutdown_write() override { out_.ended = true; }
  SleepPlan prepare_to_sleep(Interest /*interest*/) override { return {}; }
  bool peer_gone() override { return connection_.gone; }
  [[nodiscard]] bool is_cut_off() const override { return connection_.cut_off; }
  [[nodiscard]] bool is_local() const override { return connection_.local; }
  [[nodiscard]] std::size_t cheap_batch() const override { return connection_.cheap_batch; }

 private:
  Connection& connection_;
  Stream& in_;
  Stream& out_;
};

/// One connection, and what the sessions at its ends need. A test may play either end by hand.
class FakeNetwork {
 public:
  static constexpr std::string_view echo_xrl = "fake://here/test/0.1/echo-key";
  static constexpr std::string_view hold_xrl = "fake://here/test/0.1/hold-key";

  FakeNetwork() {
    offer("echo", [this](const ArgsView& args, RawResponder responder) {
      note_delivery(args);
      responder.reply(args);
    });
    offer("hold", [this](const ArgsView& args, RawResponder responder) {
      note_delivery(args);
      held.push_back({Args(args), std::move(responder)});
    });
  }

  FakeNetwork(const FakeNetwork&) = delete;
  FakeNetwork& operator=(const FakeNetwork&) = delete;
  ~FakeNetwork() { context->tasks.close(); }

  /// Returns the XRL that calls it.
  template <typename DynamicHandler>
  std::string offer(const std::string& name, DynamicHandler handler) {
    const std::string method = "test/0.1/" + name;
    serve(*dispatcher, method, std::move(handler)).detach();
    dispatcher->add_key(method, method + "-key");
    return "fake://here/" + method + "-key";
  }

  CallerSession& caller() { return start(caller_, caller_end(), "fake"); }
  TargetSession& target() { return start(target_, target_end(), "fake", dispatcher); }
  FinderSession& finder() {
    return start(finder_, target_end(), "fake", dispatcher, FinderSession::Role::finder);
  }
  FinderSession& client() {
    return start(client_, caller_end(), "fake", dispatcher, FinderSession::Role::finder_client);
  }

  /// Its outcome is added to `results`.
  std::uint32_t call(std::string_view xrl, const Args& args = {}) {
    return caller().call(RequestPrefix(xrl), ArgsWriter::of(args), keep_result());
  }

  Completion keep_result() {
    return [this](const Outcome& outcome) { results.push_back(decode_outcome<Args>(outcome, {})); };
  }

  /// Answers one of the calls to hold with its own arguments.
  void release(std::size_t index = 0) {
    held.at(index).responder.reply(held.at(index).args.view());
    held.erase(held.begin() + static_cast<std::ptrdiff_t>(index));
  }

  /// Services the sessions until none can do more.
  void settle() {
    for (bool busy = true; busy;) {
      busy = false;
      for (Session* session : sessions_) {
        if (!session->is_closed()) busy |= session->service() || session->has_work();
      }
      busy |= context->tasks.run();
    }
  }

  /// Lets time pass a second at a time, with the sessions at work in between.
  void pass(Duration time) {
    constexpr Duration step = std::chrono::seconds(1);
    for (settle(); time > Duration::zero(); time -= step) {
      context->logger.tick(step);
      for (Session* session : sessions_) session->tick(step);
      settle();
    }
  }

  [[nodiscard]] std::size_t logged(std::string_view text) const {
    return std::ranges::count_if(
        log, [text](const std::string& line) { return line.find(text) != std::string::npos; });
  }

  struct HeldCall {
    Args args;
    RawResponder responder;
  };

  Connection wire;
  std::vector<std::string> log;
  std::vector<std::exception_ptr> exceptions;
  std::shared_ptr<SessionContext> context = std::make_shared<SessionContext>(
      Limits{}, Logger("test", [this](LogLevel, std::string_view line) { log.emplace_back(line); }),
      [this](const std::exception_ptr& thrown) { exceptions.push_back(thrown); });
  Limits& limits = context->limits;
  std::shared_ptr<Dispatcher> dispatcher = std::make_shared<Dispatcher>(context);

  /// The argument `number` of each call that reached echo or hold, or 0.
  std::vector<std::uint32_t> delivered;
  std::vector<HeldCall> held;
  std::vector<Result<Args>> results;

 private:
  std::unique_ptr<Channel> caller_end() {
    return std::make_unique<FakeChannel>(wire, wire.to_caller, wire.to_target);
  }
  std::unique_ptr<Channel> target_end() {
    return std::make_unique<FakeChannel>(wire, wire.to_target, wire.to_caller);
  }

  template <typename Kind, typename... Rest>
  Kind& start(std::unique_ptr<Kind>& session, Rest&&... rest) {
    if (!session) {
      session = std::make_unique<Kind>(context, std::forward<Rest>(rest)...);
      sessions_.push_back(session.get());
      session->service();
    }
    return *session;
  }

  void note_delivery(const ArgsView& args) {
    const auto number = args.get<std::uint32_t>("number");
    delivered.push_back(number ? *number : 0);
  }

  std::unique_ptr<CallerSession> caller_;
  std::unique_ptr<TargetSession> target_;
  std::unique_ptr<FinderSession> finder_;
  std::unique_ptr<FinderSession> client_;
  std::vector<Session*> sessions_;
};

/// That of a caller's frame, counted from 1.
inline std::uint32_t nth_seqno(std::uint32_t number) { return agreement::first_seqno + number - 1; }

inline Args numbered(std::uint32_t number, std::size_t padding = 0) {
  return Args().add("number", number).add("padding", std::string(padding, 'x'));
}

}  // namespace xipc::test
