#include "tools/xrl/monitor/capture_file.hh"

#include <array>
#include <concepts>
#include <utility>

#include "libxipc/wire/args.hh"
#include "libxipc/wire/frame.hh"

namespace xipc::tools::capture_file {
namespace {

using namespace std::string_view_literals;

enum class Block : std::uint32_t { section = 0x0A0D0D0A, interface = 1, packet = 6 };

// Each kind of block numbers its own options.
constexpr std::uint16_t end_of_options = 0;
constexpr std::uint16_t section_application = 4;
constexpr std::uint16_t interface_name = 2;
constexpr std::uint16_t interface_time_resolution = 9;
constexpr std::uint16_t packet_drop_count = 4;

/// A packet of this link type names its own dissector, so we claim no type that others may use.
constexpr std::uint16_t linktype_wireshark_upper_pdu = 252;
/// Tag 12, the dissector's name, with 12 bytes; and then the tag that ends the tags.
constexpr std::string_view dissector_tags = "\0\x0c\0\x0cxrl_capture\0\0\0\0\0"sv;

/// In this machine's byte order, which is the only one that Wireshark takes from a pipe.
template <std::integral... Numbers>
std::string native(Numbers... numbers) {
  std::string out;
  (out.append(reinterpret_cast<const char*>(&numbers), sizeof(numbers)), ...);
  return out;
}

std::string padded(std::string bytes) {
  bytes.resize((bytes.size() + 3) / 4 * 4);
  return bytes;
}

std::string option(std::uint16_t code, const std::string& value) {
  return native(code, static_cast<std::uint16_t>(value.size())) + padded(value);
}

std::string block(Block type, std::string body, const std::string& options) {
  body = padded(std::move(body));
  if (!options.empty()) body += options + option(end_of_options, "");
  const auto size = static_cast<std::uint32_t>(body.size() + (3 * sizeof(std::uint32_t)));
  return native(static_cast<std::uint32_t>(type), size) + body + native(size);
}

std::string argument_list(const ArgsView& atoms) {
  std::array<std::uint8_t, args_header_size> header{};
  store_args_header(header.data(), atoms.size());
  return std::string(text_of(header)).append(text_of(atoms.bytes()));
}

std::string packet(std::uint32_t interface_number, std::chrono::system_clock::time_point time,
                   const ArgsView& facts, const ArgsView& values, const std::string& options = {}) {
  const std::string data =
      std::string(dissector_tags) + argument_list(facts) + argument_list(values);
  const auto size = static_cast<std::uint32_t>(data.size());
  const auto stamp =
      static_cast<std::uint64_t>(std::chrono::nanoseconds(time.time_since_epoch()).count());
  const std::string header = native(interface_number, static_cast<std::uint32_t>(stamp >> 32),
                                    static_cast<std::uint32_t>(stamp), size, size);
  return block(Block::packet, header + data, options);
}

std::string_view cut(std::string_view text) { return text.substr(0, max_text_size); }

}  // namespace

std::string start() {
  constexpr std::uint32_t byte_order_mark = 0x1A2B3C4D;
  constexpr std::uint16_t major_version = 1;
  constexpr std::uint16_t minor_version = 0;
  constexpr std::int64_t unknown_size = -1;
  return block(Block::section, native(byte_order_mark, major_version, minor_version, unknown_size),
               option(section_application, "xrl capture"));
}

std::string interface(std::string_view name) {
  constexpr std::uint16_t reserved = 0;
  constexpr std::uint32_t largest_packet = 256 * 1024;
  constexpr std::uint8_t nanoseconds = 9;
  return block(Block::interface, native(linktype_wireshark_upper_pdu, reserved, largest_packet),
               option(interface_name, printable(cut(name))) +
                   option(interface_time_resolution, native(nanoseconds)));
}

std::string record(std::uint32_t interface_number, const CallRecord& call) {
  Args facts;
  facts.add("watched", cut(call.target))
      .add("interface", interface_number)
      .add("id", call.call_id)
      .add("outgoing", call.is_outgoing)
      .add("peer", cut(call.peer))
      .add("family", cut(call.family))
      .add("method", cut(call.method));
  if (call.is_reply) {
    facts.add("code", static_cast<std::uint32_t>(call.code))
        .add("note", cut(call.note))
        .add("nanoseconds", std::int64_t{call.duration.count()});
  }
  const std::uint64_t values_size = call.values.bytes().size();
  const std::uint64_t omitted = values_size > max_values_size ? values_size : call.omitted_bytes;
  if (omitted != 0) facts.add("omitted", omitted);
  return packet(interface_number, call.time, facts, omitted == 0 ? call.values : ArgsView());
}

std::string dropped(std::uint32_t interface_number, std::string_view target,
                    std::chrono::system_clock::time_point time, std::uint64_t count) {
  return packet(interface_number, time, Args().add("watched", cut(target)).add("dropped", count),
                {}, option(packet_drop_count, native(count)));
}

}  // namespace xipc::tools::capture_file
