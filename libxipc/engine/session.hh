#pragma once

// A session is one connection's state, with no I/O of its own and no clock. Its driver calls
// service() when the channel may be ready and tick() as time passes. This base takes the connection
// through its life, a turn at a time: one read, as many complete messages as the turn allows, one
// write. Subclasses say what the messages mean.
//
// Limits on peers are counted in ticks and never read from a clock. A process that was stopped, or
// busy, for an hour gets one tick for that hour, and so does not blame its peers for the silence.
//
// Any callback may abandon the session that runs it, so the driver keeps the session alive during
// each call, and every loop here checks the state after a callback.

#include <cstdint>
#include <memory>
#include <string_view>

#include "libxipc/base/peer.hh"
#include "libxipc/base/turn_budget.hh"
#include "libxipc/base/unique_function.hh"
#include "libxipc/engine/batch_splitter.hh"
#include "libxipc/engine/buffered_channel.hh"
#include "libxipc/engine/session_context.hh"

namespace xipc {

class Session : private Budget::Payer {
 public:
  using Time = TurnBudget::Time;

  /// Our part in the connection. On a finder link it is `finder` or `finder_client`.
  enum class Role : std::uint8_t { caller, target, finder, finder_client, monitored };

  /// What the owner may want to hear. None runs after abandon().
  struct Events {
    UniqueFunction<void()> established{};
    /// Runs before the calls that were pending hear of it.
    UniqueFunction<void(const Error&)> closed{};
    /// A local peer's silence has passed a limit, and it is being waited for.
    UniqueFunction<void()> overdue{};
  };

  /// Decides whether to go on with a channel that is established, before anything is read or
  /// written. It is asked every few milliseconds while it gives false.
  using Screen = UniqueFunction<Result<bool>(const Channel&)>;

  Session(std::shared_ptr<SessionContext> context, std::unique_ptr<Channel> channel,
          std::string_view family);
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  virtual ~Session() = default;

  void set_events(Events events) { events_ = std::move(events); }
  void set_screen(Screen screen) { screen_ = std::move(screen); }

  /// Stops taking messages, writes all that is owed, half-closes, and closes when the peer has.
  void finish();

  /// Asks a session that serves calls to finish when it has answered those that it holds.
  virtual void wind_down() {}

  /// Closes at once. What is pending fails with `reason`, from the context's tasks.
  void close(const Error& reason);

  [[nodiscard]] virtual Role role() const = 0;
  [[nodiscard]] bool is_open() const { return state_ == State::open; }
  [[nodiscard]] bool is_closed() const { return state_ == State::closed; }
  /// From the `overdue` event until the peer is heard of.
  [[nodiscard]] bool is_overdue() const { return is_overdue_; }
  [[nodiscard]] const Peer& peer() const { return peer_; }
  [[nodiscard]] Counters counters() const;
  [[nodiscard]] std::size_t unsent_bytes() const { return stream_.unsent(); }

  // The rest of the public part is for the driver.

  /// `request_service` must only schedule a call of service(), and never make it.
  void set_driver(UniqueFunction<void()> request_service) {
    request_service_ = std::move(request_service);
  }

  /// `set_alarm` must schedule a call of service() for that time, in place of any earlier alarm.
  void set_alarm_clock(UniqueFunction<void(Time)> set_alarm) { set_alarm_ = std::move(set_alarm); }

  /// One bounded round of work. True if any bytes moved, or calls expired.
  bool service(const TurnBudget& budget = {});
  /// The part of service() that only writes.
  bool write_out();
  void tick(Duration elapsed);

  /// How long the next tick can wait if nothing happens meanwhile. Zero unless all is at rest.
  [[nodiscard]] Duration rest_time() const;

  /// Whether another round is due, whatever the channel does.
  [[nodiscard]] bool has_work() const;
  [[nodiscard]] Interest interest() const;
  SleepPlan prepare_to_sleep();

  /// While both ends poll, half of a batch is written early, so that they work at the same time.
  void set_polling(bool polling) { splitter_.set_polling(polling); }

  /// While this is set nothing is written, and has_work() and interest() leave writing out.
  void hold_output(bool holding) { holding_ = holding; }

  /// Writes what it can without waiting, destroys the channel, and drops what is pending without
  /// running any callback.
  void abandon();

  [[nodiscard]] SessionContext& context() const { return *context_; }
  /// Requires that the session has not been abandoned.
  [[nodiscard]] Channel& channel() const { return stream_.channel(); }

 protected:
  /// Handles whole messages from the front of `input`, while may_go_on() and accepts_input().
  /// Returns the bytes that they took.
  virtual std::size_t consume(Bytes input) = 0;
  [[nodiscard]] virtual bool accepts_input() const { return true; }
  /// Whether the peer still gets something after it has half-closed.
  [[nodiscard]] virtual bool answers_after_end() const { return false; }
  [[nodiscard]] virtual bool owes_replies() const { return false; }
  virtual void on_serviced() {}
  /// Answers request_alarm(). True if anything was due.
  virtual bool on_alarm(Time /*now*/) { return false; }
  virtual void on_tick(Duration elapsed) = 0;
  /// The time until on_tick() could next act, for an open session with nothing in its buffers.
  [[nodiscard]] virtual Duration time_to_next_check() const { return {}; }
  /// Adds a task that fails what is pending, or with no reason drops it.
  virtual void on_closed(const Error* reason) = 0;

  /// What the peer costs the budget. Only a peer that has connected to us costs anything.
  [[nodiscard]] virtual Budget::Use use() const { return {}; }
  void evict() override;
  [[nodiscard]] std::string reason_for_eviction() const;
  [[nodiscard]] const Budget::Account& account() const { return account_; }
  void update_account() { account_.update(is_closed() ? Budget::Use{} : use()); }

  /// What is appended to this will be written soon.
  Buffer& output() {
    if (!scheduled_) request_service();
    return stream_.output();
  }
  std::uint8_t* queue_output(std::size_t size) { return output().extend(size); }

  /// As finish(), but it frees the input, and all but so much of the output.
  void cut_short(std::size_t output_to_keep);

  /// Asks for a round that nothing on the channel would bring about.
  void request_service();

  /// Asks for on_alarm() at that time, unless it is to come sooner.
  void request_alarm(Time due) {
    if (due >= alarm_) return;
    alarm_ = due;
    if (set_alarm_) set_alarm_(due);
  }

  /// Writes now, outside its turn and though output is held, unless the channel is known to be
  /// full.
  void flush_at_once() {
    holding_ = false;
    if (!stream_.is_write_blocked()) flush();
  }

  /// Whether another message may be handled in this turn.
  [[nodiscard]] bool may_go_on() const { return is_open() && !budget_.is_spent(); }
  void spend(TurnBudget::Weight& weight) { budget_.spend(weight); }

  /// Called after each message, with the bytes of its batch that are left.
  void flush_if_halfway(std::size_t bytes_left) {
    if (splitter_.is_time_to_write(bytes_left) && !stream_.is_write_blocked()) flush();
  }

  /// Whether whole messages have been read, and wait for a later turn or for room.
  [[nodiscard]] bool has_waiting_input() const { return input_waiting_; }

  /// Reads on, up to `most` bytes, and returns all that waits. Requires has_waiting_input().
  Bytes read_ahead(std::size_t most);

  /// Logs what the peer did wrong, and closes. `topic` must be a literal.
  void drop_peer(std::string_view topic, std::string_view what);
  /// As drop_peer(), for a peer that has only been silent for too long. False if it is waited for.
  bool drop_silent_peer(std::string_view topic, std::string_view what);
  void warn_about_peer(std::string_view topic, std::string_view what);

  /// How long nothing has shown that the peer lives.
  [[nodiscard]] Duration quiet_time() const { return quiet_time_; }
  [[nodiscard]] const BufferedChannel& stream() const { return stream_; }
  [[nodiscard]] const Limits& limits() const { return context_->limits; }
  [[nodiscard]] NearDeadlines& near_deadlines() const { return near_deadlines_; }
  Counters& tally() { return counters_; }

 private:
  enum class State : std::uint8_t { establishing, open, finishing, lingering, closed };

  std::optional<std::uint64_t> try_to_move() override;

  bool establish();
  void fail_to_establish(const Error& reason);
  void drop_for_broken_channel();
  bool waits_for_peer(std::string_view what);
  void note_sign_of_life() {
    quiet_time_ = {};
    is_overdue_ = false;
  }
  bool flush();
  bool receive();
  std::size_t consume_messages(Bytes input);
  void handle_end_of_input(int error);
  void advance_finish();
  void end_round(bool moved);
  [[nodiscard]] bool wants_to_read() const;
  [[nodiscard]] bool wants_to_write() const { return unsent_bytes() != 0 && !holding_; }
  [[nodiscard]] bool awaits_rest_of_message() const {
    return stream_.unused_input() != 0 && !input_waiting_ && wants_to_read();
  }

  std::shared_ptr<SessionContext> context_;
  NearDeadlines& near_deadlines_;
  BufferedChannel stream_;
  TurnBudget budget_;
  Time alarm_ = Time::max();
  /// The bytes are the stream's to count.
  Counters counters_;
  BatchSplitter splitter_;

  State state_ = State::establishing;
  bool is_screening_ = false;
  bool scheduled_ = false;
  bool holding_ = false;
  /// Whether the unused input has whole messages, and not only the start of one.
  bool input_waiting_ = false;
  bool input_ended_ = false;
  bool is_overdue_ = false;

  Duration quiet_time_{};
  Duration time_in_state_{};
  Duration partial_message_age_{};

  Peer peer_;
  Events events_;
  Screen screen_;
  UniqueFunction<void()> request_service_;
  UniqueFunction<void(Time)> set_alarm_;
  Budget::Account account_;
};

}  // namespace xipc
