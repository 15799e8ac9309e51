#include "libxipc/wire/finder_message.hh"

#include <fmt/format.h>

#include "libxipc/base/number.hh"
#include "libxipc/base/split.hh"
#include "libxipc/wire/text.hh"

namespace xipc {
namespace {

bool skip(std::string_view& text, std::string_view expected) {
  if (!text.starts_with(expected)) return false;
  text.remove_prefix(expected.size());
  return true;
}

/// Reads "102 / escaped note".
bool parse_status(std::string_view line, FinderMessage& message) {
  const auto code = parse_integer<std::uint32_t>(take_until(line, ' '));
  if (!code || !skip(line, "/")) return false;
  skip(line, " ");
  message.code = static_cast<ErrorCode>(*code);
  // A note is only an explanation, so a badly escaped one is still worth keeping.
  const auto note = unescape(line);
  message.note = note ? *note : std::string(line);
  return true;
}

}  // namespace

Result<FinderMessage> FinderMessage::parse(std::string_view text) {
  const auto malformed = [text](std::string_view part) {
    return bad_args(fmt::format("bad {} in finder message {}", part, excerpt(text)));
  };
  FinderMessage message;
  std::string_view rest = text;
  if (!skip(rest, "Finder 0.2\n")) return malformed("version");
  message.is_reply = skip(rest, "MsgType r\n");
  if (!message.is_reply && !skip(rest, "MsgType x\n")) return malformed("type");
  const auto seqno =
      skip(rest, "SeqNo ") ? parse_integer<std::uint32_t>(take_until(rest, '\n')) : std::nullopt;
  if (!seqno) return malformed("sequence number");
  message.seqno = *seqno;
  if (!skip(rest, "MsgData ")) return malformed("data");
  if (message.is_reply && !parse_status(take_until(rest, '\n'), message)) {
    return malformed("status");
  }
  message.body = rest;
  return message;
}

std::string FinderMessage::to_string() const {
  if (!is_reply) return fmt::format("Finder 0.2\nMsgType x\nSeqNo {}\nMsgData {}", seqno, body);
  return fmt::format("Finder 0.2\nMsgType r\nSeqNo {}\nMsgData {} / {}\n{}", seqno,
                     static_cast<std::uint32_t>(code), escape(note), body);
}

}  // namespace xipc
