// What holds for every family that keeps a socket file.

#include "libxipc/transports/socket_file.hh"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <atomic>
#include <cstring>
#include <fstream>
#include <thread>

#include "libxipc/tests/transports/endpoint.hh"
#include "libxipc/tests/transports/surroundings.hh"
#include "libxipc/transports/socket_sweeper.hh"

namespace xipc::transport_test {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::UnorderedElementsAre;

std::string path_of(const Door& door) { return socket_path_of(door->address()); }

mode_t mode_of(const std::string& path) {
  struct stat file{};
  return ::lstat(path.c_str(), &file) == 0 ? file.st_mode & 07777 : 0;
}

/// Bound and not listening. Closing it leaves its file.
Descriptor bound_socket(const std::string& path) {
  Descriptor socket = open_stream_socket(AF_UNIX).value();
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  path.copy(std::data(address.sun_path), sizeof(address.sun_path) - 1);
  EXPECT_EQ(::bind(socket.get(), reinterpret_cast<sockaddr*>(&address), sizeof(address)), 0);
  return socket;
}

class SocketFileFamily : public testing::TestWithParam<const char*> {
 protected:
  [[nodiscard]] Door listen() const { return Door(family_->listen(folder_.options()).value()); }

  /// It tells the path of its socket.
  [[nodiscard]] Child listening_child() const {
    return Child([this](Child& self) {
      const Door door = listen();
      self.tell(path_of(door));
      Child::linger();
    });
  }

  Folder folder_;
  std::shared_ptr<const Family> family_ = family_named(GetParam());
};

INSTANTIATE_TEST_SUITE_P(, SocketFileFamily, testing::Values("unix", "pipe", "shm", "seqpacket"),
                         [](const auto& family) { return family.param; });

TEST_P(SocketFileFamily, SweepsTheDeadButNotTheLiveOrTheStopped) {
  Child dead = listening_child();
  const std::string dead_path = dead.hear();
  Child live = listening_child();
  const std::string live_path = live.hear();
  Child stopped = listening_child();
  const std::string stopped_path = stopped.hear();
  dead.kill();
  stopped.stop();
  ASSERT_THAT(folder_.files(), Contains(dead_path));

  const Door door = listen();
  EXPECT_THAT(folder_.files(), UnorderedElementsAre(live_path, stopped_path, path_of(door)));
}

TEST_P(SocketFileFamily, ASweepIsNotSeenAsACaller) {
  Door first = listen();
  const Door second = listen();
  EXPECT_FALSE(first.sleep(Milliseconds(0)));
}

TEST_P(SocketFileFamily, HasTheSameModeUnderAnyUmask) {
  for (const mode_t mask : {0000U, 0022U, 0077U, 0777U}) {
    const mode_t usual = ::umask(mask);
    const Door door = listen();
    EXPECT_EQ(::umask(usual), mask);
    EXPECT_EQ(mode_of(path_of(door)), 0660U) << "umask " << std::oct << mask;
  }
}

TEST_P(SocketFileFamily, OwnersWithOnePidInTwoNamespacesLeaveEachOtherAlone) {
  const auto listen_as_pid_1 = [this](Child& self) {
    if (!enter_namespaces(CLONE_NEWPID)) return self.tell("no namespace");
    Child inner = listening_child();
    self.tell(inner.hear());
    Child::linger();
  };
  Child first(listen_as_pid_1);
  const std::string first_path = first.hear();
  if (first_path == "no namespace") GTEST_SKIP() << "pid namespaces cannot be made here";
  Child second(listen_as_pid_1);
  const std::string second_path = second.hear();
  EXPECT_THAT(first_path, HasSubstr("/xrl.test.1."));
  EXPECT_THAT(second_path, HasSubstr("/xrl.test.1."));

  const Door door = listen();
  EXPECT_THAT(folder_.files(), UnorderedElementsAre(first_path, second_path, path_of(door)));
}

TEST_P(SocketFileFamily, RemovesOnlyItsOwnFile) {
  Door door = listen();
  const std::string path = path_of(door);
  in_child([&] {
    door.close();
    return "closed";
  });
  EXPECT_THAT(folder_.files(), ElementsAre(path));

  ASSERT_EQ(::unlink(path.c_str()), 0);
  const Descriptor successor = bound_socket(path);
  door.close();
  EXPECT_THAT(folder_.files(), ElementsAre(path));
}

TEST_P(SocketFileFamily, RefusesByNameAPathThatDoesNotFit) {
  for (const std::string& name : {std::string(120, 'x'), std::string("a:b"), std::string("a b")}) {
    ListenOptions options = folder_.options();
    options.runtime_dir += "/" + name;
    ASSERT_EQ(::mkdir(options.runtime_dir.c_str(), 0700), 0);
    EXPECT_THAT(failure_of(family_->listen(options)), HasSubstr(options.runtime_dir));
    EXPECT_EQ(::rmdir(options.runtime_dir.c_str()), 0);
  }
}

TEST_P(SocketFileFamily, WorksAtTheLongestPathThatFits) {
  constexpr std::size_t longest = sizeof(sockaddr_un::sun_path) - 1;
  const std::string class_name(longest - path_of(listen()).size() + std::strlen("test"), 'c');
  Door door(family_->listen(folder_.options(class_name)).value());
  EXPECT_EQ(path_of(door).size(), longest);
  EXPECT_NO_THROW(connect(*family_, door));
  EXPECT_THAT(failure_of(family_->listen(folder_.options(class_name + "c"))),
              HasSubstr("has 108 bytes"));
}

TEST_P(SocketFileFamily, ConnectionsOutliveAFileThatIsDeletedFromOutside) {
  Door door = listen();
  auto [caller, target] = connect(*family_, door);
  ASSERT_EQ(::unlink(path_of(door).c_str()), 0);
  caller.send("still here");
  EXPECT_EQ(target.receive(10), "still here");
  EXPECT_FALSE(family_->can_reach(door->address()));
  EXPECT_THAT(failure_of(call(*family_, door->address())), HasSubstr("No such file"));
}

TEST_P(SocketFileFamily, AFullBacklogIsRetriedAndNotTakenForAConnection) {
  Door door = listen();
  ASSERT_EQ(::listen(door->descriptor(), 0), 0);
  const Endpoint early(family_->dial(door->address()).value());
  early->establish().value();
  Endpoint late(family_->dial(door->address()).value());
  EXPECT_FALSE(late->establish().value());
  const SleepPlan plan = late->prepare_to_sleep({.read = true, .write = true});
  EXPECT_TRUE(plan.retry_soon);
  EXPECT_FALSE(plan.ready);
  EXPECT_EQ(plan.count, 0U);

  const Endpoint first = door.accept();
  late->establish().value();
  Endpoint second = door.accept();
  ASSERT_TRUE(late.establish());
  late.send("at last");
  EXPECT_EQ(second.receive(7), "at last");
}

TEST(SocketFile, HasOneSweeperAtATimeForAWholeFolder) {
  const std::string folder = "/nowhere/" + std::to_string(::getpid());
  const ListenOptions fea{.class_name = "fea", .runtime_dir = folder};
  std::optional<SocketSweeper> first(ListenOptions{.class_name = "rib", .runtime_dir = folder});
  EXPECT_TRUE(first->claim_folder());
  EXPECT_FALSE(SocketSweeper(fea).claim_folder());
  EXPECT_TRUE(SocketSweeper({.runtime_dir = folder + "/other"}).claim_folder());
  first.reset();
  EXPECT_TRUE(SocketSweeper(fea).claim_folder());
}

TEST(SocketFile, SweepsOnlyDeadSocketsOfItsOwnClass) {
  const Folder folder;
  const std::string stem = folder.path() + "/xrl.";
  const Descriptor starting = bound_socket(stem + "test.1.0000000a");
  bound_socket(stem + "other.1.0000000b");
  bound_socket(stem + "test.2.1.0000000c");
  std::ofstream(stem + "test.1.0000000d") << "not a socket";
  ASSERT_EQ(::symlink("xrl.other.1.0000000b", (stem + "test.1.0000000e").c_str()), 0);
  const auto innocent = folder.files();
  bound_socket(stem + "test.1.0000000f");

  ASSERT_TRUE(SocketFile::create(folder.options()));
  EXPECT_EQ(folder.files(), innocent);
}

TEST(SocketFile, RacingSweepsSpareASocketThatIsBeingBoundAndLeaveNothing) {
  const Folder folder;
  const auto start_often = [&](int pid) {
    for (int round = 0; round < 500; ++round) {
      bound_socket(folder.path() + "/xrl.test." + std::to_string(pid + round) + ".0000dead");
      const auto file = SocketFile::create(folder.options());
      ASSERT_TRUE(file) << file.error();
      ASSERT_TRUE(socket_file_exists((*file)->address()));
    }
  };
  {
    const std::jthread second(start_often, 1000);
    const std::jthread third(start_often, 2000);
    start_often(3000);
  }
  EXPECT_THAT(folder.files(), IsEmpty());
}

TEST(SocketFile, IsNeverMoreOpenThanItsFinalMode) {
  const Folder folder;
  const std::string path = folder.path() + "/finder";
  const mode_t usual = ::umask(0);
  std::atomic<mode_t> seen = 0;
  const std::jthread watcher([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) seen |= mode_of(path);
  });
  for (int round = 0; round < 500 || seen == 0; ++round) ASSERT_TRUE(SocketFile::create_at(path));
  ::umask(usual);
  EXPECT_EQ(seen & ~0660U, 0U);
}

TEST(SocketFile, AWellKnownPathIsTakenFromTheDeadOnly) {
  const Folder folder;
  const std::string path = folder.path() + "/finder";
  bound_socket(path);
  const auto owner = SocketFile::create_at(path);
  ASSERT_TRUE(owner) << owner.error();
  EXPECT_THAT(failure_of(SocketFile::create_at(path)), HasSubstr(" in use"));
  EXPECT_THAT(folder.files(), ElementsAre(path));
}

TEST(SocketFile, OfThoseThatStartTogetherAtOnePathExactlyOneWins) {
  const Folder folder;
  const std::string path = folder.path() + "/finder";
  for (int round = 0; round < 200; ++round) {
    bound_socket(path);
    Result<std::unique_ptr<SocketFile>> theirs;
    std::thread rival([&] { theirs = SocketFile::create_at(path); });
    const auto ours = SocketFile::create_at(path);
    rival.join();
    ASSERT_NE(ours.ok(), theirs.ok());
  }
}

TEST(SocketFile, AStrangersLockOnTheFolderDoesNotStopAStart) {
  const Folder folder;
  const Descriptor lock(::open(folder.path().c_str(), O_RDONLY | O_CLOEXEC));
  ASSERT_EQ(::flock(lock.get(), LOCK_EX), 0);
  EXPECT_TRUE(SocketFile::create_at(folder.path() + "/finder"));
}

}  // namespace
}  // namespace xipc::transport_test
