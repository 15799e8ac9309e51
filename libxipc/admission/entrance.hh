#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "libxipc/admission/admission.hh"
#include "libxipc/io/acceptor.hh"
#include "libxipc/io/session_group.hh"

namespace xipc {

/// The listeners of a router or a finder, and the decision on each connection that they bring. One
/// that is refused is told why, but is never read and gets no session.
class Entrance {
 public:
  struct Owner {
    /// As Admission::admits(), for a peer on another host.
    UniqueFunction<Result<bool>(const std::string& host, Freshness::Time arrival)> admits_host;
    /// The bytes that tell a peer why it is refused.
    UniqueFunction<std::string(const std::string& reason)> refusal_message;
    UniqueFunction<std::size_t()> count_connections;
    UniqueFunction<void(std::unique_ptr<Channel>, std::string_view family)> serve;
  };

  Entrance(SessionGroup& group, Admission& admission, Owner owner);

  /// `family` must outlive the entrance.
  void add(std::unique_ptr<Listener> listener, std::string_view family);

  /// Makes again each endpoint that has been deleted.
  void stay_reachable();

  /// Removes the endpoints, and hangs up on those who have not been let in.
  void close();

 private:
  struct Visitor {
    std::unique_ptr<Channel> channel;
    std::string_view family;
    Result<Origin> origin;
    Freshness::Time arrival;
  };

  struct Refused {
    std::unique_ptr<Channel> channel;
    /// Empty once it has been written.
    std::string message;
  };

  Result<bool> judge(const Visitor& visitor);
  void decide(Visitor visitor);
  void decide_again();
  void turn_away(Visitor visitor, const Error& reason);
  void tell_refused();

  SessionGroup& group_;
  Admission& admission_;
  Owner owner_;
  std::vector<std::shared_ptr<Acceptor>> acceptors_;
  std::vector<Visitor> undecided_;
  Timer decision_timer_;
  /// Connections whose peers have yet to show a key. They take nobody's place.
  std::shared_ptr<std::size_t> unproven_ = std::make_shared<std::size_t>();
  std::deque<Refused> refused_;
  Timer telling_timer_;
  Timer hang_up_timer_;
};

/// The refusal of a host that the finder was not told to admit.
Error unpermitted_host(std::string_view host);

}  // namespace xipc
