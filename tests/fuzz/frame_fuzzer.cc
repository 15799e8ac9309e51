// Feeds the same bytes to a target's session and to a caller's, in pieces. They may hold full
// frames, bindings and short frames.
//
// The first byte of an input sets the size of each read, and the second that of each write. The
// rest is what the peer sends before it half-closes.

#include <array>
#include <vector>

#include "interfaces/test_xrls_xif.hh"
#include "libxipc/engine/caller_session.hh"
#include "libxipc/engine/target_session.hh"
#include "tests/fuzz/fake_link.hh"

namespace xipc::fuzz {
namespace {

/// Small enough for short inputs to reach.
constexpr Limits limits{
    .max_frame_bytes = 2048, .max_list_nesting = 4, .max_queued_bytes = 512, .max_held_calls = 8};

struct BoundReply {
  BoundLabels labels;
};

std::size_t short_reply_size(Bytes output, BoundNumbers<BoundReply>& bound) {
  require(output.size() >= ShortHeader::size, "a target writes whole headers");
  const ShortHeader header = ShortHeader::load(output.data());
  require(header.frame_size() <= std::min(output.size(), limits.max_frame_bytes),
          "a short reply is whole, and within the limit");
  const BoundReply* const reply = bound.find(header.number);
  require(reply != nullptr ? ArgsView::check(header.values(output.data(), reply->labels,
                                                           limits.max_list_nesting))
                                 .ok()
                           : header.number == 0 && header.values_size == 0,
          "a short reply holds the values that its number was bound to");
  return header.frame_size();
}

/// How many replies `output` holds. It must be whole frames that any caller can read.
std::size_t count_replies(Bytes output) {
  std::size_t replies = 0;
  BoundNumbers<BoundReply> bound;
  Buffer room;
  while (!output.empty()) {
    if (ShortHeader::starts(output.data(), ShortHeader::Marker::response)) {
      output = output.subspan(short_reply_size(output, bound));
      ++replies;
      continue;
    }
    FrameHeader header;
    require(output.size() >= FrameHeader::size && header.load(output.data()) &&
                header.frame_size() <= std::min(output.size(), limits.max_frame_bytes),
            "a target writes whole frames, within the limit");
    if (header.type == FrameType::bind) {
      require(bound.bind(header, output.data(), room) != nullptr, "a binding is valid");
    } else if (header.type == FrameType::response) {
      ++replies;
      PackedArgs values;
      const Bytes payload =
          output.subspan(FrameHeader::size + header.note_size, header.payload_size);
      require(open_payload(payload, limits.max_list_nesting, values) && ArgsView::check(values),
              "every reply holds an argument list");
    }
    output = output.subspan(header.frame_size());
  }
  return replies;
}

void feed_target(Wire wire) {
  using Typed = xif::test_xrls_v0_1::AddXrl9Method;
  const auto context = make_context(limits);
  const auto dispatcher = std::make_shared<Dispatcher>(context);
  std::vector<RawResponder> held;
  const std::array methods{
      serve(*dispatcher, "echo", [](ArgsView args, RawResponder answer) { answer.reply(args); }),
      serve(*dispatcher, "hold",
            [&held](ArgsView /*args*/, RawResponder answer) { held.push_back(std::move(answer)); }),
      serve(
          *dispatcher, "keyless",
          [](ArgsView /*args*/, RawResponder /*answer*/) { require(false, "a call needs a key"); }),
      serve<Typed>(*dispatcher,
                   [](const Typed::Args&, Responder<void> answer) { answer.reply(); })};
  dispatcher->add_key("echo", "echo-key");
  dispatcher->add_key("hold", "hold-key");
  dispatcher->add_key(Typed::name, "typed-key");

  TargetSession session(context, std::make_unique<FakeChannel>(wire), "fake", dispatcher);
  for (settle(session); !held.empty(); settle(session)) {
    session.tick(limits.tick_period());
    held.back().reply(ArgsWriter{});
    held.pop_back();
  }
  require(session.is_closed(), "a target closes once it has answered a caller that has finished");

  // A frame over the limit is refused without being counted as a call.
  const std::size_t replies = count_replies(bytes_of(wire.outgoing));
  const std::uint64_t calls = session.counters().calls;
  require(replies == calls || replies == calls + 1, "each request gets one reply");
}

void feed_caller(Wire wire) {
  const std::string replies = std::exchange(wire.incoming, {});
  wire.ended = false;
  CallerSession session(make_context(limits), std::make_unique<FakeChannel>(wire), "fake");
  settle(session);

  const RequestPrefix prefix("fake:///echo-key");
  std::array<int, 4> completions{};
  for (int& count : completions) {
    session.call(prefix, {}, [&count](const Outcome& outcome) {
      ++count;
      const auto values = decode_outcome<Args>(outcome, "echo");
      require(values || is_printable(values.error().to_string()), "an error is safe to print");
    });
  }
  wire.incoming = replies;
  wire.ended = true;
  settle(session);
  session.context().tasks.run();
  require(session.is_closed(), "a caller closes when its target has");
  require(std::ranges::count(completions, 1) == std::ssize(completions), "each call ends once");
}

}  // namespace
}  // namespace xipc::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size < 2) return 0;
  const xipc::fuzz::Wire wire{.incoming = std::string(xipc::text_of({data + 2, size - 2})),
                              .read_size = 1 + (std::size_t{data[0]} * data[0]),
                              .write_size = 8 + (std::size_t{data[1]} * data[1]),
                              .ended = true};
  xipc::fuzz::feed_target(wire);
  xipc::fuzz::feed_caller(wire);
  return 0;
}
