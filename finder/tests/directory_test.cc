#include "libxipc/finder/directory.hh"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "libxipc/finder/permits.hh"
#include "libxipc/wire/xrl.hh"

namespace xipc::finder {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::MatchesRegex;
using Watch = Directory::Watch;

class DirectoryTest : public testing::Test {
 protected:
  /// Registers `name`, of the class before its dash, with a ping and the observer's methods.
  std::string add(ClientId client, const std::string& name, bool enabled = true) {
    std::string cookie =
        *directory.add_instance(client, name, name.substr(0, name.find('-')), false, "");
    for (const char* method : {"/ping", "/finder_event_observer/0.1/xrl_target_birth",
                               "/finder_event_observer/0.1/xrl_target_death"}) {
      directory.add_xrl(client, name + method, "unix", name).value();
    }
    directory.set_enabled(client, name, enabled).value();
    return cookie;
  }

  std::string resolved_instance(ClientId client, const std::string& target) {
    const auto found = directory.resolve(client, target + "/ping");
    return found ? Xrl::parse(found->at(0))->target : found.error().note;
  }

  /// Such as "2 forget rib" or "2 birth rib-1".
  std::vector<std::string> notices() {
    std::vector<std::string> lines;
    for (const Notice& notice : directory.take_notices()) {
      std::string what = "forget " + notice.subject;
      if (notice.kind == Notice::Kind::tunnel) {
        const Xrl event = *Xrl::parse(notice.subject);
        what = (event.method.find("birth") != std::string::npos ? "birth " : "death ") +
               *event.args.get<std::string>("target_instance");
      }
      lines.push_back(std::to_string(notice.client) + " " + what);
    }
    return lines;
  }

  Logger logger{"finder", [](LogLevel, std::string_view) {}};
  Directory directory{{.max_registrations = 8, .max_watches = 2}, logger};
};

TEST_F(DirectoryTest, GivesEachRegistrationItsOwnKey) {
  add(1, "rib-1");
  const std::string first = *directory.add_xrl(1, "finder://rib-1/a/0.1/b", "unix", ":x");
  const std::string second = *directory.add_xrl(1, "finder://rib-1/a/0.1/b", "stcp", "h:1");
  EXPECT_THAT(first, MatchesRegex("a/0.1/b-[0-9a-f]{16}"));
  EXPECT_NE(first, second);
  EXPECT_THAT(*directory.resolve(2, "finder://rib/a/0.1/b?x:u32"),
              ElementsAre("unix://:x/" + first, "stcp://h:1/" + second));
  EXPECT_EQ(*directory.add_xrl(1, "finder://rib-1/a/0.1/b", "unix", ":x"), first);
}

TEST_F(DirectoryTest, AClassMeansItsOldestEnabledInstance) {
  add(1, "rib-b", false);
  EXPECT_EQ(resolved_instance(9, "rib"), "the target rib is not enabled");
  add(2, "rib-a");
  EXPECT_EQ(resolved_instance(9, "rib"), "rib-a");
  directory.set_enabled(1, "rib-b", true).value();
  EXPECT_THAT(notices(), ElementsAre("9 forget rib"));
  EXPECT_EQ(resolved_instance(9, "rib"), "rib-b");
  directory.remove_client(2);
  EXPECT_THAT(notices(), IsEmpty());
}

TEST_F(DirectoryTest, TellsOnlyThoseWhoResolvedATargetToForgetIt) {
  add(1, "rib-1");
  add(2, "fea-1");
  resolved_instance(3, "rib");
  resolved_instance(4, "rib-1");
  resolved_instance(5, "fea");
  directory.remove_xrl(1, "rib-1/ping").value();
  EXPECT_THAT(notices(), ElementsAre("3 forget finder://rib/ping", "4 forget finder://rib-1/ping"));
  directory.remove_client(1);
  EXPECT_THAT(notices(), ElementsAre("4 forget rib-1", "3 forget rib"));
}

TEST_F(DirectoryTest, EveryInstanceOfAClientDiesWithIt) {
  add(1, "rib-1");
  add(1, "fea-1");
  directory.remove_client(1);
  EXPECT_THAT(directory.instances(), IsEmpty());
}

TEST_F(DirectoryTest, OnlyItsCookieReplacesARegistration) {
  const std::string cookie = add(1, "rib-1");
  EXPECT_FALSE(directory.add_instance(2, "rib-1", "rib", false, ""));
  EXPECT_FALSE(directory.add_instance(2, "rib-1", "rib", false, "guess"));
  EXPECT_EQ(*directory.add_instance(2, "rib-1", "rib", false, cookie), cookie);
  directory.remove_client(1);
  EXPECT_EQ((*directory.find("rib-1"))->owner, 2);
  EXPECT_EQ(*directory.add_instance(3, "fea-1", "fea", false, "from-another"), "from-another");
}

TEST_F(DirectoryTest, RefusesNamesThatWouldHideOthersOrBreakAnXrl) {
  add(1, "rib-1");
  for (const auto& [name, class_name] :
       std::initializer_list<std::pair<const char*, const char*>>{{"rib", "x"},
                                                                  {"x", "rib-1"},
                                                                  {"finder", "x"},
                                                                  {"x", "*"},
                                                                  {"a/b", "x"},
                                                                  {"a\n", "x"},
                                                                  {"", "x"}}) {
    EXPECT_FALSE(directory.add_instance(2, name, class_name, false, "")) << name << class_name;
  }
  EXPECT_TRUE(directory.add_instance(2, "solo", "solo", true, ""));
  EXPECT_FALSE(directory.add_instance(3, "solo-2", "solo", false, ""));
  EXPECT_FALSE(directory.add_xrl(1, "rib-1/m", "unix", "a/b"));
}

TEST_F(DirectoryTest, AWatcherHearsOfEachChangeOnce) {
  add(1, "rib-1");
  add(2, "rib-2", false);
  add(9, "spy-1");
  directory.add_watch(9, "spy-1", Watch::of_class, "rib").value();
  EXPECT_THAT(notices(), ElementsAre("9 birth rib-1"));
  directory.add_watch(9, "spy-1", Watch::of_instance, "rib-2").value();
  directory.set_enabled(2, "rib-2", true).value();
  directory.set_enabled(1, "rib-1", false).value();
  directory.remove_client(1);
  EXPECT_THAT(notices(), ElementsAre("9 birth rib-2", "9 death rib-1"));

  EXPECT_FALSE(directory.add_watch(9, "spy-1", Watch::of_instance, "rib-2"));
  EXPECT_FALSE(directory.add_watch(9, "spy-1", Watch::of_instance, "nobody"));
  EXPECT_FALSE(directory.add_watch(2, "spy-1", Watch::of_class, "fea"));
  directory.remove_watch(9, "spy-1", Watch::of_class, "rib").value();
  add(3, "rib-3");
  EXPECT_THAT(notices(), IsEmpty());
}

TEST_F(DirectoryTest, WhatAClientGivesBackCountsAgainstItsLimitsNoMore) {
  for (int round = 0; round < 3; ++round) {
    add(1, "a-1");
    add(1, "a-2");
    EXPECT_THAT(directory.add_xrl(1, "a-1/more", "unix", "x").error().note, HasSubstr("8 regis"));
    directory.add_watch(1, "a-1", Watch::of_class, "b").value();
    directory.add_watch(1, "a-2", Watch::of_class, "b").value();
    EXPECT_THAT(directory.add_watch(1, "a-1", Watch::of_class, "c").error().note,
                HasSubstr("2 watches"));
    directory.remove_instance(1, "a-1").value();
    directory.remove_instance(1, "a-2").value();
  }
}

TEST(Permits, AdmitOnlyTheHostsAndNetworksGiven) {
  Permits permits;
  permits.add_host("192.0.2.1").value();
  permits.add_net("2001:db8::/32").value();
  EXPECT_FALSE(permits.add_net("192.0.2.0"));
  EXPECT_TRUE(permits.admits("192.0.2.1"));
  EXPECT_TRUE(permits.admits("2001:db8::9"));
  EXPECT_FALSE(permits.admits("192.0.2.2"));
  EXPECT_FALSE(permits.admits("2001:db9::"));
  EXPECT_FALSE(permits.admits(""));
}

}  // namespace
}  // namespace xipc::finder
