#include "libxipc/finder_client/finder_link.hh"

#include <fmt/format.h>

#include <algorithm>

#include "libxipc/transports/socket_access.hh"
#include "libxipc/transports/tls.hh"
#include "libxipc/transports/unix_stream.hh"

namespace xipc {
namespace {

constexpr Duration shortest_retry_delay = std::chrono::milliseconds(5);
constexpr Duration longest_retry_delay = std::chrono::milliseconds(500);

Result<std::unique_ptr<Channel>> dial_finder(const FinderAddress& address,
                                             const std::shared_ptr<KeyFile>& keys) {
  if (!address.path.empty()) return dial_unix(address.path);
  const IpEndpoint endpoint{address.host, address.port};
  return address.is_tls ? dial_tls(endpoint, keys) : dial_tcp(endpoint);
}

}  // namespace

FinderLink::FinderLink(SessionGroup& group, Launcher& launcher, Admission& admission,
                       Settings settings, std::shared_ptr<Dispatcher> handlers)
    : group_(group),
      launcher_(launcher),
      admission_(admission),
      settings_(std::move(settings)),
      handlers_(std::move(handlers)),
      second_link_timer_(group.loop()),
      retry_timer_(group.loop()),
      retry_delay_(shortest_retry_delay),
      first_contact_timer_(group.loop()) {}

void FinderLink::start(Events events) {
  events_ = std::move(events);
  // The clock starts when the event loop does, however long the program takes to get there.
  launcher_.post([this] {
    if (stopped_) return;
    if (settings_.connect_timeout != Duration::zero()) {
      first_contact_timer_.start(settings_.connect_timeout, [this] { give_up_waiting(); });
    }
    connect();
  });
}

void FinderLink::stop() {
  stopped_ = true;
  up_ = awaiting_first_contact_ = false;
  second_link_timer_.cancel();
  retry_timer_.cancel();
  first_contact_timer_.cancel();
  last_failure_ = "the router has shut down";
  fail_waiting_calls();
}

Result<std::shared_ptr<FinderSession>> FinderLink::dial() {
  auto channel = dial_finder(settings_.address, settings_.keys);
  if (!channel) return channel.error();
  auto session = std::make_shared<FinderSession>(group_.context(), std::move(*channel),
                                                 settings_.address.family(), handlers_,
                                                 FinderSession::Role::finder_client);
  session->set_screen(admission_.screen_for_server());
  session->set_tracing(settings_.traces);
  return session;
}

void FinderLink::connect() {
  auto session = dial();
  if (!session) {
    handle_closed(session.error());
    return;
  }
  session_ = std::move(*session);
  session_->set_events({.established = [this] { handle_established(); },
                        .closed = [this](const Error& reason) { handle_closed(reason); },
                        .overdue = [this] { ask_on_second_link(); }});
  group_.run(session_);
}

/// The children of XORP's manager inherit its end of the link, and keep that open after its finder
/// has dropped us. A finder that is only slow is as slow on a new link.
void FinderLink::ask_on_second_link() {
  if (!up_ || !settings_.rejoins || second_link_) return;
  auto session = dial();
  if (!session) {
    judge_first_link_soon(false);
    return;
  }
  second_link_ = std::move(*session);
  second_link_->call("finder", "common/0.1/get_status", {}, [this](const Outcome& outcome) {
    std::exchange(second_link_, nullptr)->finish();
    if (!stopped_) judge_first_link_soon(outcome.error == nullptr);
  });
  group_.run(second_link_);
}

/// A finder that wakes may answer the two links in either order.
void FinderLink::judge_first_link_soon(bool was_second_answered) {
  second_link_timer_.start(2 * group_.context()->limits.tick_period(), [this, was_second_answered] {
    const auto first = session_;
    if (!first || !first->is_overdue()) return;
    if (was_second_answered) {
      first->close(transport_failed("the finder has dropped the link"));
    } else {
      ask_on_second_link();
    }
  });
}

void FinderLink::handle_established() {
  up_ = true;
  ++links_made_;
  events_.up();
  for (auto& [number, waiting] : take_waiting_calls()) {
    send(waiting.method, waiting.args, std::move(waiting.done));
  }
}

void FinderLink::confirm() {
  awaiting_first_contact_ = false;
  first_contact_timer_.cancel();
  retry_delay_ = shortest_retry_delay;
}

void FinderLink::handle_closed(const Error& reason) {
  session_.reset();
  if (stopped_) return;
  last_failure_ = reason.note;
  retry_timer_.start(retry_delay_, [this] { connect(); });
  retry_delay_ = std::min(2 * retry_delay_, longest_retry_delay);

  const bool was_up = std::exchange(up_, false);
  const std::string& path = settings_.address.path;
  const bool is_refused =
      is_refusal(reason) || (!was_up && !path.empty() && is_access_denied(path));
  if (is_refused && was_up) last_refused_link_ = links_made_;
  if (is_refused && !awaiting_first_contact_) {
    group_.context()->logger.warn("the finder", no_finder().note);
  } else if (!is_refused && was_up && awaiting_first_contact_) {
    *last_failure_ += "; it may not admit this host, or may have too many clients";
    if (settings_.address.family() == "stcp")
      *last_failure_ += ", or may need tls: before its address";
  }
  if (was_up || is_refused ||
      (awaiting_first_contact_ && settings_.connect_timeout == Duration::zero())) {
    give_up_waiting();
  }
}

void FinderLink::give_up_waiting() {
  // A finder that is connected but slow has the longer limit on its replies to keep.
  if (up_) return;
  awaiting_first_contact_ = false;
  first_contact_timer_.cancel();
  fail_waiting_calls();
  if (!settings_.rejoins) {
    stopped_ = true;
    retry_timer_.cancel();
    if (session_) std::exchange(session_, nullptr)->close(no_finder());
  }
  events_.down(no_finder());
}

void FinderLink::fail_waiting_calls() {
  for (auto& [number, waiting] : take_waiting_calls()) {
    launcher_.fail_later(std::move(waiting.done), no_finder());
  }
}

std::map<std::uint64_t, FinderLink::WaitingCall> FinderLink::take_waiting_calls() {
  waiting_bytes_ = 0;
  return std::exchange(waiting_, {});
}

std::uint64_t FinderLink::call(std::string_view method, Args args, Completion done) {
  const std::size_t unanswered = up_ ? session_->pending_bytes() : waiting_bytes_;
  ++last_number_;
  if (!FinderSession::fits("finder", method, args)) {
    launcher_.fail_later(std::move(done), bad_args("the call is too large for the finder link"));
  } else if (unanswered >= group_.context()->limits.max_finder_backlog_bytes) {
    launcher_.fail_later(std::move(done),
                         {ErrorCode::no_room, "too many calls wait for the finder"});
  } else if (up_) {
    send(method, args, std::move(done));
  } else if (awaiting_first_contact_) {
    WaitingCall waiting{std::string(method), std::move(args), std::move(done)};
    waiting_bytes_ += waiting.size();
    waiting_.emplace(last_number_, std::move(waiting));
  } else {
    launcher_.fail_later(std::move(done), no_finder());
  }
  return last_number_;
}

void FinderLink::withdraw(std::uint64_t number) {
  if (const auto waiting = waiting_.extract(number)) waiting_bytes_ -= waiting.mapped().size();
}

void FinderLink::send(std::string_view method, const Args& args, Completion done) {
  session_->call(
      "finder", method, args,
      [this, link = links_made_, done = std::move(done)](const Outcome& outcome) mutable {
        if (is_current(link)) {
          done(outcome);
          return;
        }
        // A 200 says that the call has not run, which is sure only if the link was refused.
        const Error lost =
            link == last_refused_link_ ? no_finder() : transport_failed(no_finder().note);
        done({.error = &lost});
      });
}

Result<void> FinderLink::last_attempt() const {
  if (up_ || !last_failure_) return {};
  return no_finder();
}

Error FinderLink::no_finder() const {
  return {ErrorCode::no_finder, fmt::format("no finder at {}: {}", settings_.address.to_string(),
                                            last_failure_.value_or("it has not answered"))};
}

}  // namespace xipc
