#include "libxipc/transports/plugin.hh"

#include <gmock/gmock.h>

#include <fstream>

#include "libxipc/tests/transports/surroundings.hh"
#include "libxipc/transports/families.hh"
#include "libxipc/transports/plugin_loader.hh"

namespace xipc::transport_test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

std::string failure_to_select(const std::string& name, const std::string& plugin_path) {
  return failure_of(Families::select(name, {}, plugin_path));
}

TEST(PluginLoading, AMissingPluginsErrorSaysWhereItLooked) {
  EXPECT_THAT(failure_to_select("absent", "/no/such:/nor/this"),
              AllOf(HasSubstr("XORP_PF"), HasSubstr("no absent.so in /no/such or /nor/this or "),
                    HasSubstr("/xipc/plugins"), HasSubstr("XIPC_PLUGIN_PATH")));
}

TEST(PluginLoading, ANameCannotBeAPath) {
  for (const char* name : {"../plugins/seqpacket", "/seqpacket", "seqpacket.so", "a b"}) {
    EXPECT_THAT(failure_to_select(name, ""), HasSubstr("has only a-z")) << name;
  }
}

TEST(PluginLoading, TakesTheFirstFolderThatHasItAndTheInstallsLast) {
  const Folder first;
  const Folder second;
  const std::string path = "/no/such::" + first.path() + ":" + second.path();
  EXPECT_THAT(find_plugin("seqpacket", path).value(), HasSubstr("/xipc/plugins/seqpacket.so"));
  for (const Folder* folder : {&second, &first}) {
    std::ofstream(folder->path() + "/seqpacket.so") << "";
    EXPECT_EQ(find_plugin("seqpacket", path).value(), folder->path() + "/seqpacket.so");
  }
}

TEST(PluginLoading, AStrayColonDoesNotMeanTheCurrentFolder) {
  const Folder folder;
  std::ofstream(folder.path() + "/here.so") << "";
  EXPECT_THAT(in_child([&] {
                return ::chdir(folder.path().c_str()) == 0 ? failure_to_select("here", "::") : "?";
              }),
              HasSubstr("there is no here.so"));
}

TEST(PluginLoading, AFileThatIsNoLibraryIsNamed) {
  const Folder folder;
  std::ofstream(folder.path() + "/text.so") << std::string(200, 'x');
  EXPECT_THAT(failure_to_select("text", folder.path()),
              AllOf(HasSubstr("cannot use the plugin " + folder.path() + "/text.so"),
                    testing::ContainsRegex("invalid ELF header|Exec format error")));
}

TEST(PluginLoading, BrokenAndMismatchedPluginsAreRefusedWithTheCause) {
  const std::string folder = program_folder() + "/plugins";
  if (::access(folder.c_str(), F_OK) != 0 && ::secure_getenv("XIPC_BUILD_DIR") == nullptr) {
    GTEST_SKIP() << "the broken plugins are built by `scons tests`, and not installed";
  }
  EXPECT_THAT(failure_to_select("no_table", folder), HasSubstr("not export xipc_plugin_table"));
  EXPECT_THAT(failure_to_select("unresolved", folder), HasSubstr("function_of_a_missing_library"));
  EXPECT_THAT(failure_to_select("future_version", folder),
              AllOf(HasSubstr("future_version.so"), HasSubstr("version 2"), HasSubstr("not 1")));
}

/// Has only what it must, and moves nothing.
xipc_plugin smallest_table() {
  xipc_plugin table{};
  table.version = XIPC_PLUGIN_VERSION;
  table.size = sizeof(table);
  table.listen = [](const xipc_listen_options*, xipc_listener**) { return 0; };
  table.address = [](xipc_listener*) { return "here"; };
  table.descriptor = [](xipc_listener*) { return -1; };
  table.accept = [](xipc_listener*, xipc_channel**) { return EAGAIN; };
  table.close_listener = [](xipc_listener*) {};
  table.dial = [](const char*, xipc_channel**) { return 0; };
  table.read = [](xipc_channel*, std::uint8_t*, std::size_t) { return xipc_transfer{}; };
  table.write = [](xipc_channel*, const std::uint8_t*, std::size_t) { return xipc_transfer{}; };
  table.shutdown_write = [](xipc_channel*) {};
  table.prepare_to_sleep = [](xipc_channel*, bool, bool, xipc_sleep_plan*) {};
  table.peer_gone = [](xipc_channel*) { return false; };
  table.close_channel = [](xipc_channel*) {};
  return table;
}

class PluginTable : public testing::Test {
 protected:
  Result<std::shared_ptr<const Family>> family() { return make_plugin_family("own", table_); }
  std::unique_ptr<Channel> channel() { return family().value()->dial("here").value(); }

  xipc_plugin table_ = smallest_table();
};

TEST_F(PluginTable, MayLeaveOutWhatIsOptional) {
  EXPECT_EQ(family().value()->rank(), 25);
  EXPECT_TRUE(family().value()->can_reach("anywhere"));
  family().value()->listen({}).value()->set_waker([] {});
  const auto dialled = channel();
  dialled->set_waker([] {});
  dialled->woken();
  EXPECT_TRUE(dialled->establish().value());
  EXPECT_FALSE(dialled->credentials());
  EXPECT_EQ(dialled->peer_address(), "");
}

TEST_F(PluginTable, PassesOnWhatIsOptional) {
  table_.rank = 45;
  table_.cheap_batch = 4;
  table_.peer_address = [](xipc_channel*) { return "there"; };
  table_.set_listener_waker = [](xipc_listener*, xipc_waker waker) { waker.wake(waker.context); };
  table_.set_channel_waker = [](xipc_channel*, xipc_waker waker) { waker.wake(waker.context); };
  EXPECT_EQ(family().value()->rank(), 45);
  EXPECT_EQ(channel()->cheap_batch(), 4U);
  EXPECT_EQ(channel()->peer_address(), "there");
  int wake_ups = 0;
  family().value()->listen({}).value()->set_waker([&] { ++wake_ups; });
  channel()->set_waker([&] { ++wake_ups; });
  EXPECT_EQ(wake_ups, 2);
}

TEST_F(PluginTable, IsRefusedIfShortOrIncomplete) {
  table_.write = nullptr;
  EXPECT_THAT(failure_of(family()), HasSubstr("lacks the function write"));
  table_.size = 16;
  EXPECT_THAT(failure_of(family()), HasSubstr("has 16 bytes"));
}

/// The table as a later release might have it.
struct GrownTable {
  xipc_plugin known;
  bool (*added)(xipc_channel*);
};

bool added_function(xipc_channel* /*channel*/) { return true; }

GrownTable as_a_later_library_reads(const xipc_plugin& table) {
  GrownTable read{.known = {}, .added = added_function};
  copy_plugin_table(table, std::as_writable_bytes(std::span(&read, 1)));
  return read;
}

TEST_F(PluginTable, MayBeOfVersionOnesSizeButNoSmaller) {
  constexpr std::uint32_t least_size = 4 * sizeof(std::uint32_t) + 19 * sizeof(void*);
  table_.peer_address = [](xipc_channel*) { return "the last field"; };
  table_.size = least_size;
  EXPECT_EQ(channel()->peer_address(), "the last field");
  table_.size = least_size - 1;
  EXPECT_THAT(failure_of(family()), HasSubstr("needs " + std::to_string(least_size)));
}

TEST_F(PluginTable, MayBeLargerThanTheLibraryKnows) {
  GrownTable grown{.known = table_, .added = added_function};
  grown.known.size = sizeof(grown);
  grown.known.peer_address = [](xipc_channel*) { return "there"; };
  const auto later = make_plugin_family("later", grown.known).value();
  EXPECT_EQ(later->dial("here").value()->peer_address(), "there");
}

TEST_F(PluginTable, AFieldBeyondItsSizeIsAbsentWhateverLiesThere) {
  GrownTable memory{.known = table_, .added = added_function};
  for (const std::size_t size : {sizeof(xipc_plugin), sizeof(GrownTable) - 1}) {
    memory.known.size = static_cast<std::uint32_t>(size);
    const GrownTable read = as_a_later_library_reads(memory.known);
    EXPECT_EQ(read.known.dial, table_.dial) << size;
    EXPECT_EQ(read.added, nullptr) << size;
  }
  memory.known.size = sizeof(GrownTable);
  EXPECT_EQ(as_a_later_library_reads(memory.known).added, &added_function);
}

TEST_F(PluginTable, FailuresNameThePluginAndTheCause) {
  table_.accept = [](xipc_listener*, xipc_channel**) { return EMFILE; };
  EXPECT_EQ(failure_of(family().value()->listen({}).value()->accept()),
            "the plugin own cannot accept: " + std::generic_category().message(EMFILE));
  table_.address = [](xipc_listener*) { return "a/b"; };
  EXPECT_EQ(failure_of(family().value()->listen({})),
            "the plugin own listens at \"a/b\", which an XRL cannot carry");
  table_.listen = [](const xipc_listen_options*, xipc_listener**) { return EACCES; };
  EXPECT_EQ(failure_of(family().value()->listen({})),
            "the plugin own cannot listen: Permission denied");
}

TEST_F(PluginTable, AnImpossibleCountNeverReachesTheEngine) {
  table_.write = [](xipc_channel*, const std::uint8_t*, std::size_t size) {
    return xipc_transfer{.bytes = size + 1, .ended = false, .error = 0};
  };
  table_.prepare_to_sleep = [](xipc_channel*, bool, bool, xipc_sleep_plan* plan) {
    plan->count = 99;
  };
  const Transfer moved = channel()->write(bytes_of("abc"));
  EXPECT_EQ(moved.bytes, 0U);
  EXPECT_TRUE(moved.ended);
  EXPECT_EQ(channel()->prepare_to_sleep({}).count, 3U);
}

}  // namespace
}  // namespace xipc::transport_test
