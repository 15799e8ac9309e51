#pragma once

// Frames and finder messages as plain bytes, for tests that play a peer by hand.

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "libxipc/wire/args.hh"
#include "libxipc/wire/finder_message.hh"
#include "libxipc/wire/frame.hh"

namespace xipc::test {

inline std::string big_endian(std::uint32_t number) {
  std::string bytes(sizeof(number), '\0');
  store_big_endian(reinterpret_cast<std::uint8_t*>(bytes.data()), number);
  return bytes;
}

/// A header alone, whatever it announces.
inline std::string header_bytes(const FrameHeader& header) {
  std::string bytes(FrameHeader::size, '\0');
  header.store(reinterpret_cast<std::uint8_t*>(bytes.data()));
  return bytes;
}

inline std::string frame_bytes(FrameHeader header, const std::string& payload,
                               const std::string& note = {}) {
  header.payload_size = static_cast<std::uint32_t>(payload.size());
  header.note_size = static_cast<std::uint32_t>(note.size());
  return header_bytes(header) + note + payload;
}

inline std::string atom_bytes(const Args& args) {
  return std::string(text_of(args.view().bytes()));
}

/// A request that claims to hold `count` arguments, whatever `atoms` are.
inline std::string request(std::uint32_t seqno, std::string_view xrl, std::uint32_t count,
                           const std::string& atoms) {
  return frame_bytes({.seqno = seqno}, big_endian(args_marker | (count + 1)) +
                                           atom_bytes(Args().add({}, xrl)) + atoms);
}

inline std::string request(std::uint32_t seqno, std::string_view xrl, const Args& args = {}) {
  return request(seqno, xrl, args.size(), atom_bytes(args));
}

inline std::string response(std::uint32_t seqno, const Args& values = {}) {
  return frame_bytes({.type = FrameType::response, .seqno = seqno},
                     big_endian(args_marker | values.size()) + atom_bytes(values));
}

/// The atom of an unnamed list, `depth` lists deep.
inline std::string nested_lists(std::size_t depth) {
  std::string atom;
  for (; depth > 0; --depth) {
    atom += static_cast<char>(atom_tag(AtomType::list, false)) + big_endian(depth > 1 ? 1 : 0);
  }
  return atom;
}

struct Frame : FrameHeader {
  std::string note;
  std::string payload;
};

/// Removes the whole frames from the front of `bytes`.
inline std::vector<Frame> take_frames(std::string& bytes) {
  std::vector<Frame> frames;
  std::string_view rest = bytes;
  while (rest.size() >= FrameHeader::size) {
    Frame frame;
    if (!frame.load(bytes_of(rest).data())) throw std::runtime_error("not a frame");
    if (rest.size() < frame.frame_size()) break;
    frame.note = rest.substr(FrameHeader::size, frame.note_size);
    frame.payload = rest.substr(FrameHeader::size + frame.note_size, frame.payload_size);
    rest.remove_prefix(frame.frame_size());
    frames.push_back(std::move(frame));
  }
  bytes.erase(0, bytes.size() - rest.size());
  return frames;
}

inline std::string with_length(const std::string& text) {
  return big_endian(static_cast<std::uint32_t>(text.size())) + text;
}

inline std::string finder_call(std::uint32_t seqno, std::string_view xrl) {
  return with_length(FinderMessage{.seqno = seqno, .body = xrl}.to_string());
}

inline std::string finder_reply(std::uint32_t seqno, std::string_view values = {}) {
  return with_length(FinderMessage{.is_reply = true, .seqno = seqno, .body = values}.to_string());
}

/// A FinderMessage that owns its body.
struct Message {
  bool is_reply = false;
  std::uint32_t seqno = 0;
  ErrorCode code = ErrorCode::okay;
  std::string note;
  std::string body;
};

/// Removes the whole finder messages from the front of `bytes`.
inline std::vector<Message> take_messages(std::string& bytes) {
  std::vector<Message> messages;
  Reader in = Reader::over(bytes_of(bytes));
  std::size_t left = in.left();
  for (std::string_view text; Codec<std::string_view>::read(in, text); left = in.left()) {
    const FinderMessage parsed = FinderMessage::parse(text).value();
    messages.push_back(
        {parsed.is_reply, parsed.seqno, parsed.code, parsed.note, std::string(parsed.body)});
  }
  bytes.erase(0, bytes.size() - left);
  return messages;
}

}  // namespace xipc::test
