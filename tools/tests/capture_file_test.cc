#include "tools/xrl/monitor/capture_file.hh"

#include <gtest/gtest.h>

#include <map>
#include <vector>

#include "libxipc/wire/args.hh"
#include "libxipc/wire/frame.hh"
#include "libxipc/wire/text.hh"

namespace xipc::tools {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;
using Options = std::map<std::uint16_t, std::string>;

constexpr std::chrono::system_clock::time_point noon{1'700'000'000'123'456'789ns};

std::string_view take(std::string_view& bytes, std::size_t size) {
  const std::string_view taken = bytes.substr(0, size);
  bytes = bytes.substr(size);
  return taken;
}

std::string_view take_padded(std::string_view& bytes, std::size_t size) {
  return take(bytes, (size + 3) / 4 * 4).substr(0, size);
}

template <typename Number>
Number take(std::string_view& bytes) {
  Number number{};
  take(bytes, sizeof(number)).copy(reinterpret_cast<char*>(&number), sizeof(number));
  return number;
}

/// Requires exactly one block of this type.
std::string_view body_of(std::string_view block, std::uint32_t type) {
  const std::size_t size = block.size();
  EXPECT_EQ(size % 4, 0);
  EXPECT_EQ(take<std::uint32_t>(block), type);
  EXPECT_EQ(take<std::uint32_t>(block), size);
  const std::string_view body = take(block, size - 12);
  EXPECT_EQ(take<std::uint32_t>(block), size);
  return body;
}

Options options_in(std::string_view bytes) {
  Options options;
  while (const auto code = bytes.empty() ? std::uint16_t{} : take<std::uint16_t>(bytes)) {
    const auto size = take<std::uint16_t>(bytes);
    options[code] = take_padded(bytes, size);
  }
  return options;
}

Args take_argument_list(std::string_view& bytes) {
  PackedArgs packed;
  EXPECT_TRUE(open_payload(bytes_of(bytes), default_max_nesting, packed));
  Args atoms;
  ArgsView::Iterator atom({packed.atoms.at, packed.atoms.end});
  while (atoms.size() < packed.count) {
    atoms.add(*atom);
    ++atom;
  }
  take(bytes, args_header_size + atoms.view().bytes().size());
  return atoms;
}

struct Packet {
  explicit Packet(const std::string& block) {
    std::string_view body = body_of(block, 6);
    interface_number = take<std::uint32_t>(body);
    stamp = std::uint64_t{take<std::uint32_t>(body)} << 32;
    stamp |= take<std::uint32_t>(body);
    size = take<std::uint32_t>(body);
    EXPECT_EQ(take<std::uint32_t>(body), size);
    std::string_view data = take_padded(body, size);
    EXPECT_EQ(take(data, 20), "\0\14\0\14xrl_capture\0\0\0\0\0"s);
    facts = take_argument_list(data);
    values = take_argument_list(data);
    EXPECT_EQ(data, "");
    options = options_in(body);
  }

  std::uint32_t interface_number = 0;
  std::uint64_t stamp = 0;
  std::uint32_t size = 0;
  Args facts;
  Args values;
  Options options;
};

CallRecord sample_call() {
  return {.call_id = 7,
          .time = noon,
          .target = "rib",
          .peer = "pid 412",
          .family = "shm",
          .method = "rib/0.1/add"};
}

Args values_of_size(std::size_t size) {
  return Args().add("", std::vector<std::uint8_t>(size - 5));
}

TEST(CaptureFile, StartsASectionOfUnknownSizeInThisMachinesByteOrder) {
  const std::string block = capture_file::start();
  std::string_view body = body_of(block, 0x0A0D0D0A);
  EXPECT_EQ(take<std::uint32_t>(body), 0x1A2B3C4D);
  EXPECT_EQ(take<std::uint16_t>(body), 1);
  EXPECT_EQ(take<std::uint16_t>(body), 0);
  EXPECT_EQ(take<std::int64_t>(body), -1);
  EXPECT_EQ(options_in(body), (Options{{4, "xrl capture"}}));
}

TEST(CaptureFile, NamesAnInterfaceInPrintableTextAndCountsNanoseconds) {
  const std::string block = capture_file::interface("rib\n\xff");
  std::string_view body = body_of(block, 1);
  EXPECT_EQ(take<std::uint16_t>(body), 252);
  EXPECT_EQ(take<std::uint16_t>(body), 0);
  EXPECT_EQ(take<std::uint32_t>(body), 262'144);
  EXPECT_EQ(options_in(body), (Options{{2, "rib\\x0a\\xff"}, {9, "\x09"}}));
}

TEST(CaptureFile, HoldsACallWhateverItsPadding) {
  for (const char* text : {"", "a", "ab", "abc"}) {
    const Args values = Args().add("name", text).add("tags", Args().add("", 1U));
    CallRecord call = sample_call();
    call.values = values;
    const Packet packet(capture_file::record(3, call));
    EXPECT_EQ(packet.interface_number, 3);
    EXPECT_EQ(packet.stamp, 1'700'000'000'123'456'789);
    EXPECT_EQ(to_text(packet.facts),
              "watched:txt=rib&interface:u32=3&id:u64=7&outgoing:bool=false&peer:txt=pid+412"
              "&family:txt=shm&method:txt=rib/0.1/add");
    EXPECT_EQ(packet.values, values);
  }
}

TEST(CaptureFile, HoldsAReplyThatCanBeReadWithoutItsCall) {
  CallRecord reply = sample_call();
  reply.is_reply = reply.is_outgoing = true;
  reply.duration = 15ms;
  reply.code = ErrorCode::command_failed;
  reply.note = "no route";
  reply.omitted_bytes = 300'000;
  EXPECT_EQ(to_text(Packet(capture_file::record(0, reply)).facts),
            "watched:txt=rib&interface:u32=0&id:u64=7&outgoing:bool=true&peer:txt=pid+412"
            "&family:txt=shm&method:txt=rib/0.1/add&code:u32=102&note:txt=no+route"
            "&nanoseconds:i64=15000000&omitted:u64=300000");
}

TEST(CaptureFile, KeepsTheLargestRecordWithinWiresharksLimit) {
  const std::string text(1 << 20, 'x');
  const Args values = values_of_size(capture_file::max_values_size);
  CallRecord reply{.is_reply = true, .values = values};
  reply.target = reply.peer = reply.family = reply.method = reply.note = text;
  const Packet packet(capture_file::record(0, reply));
  EXPECT_LE(packet.size, 262'144);
  EXPECT_EQ(packet.values, values);
  EXPECT_EQ(packet.facts.get<std::string>("note")->size(), capture_file::max_text_size);
}

TEST(CaptureFile, LeavesOutValuesPastTheLimitAndSaysSo) {
  const Args values = values_of_size(capture_file::max_values_size + 1);
  const Packet packet(capture_file::record(0, {.values = values}));
  EXPECT_TRUE(packet.values.empty());
  EXPECT_EQ(packet.facts.get<std::uint64_t>("omitted").value(), capture_file::max_values_size + 1);
}

TEST(CaptureFile, TellsOfDroppedRecordsInAPacketAndInItsDropCount) {
  const Packet packet(capture_file::dropped(1, "rib", noon, 5'000'000'000));
  EXPECT_EQ(packet.interface_number, 1);
  EXPECT_EQ(to_text(packet.facts), "watched:txt=rib&dropped:u64=5000000000");
  std::string_view count = packet.options.at(4);
  EXPECT_EQ(take<std::uint64_t>(count), 5'000'000'000);
}

}  // namespace
}  // namespace xipc::tools
