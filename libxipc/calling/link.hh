#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "libxipc/admission/admission.hh"
#include "libxipc/engine/caller_session.hh"
#include "libxipc/io/session_group.hh"
#include "libxipc/transports/families.hh"
#include "libxipc/wire/xrl.hh"

namespace xipc {

/// The one connection to a target, over the fastest family that works. It is used once: after it
/// has failed, the next call resolves again and gets a new link.
class Link : public std::enable_shared_from_this<Link> {
 public:
  class Observer {
   public:
    /// The link has opened or failed.
    virtual void link_changed() = 0;
    /// Answers a request_progress().
    virtual void link_progressed() = 0;
    /// As CallerSession::on_stale_key().
    virtual void link_lost_key(std::string_view keyed_method) = 0;

   protected:
    ~Observer() = default;
  };

  /// `on_progress` runs whenever the observers hear something, and when a call is given up.
  Link(SessionGroup& group, Admission& admission, std::string addresses, Duration spin_limit,
       UniqueFunction<void()> on_progress)
      : group_(group),
        admission_(admission),
        addresses_(std::move(addresses)),
        spin_limit_(spin_limit),
        on_progress_(std::move(on_progress)) {}

  /// `resolutions` are those of any one method. It may fail at once.
  void connect(const std::vector<Xrl>& resolutions, const Families& families);

  /// What tells one target from another.
  static std::string addresses_of(const std::vector<Xrl>& resolutions);
  [[nodiscard]] bool leads_to(const std::vector<Xrl>& resolutions) const {
    return addresses_ == addresses_of(resolutions);
  }

  void add_observer(const std::weak_ptr<Observer>& observer);
  void request_progress();

  /// Says that nobody waits for that call any more.
  void give_up(std::uint32_t seqno);

  /// Null unless it is open.
  [[nodiscard]] CallerSession* session() const { return is_open_ ? session_.get() : nullptr; }
  [[nodiscard]] const std::optional<Error>& failure() const { return failure_; }
  [[nodiscard]] std::size_t pending_calls() const { return session_ ? session_->load().calls : 0; }
  [[nodiscard]] bool is_idle() const { return pending_calls() == 0; }

  /// Requires is_idle().
  void hang_up();

 private:
  struct Candidate {
    std::shared_ptr<const Family> family;
    std::string address;
  };

  void try_next();
  void handle_established();
  void handle_closed(const Error& reason);
  void handle_released();
  void handle_stale_key(std::string_view keyed_method);
  void note_setback(std::string_view family, const Error& reason);
  void notify(void (Observer::*event)());

  SessionGroup& group_;
  Admission& admission_;
  std::string addresses_;
  Duration spin_limit_;
  UniqueFunction<void()> on_progress_;
  /// Not tried yet; the best is last.
  std::vector<Candidate> candidates_;
  std::string setbacks_;
  std::shared_ptr<CallerSession> session_;
  bool is_for_own_host_only_ = false;
  bool is_open_ = false;
  std::optional<Error> failure_;
  std::vector<std::weak_ptr<Observer>> observers_;
};

}  // namespace xipc
