// Plays three clients against the finder's service, each through a FinderSession.
//
// An input is steps with a NUL between them. A step is a byte that picks the client, a letter, and
// text: `c` calls the XRL in it, `m` sends it as a message, `b` sends it as bare bytes, `t` lets
// a minute pass and `x` hangs up. A client whose link has closed comes back as a new one.

#include <array>
#include <optional>

#include "libxipc/base/split.hh"
#include "libxipc/engine/finder_session.hh"
#include "libxipc/finder/service.hh"
#include "tests/fuzz/fake_link.hh"

namespace xipc::fuzz {
namespace {

/// Small enough for short inputs to reach.
constexpr Limits limits{.max_list_nesting = 4, .max_registrations = 8, .max_watches = 3};

std::string framed(std::string_view message) {
  std::string bytes(Codec<std::string_view>::size(message), '\0');
  Codec<std::string_view>::write(reinterpret_cast<std::uint8_t*>(bytes.data()), message);
  return bytes;
}

void check_round_trip(std::string_view text) {
  const auto message = FinderMessage::parse(text);
  if (!message) return;
  const std::string written = message->to_string();
  const auto again = FinderMessage::parse(written);
  require(again && again->is_reply == message->is_reply && again->seqno == message->seqno &&
              again->code == message->code && again->note == message->note &&
              again->body == message->body,
          "a message survives being written and read");
}

struct Client {
  /// Checks what the finder has written since the last time.
  void read_output() {
    for (Reader in = Reader::over(bytes_of(wire.outgoing)); in.left() != 0;) {
      std::string_view text;
      require(Codec<std::string_view>::read(in, text) && text.size() <= FinderMessage::max_size,
              "the finder writes whole messages that XORP can take");
      const auto message = FinderMessage::parse(text);
      require(message.ok(), "the finder's messages can be read");
      if (message->is_reply) ++replies;
    }
    wire.outgoing.clear();
    require(session->is_closed() || replies == session->counters().calls, "each call is answered");
  }

  Wire wire;
  std::optional<FinderSession> session;
  std::uint64_t replies = 0;
};

class Finder {
 public:
  Finder() { service_->stop_awaiting_returns(); }

  void take_step(std::uint8_t who, char action, std::string_view text) {
    Client& client = connected(clients_.at(who % clients_.size()));
    if (action == 'c') client.wire.incoming += framed(FinderMessage{.body = text}.to_string());
    if (action == 'm') client.wire.incoming += framed(text);
    if (action == 'b') client.wire.incoming += text;
    if (action == 't') client.session->tick(std::chrono::minutes(1));
    if (action == 'x') client.wire.ended = true;
    if (action == 'm') check_round_trip(text);
    settle(*client.session);
    context_->tasks.run();
    client.read_output();
    send_notices();
  }

  void part_with_everyone() {
    for (std::size_t who = 0; who < clients_.size(); ++who) {
      take_step(static_cast<std::uint8_t>(who), 'x', {});
    }
    require(directory_.instances().empty(), "no instance outlives its client");
  }

 private:
  Client& connected(std::unique_ptr<Client>& client) {
    if (client && !client->session->is_closed()) return *client;
    client = std::make_unique<Client>();
    FinderSession& session =
        client->session.emplace(context_, std::make_unique<FakeChannel>(client->wire), "fake",
                                dispatcher_, FinderSession::Role::finder);
    session.set_events({.closed = [this, id = session.peer().connection_id](const Error&) {
      directory_.remove_client(id);
    }});
    settle(session);
    return *client;
  }

  void send_notices() {
    constexpr std::string_view longest_method =
        "finder_client/0.2/remove_xrls_for_target_from_cache";
    for (const finder::Notice& notice : directory_.take_notices()) {
      const Args args = Args().add("target_name", notice.subject);
      require(FinderSession::fits(notice.addressee, longest_method, args),
              "a notice fits a message");
      for (const auto& client : clients_) {
        if (!client || !client->session->is_open()) continue;
        if (client->session->peer().connection_id != notice.client) continue;
        client->session->call(notice.addressee, longest_method, args, [](const Outcome&) {});
      }
    }
  }

  std::shared_ptr<SessionContext> context_ = make_context(limits);
  std::shared_ptr<Dispatcher> dispatcher_ = std::make_shared<Dispatcher>(context_);
  finder::Permits permits_;
  finder::Directory directory_{limits, context_->logger};
  std::unique_ptr<finder::DirectoryService> service_ = finder::serve_directory(
      *dispatcher_, directory_, permits_, {[] {}, [] {}, [](finder::ClientId) { return false; }});
  std::array<std::unique_ptr<Client>, 3> clients_;
};

}  // namespace
}  // namespace xipc::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  xipc::fuzz::Finder finder;
  for (std::string_view steps = xipc::text_of({data, size}); !steps.empty();) {
    const std::string_view step = xipc::take_until(steps, '\0');
    if (step.size() >= 2)
      finder.take_step(static_cast<std::uint8_t>(step[0]), step[1], step.substr(2));
  }
  finder.part_with_everyone();
  return 0;
}
