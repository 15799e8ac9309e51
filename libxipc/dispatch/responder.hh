#pragma once

// The way from a request to its answer. A connection gives each call to its ReplyPort, which runs
// the handler with a responder. The handler answers through that, at once or much later, and the
// port passes the answer to the connection, its ReplySink, if that is still there.
//
// A caller may give a call up. The connection then answers it, so that it takes no more room, and
// the handler's own answer goes nowhere.

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <exception>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include "libxipc/base/api.hh"
#include "libxipc/base/load.hh"
#include "libxipc/base/peer.hh"
#include "libxipc/base/unique_function.hh"
#include "libxipc/wire/fields.hh"

namespace xipc {

class CallObservers;
class Dispatcher;
struct HeldCall;
struct HeldCalls;
struct MethodRecord;

/// A call that has been taken and must be answered.
struct Ticket {
  MethodRecord* method = nullptr;
  /// The sequence number. If a call that is still held has it too, higher bits tell them apart.
  std::uint64_t key = 0;
  std::uint32_t request_size = 0;
  /// As from CallObservers::begin_served().
  std::uint32_t observed = 0;

  [[nodiscard]] std::uint32_t seqno() const { return static_cast<std::uint32_t>(key); }
};

/// The 102 that answers for a handler that threw.
XIPC_API Error handler_threw(const std::exception_ptr& exception);

/// Where answers go: a connection of some kind.
class ReplySink {
 public:
  /// Fails, with nothing sent, if the connection cannot carry that reply.
  virtual Result<void> send_reply(std::uint32_t seqno, const ArgsWriter& values) = 0;
  virtual void send_error(std::uint32_t seqno, const Error& error) = 0;
  /// Most replies have no values, so a sink may have a faster way for those.
  virtual void send_empty_reply(std::uint32_t seqno) { std::ignore = send_reply(seqno, {}); }

 protected:
  ~ReplySink() = default;
};

/// Joins one connection to the handlers, and outlives it while any of them holds a responder.
class XIPC_API ReplyPort
    : public boost::intrusive_ref_counter<ReplyPort, boost::thread_unsafe_counter> {
 public:
  ReplyPort(std::shared_ptr<Dispatcher> dispatcher, ReplySink& sink, const Peer& peer);
  ~ReplyPort();

  /// Runs the method's handler. The sink gets exactly one answer, now or later: a handler that
  /// throws, or drops its responder, answers 102.
  void dispatch(MethodRecord& method, std::uint32_t seqno, const PackedArgs& args);

  /// Answers a call that reaches no handler.
  void refuse(std::string_view method, std::uint32_t seqno, const PackedArgs& args,
              const Error& error);

  /// True if that call was held. Its answer will be discarded.
  bool give_up(std::uint32_t seqno);

  /// Gives up every call, now and from now on.
  void disconnect();

  /// Frees the memory of a burst, if that is over.
  void trim();

  [[nodiscard]] const Peer& peer() const { return *peer_; }
  /// The calls that the sink has yet to get an answer to.
  [[nodiscard]] Load unanswered() const { return sink_ != nullptr ? unanswered_ : Load{}; }
  /// Whether a handler still holds a call that was given up.
  [[nodiscard]] bool has_abandoned_calls() const { return abandoned_calls_ != 0; }

 private:
  friend class RawResponder;

  void reply(const Ticket& ticket, const ArgsWriter& values);
  void reply(const Ticket& ticket);
  void fail(const Ticket& ticket, const Error& error);
  void drop(const Ticket& ticket);
  [[nodiscard]] bool is_given_up(const Ticket& ticket) const;
  void on_given_up(const Ticket& ticket, UniqueFunction<void()> callback);

  std::uint64_t key_for(std::uint32_t seqno);
  HeldCall& hold(std::uint64_t key, std::uint32_t request_size);
  HeldCall release(const Ticket& ticket);
  void count_answer(const Ticket& ticket);
  void reply_with_care(const Ticket& ticket, const ArgsWriter& values);
  void send_values(const Ticket& ticket, const ArgsWriter& values, bool is_wanted);
  void note_abandoned(const Load& calls);
  void tell_handler(std::uint64_t key, HeldCall& call);
  void send_error(const Ticket& ticket, const Error& error, bool is_wanted);
  void fail_dropped(const Error& error);

  std::shared_ptr<Dispatcher> dispatcher_;
  CallObservers& observers_;
  ReplySink* sink_;
  const Peer* peer_;
  std::unique_ptr<const Peer> departed_peer_;
  Load unanswered_;
  std::size_t abandoned_calls_ = 0;
  /// That of the last call to be dispatched, and whether it has yet to be answered.
  std::uint64_t running_key_ = 0;
  bool is_answer_due_ = false;
  bool holds_any_ = false;
  std::uint64_t last_twin_ = 0;
  std::unique_ptr<HeldCalls> held_;
  /// Responders that died inside dispatch(). Their answer waits until it is known whether an
  /// exception was the cause.
  std::vector<Ticket> dropped_;
};

/// The duty to answer one call, with untyped values. Use it on the router's thread. It may be kept
/// for later, and may outlive the connection and the router. Only the first answer counts, and
/// destroying it unanswered sends a 102.
class RawResponder {
 public:
  RawResponder() = default;
  RawResponder(ReplyPort& port, const Ticket& ticket) : port_(&port), ticket_(ticket) {}
  RawResponder(RawResponder&&) noexcept = default;
  RawResponder& operator=(RawResponder&& other) noexcept {
    RawResponder replaced(std::move(other));
    std::swap(port_, replaced.port_);
    std::swap(ticket_, replaced.ticket_);
    return *this;
  }
  RawResponder(const RawResponder&) = delete;
  RawResponder& operator=(const RawResponder&) = delete;
  [[gnu::always_inline]] ~RawResponder() {
    if (port_) port_->drop(ticket_);
  }

  /// Whether it has yet to answer.
  explicit operator bool() const { return static_cast<bool>(port_); }

  /// Who called. Requires that it has yet to answer.
  [[nodiscard]] const Peer& peer() const { return port_->peer(); }

  /// Whether it has yet to answer, and nobody waits for that: the call has expired or been
  /// cancelled, or its connection has ended.
  [[nodiscard]] bool is_given_up() const { return port_ && port_->is_given_up(ticket_); }

  /// Whether it has yet to answer, and the caller's connection lasts.
  [[nodiscard]] bool is_connected() const { return port_ && port_->sink_ != nullptr; }

  /// Runs `callback` once, from the event loop, when is_given_up() is true. It replaces an earlier
  /// one, and is dropped unrun if the call is answered or the router destroyed first.
  void on_given_up(UniqueFunction<void()> callback) {
    if (const auto port = port_) port->on_given_up(ticket_, std::move(callback));
  }

  void reply(const ArgsWriter& values) {
    if (const auto port = std::move(port_)) port->reply(ticket_, values);
  }
  void reply() {
    if (const auto port = std::move(port_)) port->reply(ticket_);
  }
  void reply(const ArgsView& values) { reply(ArgsWriter::of(values)); }

  /// Codes other than 101, 102 and 212 are sent as 102, because XORP's daemons read them as
  /// faults of the transport, and many then abort.
  void fail(const Error& error) {
    if (const auto port = std::move(port_)) port->fail(ticket_, error);
  }

 private:
  boost::intrusive_ptr<ReplyPort> port_;
  Ticket ticket_;
};

/// A RawResponder for a method that returns `Reply`.
template <typename Reply>
class Responder {
 public:
  Responder() = default;
  explicit Responder(RawResponder&& raw) : raw_(std::move(raw)) {}
  Responder(Responder&&) noexcept = default;
  Responder& operator=(Responder&&) noexcept = default;
  Responder(const Responder&) = delete;
  Responder& operator=(const Responder&) = delete;
  [[gnu::always_inline]] ~Responder() = default;

  explicit operator bool() const { return static_cast<bool>(raw_); }
  [[nodiscard]] const Peer& peer() const { return raw_.peer(); }
  [[nodiscard]] bool is_given_up() const { return raw_.is_given_up(); }
  [[nodiscard]] bool is_connected() const { return raw_.is_connected(); }
  void on_given_up(UniqueFunction<void()> callback) { raw_.on_given_up(std::move(callback)); }

  void reply(const Result<Reply>& result) {
    if (!result) [[unlikely]] {
      raw_.fail(result.error());
    } else if constexpr (std::is_void_v<Reply>) {
      raw_.reply();
    } else {
      raw_.reply(pack(*result));
    }
  }

  void reply()
    requires std::is_void_v<Reply>
  {
    raw_.reply();
  }

  void fail(const Error& error) { raw_.fail(error); }

 private:
  RawResponder raw_;
};

}  // namespace xipc
