#pragma once

// Flow control at the answering end: what all the callers of one router may cost it. It does no
// I/O. Each connection has an account, which it brings up to date once a turn.
//
// A caller may take half of what the others have left, of the calls that handlers hold and of the
// replies that are unread. So one caller has a bound, all have a bound together, and there is
// always something left for a newcomer. At its bound a caller is not read, and no call fails.
//
// Not reading holds back only new calls. Those that are held may all be answered at once, and a
// reply that exists is sent. So the buffers can pass their limit, and are then reviewed again and
// again. A caller has stalled if it has moved no byte for three ticks, or while the buffers grew by
// twice the limit. Those lose their connections, the largest first, until the rest of them fit.

#include <boost/intrusive/list.hpp>
#include <cstdint>
#include <optional>

#include "libxipc/base/callback_list.hh"
#include "libxipc/base/load.hh"
#include "libxipc/engine/limits.hh"

namespace xipc {

class Budget {
 public:
  /// A frame up to this size needs no leave to be read.
  static constexpr std::size_t small_frame = std::size_t{128} << 10;

  struct Use {
    Load held{};
    /// A large frame counts in full from its header on.
    std::size_t buffered = 0;
    bool is_reading_large_frame = false;

    friend bool operator==(const Use&, const Use&) = default;
  };

  /// A connection takes another call while it is below both.
  struct Allowance {
    Load held{};
    std::size_t unsent = 0;
  };

  /// A connection, as a review sees it. Neither function may run a callback of the program's.
  class Payer {
   public:
    /// Writes what it can. If its buffers still wait for the peer, gives the bytes moved so far.
    virtual std::optional<std::uint64_t> try_to_move() = 0;
    /// Frees its buffers, and brings its account up to date.
    virtual void evict() = 0;

   protected:
    ~Payer() = default;
  };

  class Account : public boost::intrusive::list_base_hook<
                      boost::intrusive::link_mode<boost::intrusive::auto_unlink>> {
   public:
    Account(Budget& budget, Payer& payer);
    Account(const Account&) = delete;
    Account& operator=(const Account&) = delete;
    ~Account() { update({}); }

    void update(const Use& use) {
      if (use != use_) change_to(use);
    }
    [[nodiscard]] Allowance allowance() const;
    [[nodiscard]] bool may_read_frame(std::size_t size) const;

   private:
    friend class Budget;

    /// The bytes moved so far, and when a review first saw that count.
    struct Move {
      std::uint64_t bytes;
      std::uint64_t ticks;
      std::uint64_t growth;
    };

    void change_to(const Use& use);
    bool check_for_stall();

    Budget& budget_;
    Payer& payer_;
    Use use_;
    std::optional<Move> last_move_;
  };

  explicit Budget(const Limits& limits) : limits_(limits) {}

  /// Whether callers should send no more than they must. It is true long before any is paused.
  [[nodiscard]] bool is_crowded() const { return !held_.is_below(most_held() / 4); }

  /// Calls that were given up take no room, but handlers that keep them take memory. Past the
  /// limit, a caller that has such calls may add no more. At twice that nobody may, as callers come
  /// and go.
  [[nodiscard]] bool is_overrun_by(const Load& abandoned, bool has_part) const {
    return !abandoned.is_below(has_part ? most_held() : most_held() + most_held());
  }

  [[nodiscard]] Load held() const { return held_; }
  [[nodiscard]] std::size_t buffered() const { return buffered_; }

  /// `callback` runs whenever an account has shrunk. It must only ask for a turn.
  Subscription on_relief(UniqueFunction<void()> callback) {
    return relief_.add(std::move(callback));
  }

  void tick();

  /// For whoever has made its account grow by a reply.
  void review_if_grown() {
    if (is_over_limit() && growth() - growth_at_review_ >= limits_.max_buffered_bytes / 8) review();
  }

 private:
  [[nodiscard]] Load most_held() const { return {limits_.max_held_calls, limits_.max_held_bytes}; }
  [[nodiscard]] bool is_over_limit() const { return buffered_ >= limits_.max_buffered_bytes; }
  /// What the buffers would hold if nobody had been dropped. Replies that are read add nothing.
  [[nodiscard]] std::uint64_t growth() const { return buffered_ + evicted_; }
  void review();

  const Limits& limits_;
  Load held_;
  std::size_t buffered_ = 0;
  std::size_t large_frames_ = 0;
  std::uint64_t ticks_ = 0;
  std::uint64_t evicted_ = 0;
  std::uint64_t growth_at_review_ = 0;
  boost::intrusive::list<Account, boost::intrusive::constant_time_size<false>> accounts_;
  CallbackList<> relief_;
};

}  // namespace xipc
