#pragma once

// The way from a request to its answer. A connection gives each call to its ReplyPort, which runs
// the handler with a responder. The handler answers through that, at once or much later, and the
// port passes the answer to the connection, its ReplySink, if that is still there.

#include <boost/smart_ptr/intrusive_ptr.hpp>
#include <boost/smart_ptr/intrusive_ref_counter.hpp>
#include <exception>
#include <memory>
#include <utility>
#include <vector>

#include "libxipc/base/api.hh"
#include "libxipc/base/peer.hh"
#include "libxipc/wire/fields.hh"

namespace xipc {

class CallObservers;
class Dispatcher;
struct MethodRecord;

/// A call that has been taken and must be answered.
struct Ticket {
  MethodRecord* method = nullptr;
  std::uint32_t seqno = 0;
  std::uint32_t request_size = 0;
  /// As from CallObservers::begin_served().
  std::uint32_t observed = 0;
};

/// The 102 that answers for a handler that threw.
XIPC_API Error handler_threw(const std::exception_ptr& exception);

/// Where answers go: a connection of some kind.
class ReplySink {
 public:
  /// Fails, with nothing sent, if the connection cannot carry that reply.
  virtual Result<void> send_reply(std::uint32_t seqno, const ArgsWriter& values) = 0;
  virtual void send_error(std::uint32_t seqno, const Error& error) = 0;

 protected:
  ~ReplySink() = default;
};

/// Joins one connection to the handlers, and outlives it while any of them holds a responder.
class XIPC_API ReplyPort
    : public boost::intrusive_ref_counter<ReplyPort, boost::thread_unsafe_counter> {
 public:
  ReplyPort(std::shared_ptr<Dispatcher> dispatcher, ReplySink& sink, const Peer& peer);

  /// Runs the method's handler. The sink gets exactly one answer, now or later: a handler that
  /// throws, or drops its responder, answers 102.
  void dispatch(MethodRecord& method, std::uint32_t seqno, const PackedArgs& args);

  /// Answers a call that reaches no handler.
  void refuse(std::string_view method, std::uint32_t seqno, const PackedArgs& args,
              const Error& error);

  /// Answers from now on are discarded.
  void disconnect();

  [[nodiscard]] const Peer& peer() const { return *peer_; }
  [[nodiscard]] std::size_t unanswered_calls() const { return unanswered_calls_; }
  [[nodiscard]] std::size_t unanswered_bytes() const { return unanswered_bytes_; }

 private:
  friend class RawResponder;

  void reply(const Ticket& ticket, const ArgsWriter& values);
  void fail(const Ticket& ticket, const Error& error);
  void drop(const Ticket& ticket);
  void count_answer(const Ticket& ticket);
  void send_error(const Ticket& ticket, const Error& error);
  void fail_dropped(const Error& error);

  std::shared_ptr<Dispatcher> dispatcher_;
  CallObservers& observers_;
  ReplySink* sink_;
  const Peer* peer_;
  std::unique_ptr<const Peer> departed_peer_;
  std::size_t unanswered_calls_ = 0;
  std::size_t unanswered_bytes_ = 0;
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

  void reply(const ArgsWriter& values) {
    if (const auto port = std::move(port_)) port->reply(ticket_, values);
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

  explicit operator bool() const { return static_cast<bool>(raw_); }
  [[nodiscard]] const Peer& peer() const { return raw_.peer(); }

  void reply(const Result<Reply>& result) {
    if (!result) [[unlikely]] {
      raw_.fail(result.error());
    } else if constexpr (std::is_void_v<Reply>) {
      raw_.reply(ArgsWriter{});
    } else {
      raw_.reply(pack(*result));
    }
  }

  void reply()
    requires std::is_void_v<Reply>
  {
    raw_.reply(ArgsWriter{});
  }

  void fail(const Error& error) { raw_.fail(error); }

 private:
  RawResponder raw_;
};

}  // namespace xipc
