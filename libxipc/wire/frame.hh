#pragma once

// The frames that every family carries: a header, an error note, then a payload.

#include <cstdint>
#include <optional>
#include <string_view>

#include "libxipc/wire/atom.hh"

namespace xipc {

enum class FrameType : std::uint8_t {
  keepalive,
  keepalive_answer,
  request,
  response,
  // These pass only between two ends that have agreed on them.
  give_up,
  forget_key,
  bind,
};

struct FrameHeader {
  static constexpr std::size_t size = 24;

  FrameType type = FrameType::request;
  std::uint32_t seqno = 0;
  std::uint32_t payload_size = 0;
  ErrorCode code = ErrorCode::okay;
  std::uint32_t note_size = 0;
  std::uint8_t flags = 0;

  [[nodiscard]] std::uint64_t frame_size() const {
    return std::uint64_t{size} + note_size + payload_size;
  }

  /// Reads `size` bytes. False if they are not a header of the version that we speak.
  bool load(const std::uint8_t* in) {
    seqno = load_big_endian<std::uint32_t>(in + 6);
    flags = in[10];
    type = static_cast<FrameType>(in[11]);
    code = static_cast<ErrorCode>(load_big_endian<std::uint32_t>(in + 12));
    note_size = load_big_endian<std::uint32_t>(in + 16);
    payload_size = load_big_endian<std::uint32_t>(in + 20);
    return std::memcmp(in, magic.data(), magic.size()) == 0 && type <= FrameType::bind;
  }

  std::uint8_t* store(std::uint8_t* out) const {
    out = store_bytes(out, bytes_of(magic));
    out = store_big_endian(out, seqno);
    out = store_big_endian(out, static_cast<std::uint16_t>(flags << 8 | static_cast<int>(type)));
    out = store_big_endian(out, static_cast<std::uint32_t>(code));
    out = store_big_endian(out, note_size);
    return store_big_endian(out, payload_size);
  }

 private:
  static constexpr std::string_view magic = "STCP\1\1";
};

// A payload is an argument list: a marked count, then the atoms.

inline constexpr std::size_t args_header_size = 4;
inline constexpr std::uint32_t args_marker = 0xCC000000;
inline constexpr std::uint32_t max_atom_count = 0x00FFFFFF;

inline std::uint8_t* store_args_header(std::uint8_t* out, std::uint32_t count) {
  return store_big_endian(out, args_marker | count);
}

/// XORP's callers wait for ever on a reply with no argument list, so even a failure has one.
inline FrameHeader failure_header(std::uint32_t seqno, ErrorCode code, std::string_view note) {
  return {.type = FrameType::response,
          .seqno = seqno,
          .payload_size = args_header_size,
          .code = code,
          .note_size = static_cast<std::uint32_t>(note.size())};
}

/// Writes the whole frame.
inline void store_failure(std::uint8_t* out, const FrameHeader& header, std::string_view note) {
  store_args_header(store_bytes(header.store(out), bytes_of(note)), 0);
}

/// False if the payload does not start as an argument list. The atoms are not checked.
inline bool open_payload(Bytes payload, unsigned max_nesting, PackedArgs& args) {
  if (payload.size() < args_header_size) return false;
  const auto header = load_big_endian<std::uint32_t>(payload.data());
  args = {header & max_atom_count, Reader::over(payload.subspan(args_header_size), max_nesting)};
  return (header & ~max_atom_count) == args_marker;
}

/// Takes a request's first atom, the resolved XRL, off its arguments.
inline bool take_request_xrl(PackedArgs& args, std::string_view& xrl) {
  if (args.count == 0 || args.atoms.left() == 0) return false;
  --args.count;
  return *args.atoms.at++ == atom_tag(AtomType::txt, false) &&
         Codec<std::string_view>::read(args.atoms, xrl);
}

/// What follows the third `/` of a resolved XRL, which is all that a target reads.
inline std::string_view keyed_method_of(std::string_view xrl) {
  for (int slashes = 0; slashes < 3; ++slashes) {
    const std::size_t slash = xrl.find('/');
    if (slash == std::string_view::npos) return {};
    xrl.remove_prefix(slash + 1);
  }
  return xrl;
}

inline std::string_view method_name_of(std::string_view keyed_method) {
  return keyed_method.substr(0, keyed_method.rfind('-'));
}

}  // namespace xipc
