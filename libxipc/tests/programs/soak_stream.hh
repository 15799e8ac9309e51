#pragma once

#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/cancellation_signal.hpp>
#include <memory>
#include <vector>

#include "libxipc/asio.hh"
#include "libxipc/tests/programs/soak_dice.hh"
#include "libxipc/tests/programs/soak_ledger.hh"
#include "libxipc/tests/programs/soak_passing_methods.hh"

namespace xipc::soak {

/// Makes the calls to one class: a random mix of methods, deadlines and cancellations.
class Stream {
 public:
  Stream(Router& router, std::string_view target, std::uint32_t id, Dice& dice)
      : client_(router, target), id_(id), dice_(dice), ledger_(target, id) {}

  [[nodiscard]] bool is_drained() const { return ledger_.span() == 0; }

  void send_burst() {
    for (std::size_t left = dice_.up_to(largest_burst);
         left > 0 && ledger_.span() < window && client_.has_room(); --left) {
      send_any();
    }
  }

  void beat() {
    ledger_.beat();
    for (const Cancellation& cancellation : std::exchange(cancellations_, {})) cancel(cancellation);
  }

  /// In JSON. The names are those that the driver gave, and the library's own.
  [[nodiscard]] std::string totals() const {
    return fmt::format(R"({{"target": "{}", "family": "{}", {}}})", client_.target_name(),
                       client_.family(), ledger_.totals());
  }

 private:
  static constexpr std::size_t window = 64;
  static constexpr std::size_t largest_burst = 8;
  /// About as long as a deferred reply takes, so that deadlines and replies race.
  static constexpr std::size_t longest_timeout_us = 20'000;

  struct Cancellation {
    std::uint32_t number = 0;
    std::shared_ptr<boost::asio::cancellation_signal> signal;
  };

  void send_any() {
    switch (dice_.up_to(9)) {
      case 0:
        send_numbered<calls::AnswerLaterMethod>(
            Kind::answer_later, [this](auto... all) { client_.answer_later(std::move(all)...); });
        break;
      case 1:
        send_numbered<calls::AskPartnerMethod>(
            Kind::ask_partner, [this](auto... all) { client_.ask_partner(std::move(all)...); });
        break;
      case 2:
        send_passing();
        break;
      default:
        send_numbered<calls::AnswerNowMethod>(
            Kind::answer_now, [this](auto... all) { client_.answer_now(std::move(all)...); });
    }
  }

  template <typename Method, typename Stub>
  void send_numbered(Kind kind, const Stub& stub) {
    const Bytes payload = dice_.payload();
    send<typename Method::Reply>(
        {.kind = kind, .payload = payload},
        [&](std::uint32_t number, auto token, const CallOptions& options) {
          stub(typename Method::Args{id_, number, checksum(id_, number, payload), payload},
               std::move(token), options);
        });
  }

  /// Mostly the newest method, which may be half registered, and at times one that is just going.
  void send_passing() {
    Generation generation = Generation::current();
    if (dice_.one_in(3)) {
      generation.number -= static_cast<std::int64_t>(dice_.up_to(Generation::offered_at_once));
    }
    const bool flickers = dice_.one_in(5);
    const std::string method = flickers ? std::string(flickering_method) : generation.method();
    send<Args>(
        {.kind = Kind::passing, .offered_until = flickers ? Clock::time_point() : generation.end()},
        [&](std::uint32_t /*number*/, auto token, const CallOptions& options) {
          client_.call(method, Args(), std::move(token), options);
        });
  }

  template <typename Reply, typename Start>
  void send(Call call, const Start& start) {
    if (dice_.one_in(8)) {
      call.timeout = std::chrono::microseconds(1 + dice_.up_to(longest_timeout_us));
    }
    const CallOptions options{.timeout = call.timeout};
    const std::uint32_t number = ledger_.open(call);
    const auto close = [this, number](const Result<Reply>& reply) { ledger_.close(number, reply); };
    if (!dice_.one_in(5)) {
      start(number, close, options);
      return;
    }

    const auto signal = std::make_shared<boost::asio::cancellation_signal>();
    // The handler keeps the signal, which must outlast the call.
    start(number,
          boost::asio::bind_cancellation_slot(
              signal->slot(), [close, signal](const Result<Reply>& reply) { close(reply); }),
          options);
    if (dice_.one_in(8)) {
      cancel({number, signal});
    } else if (dice_.one_in(2)) {
      cancellations_.push_back({number, signal});
    }
  }

  void cancel(const Cancellation& cancellation) {
    using Type = boost::asio::cancellation_type;
    ledger_.note_cancellation(cancellation.number);
    cancellation.signal->emit(dice_.one_in(2) ? Type::terminal : Type::partial);
  }

  calls::Client client_;
  std::uint32_t id_;
  Dice& dice_;
  Ledger ledger_;
  /// For the next beat, by when most of these calls have ended.
  std::vector<Cancellation> cancellations_;
};

}  // namespace xipc::soak
