#include "libxipc/base/log.hh"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace xipc::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

class Log : public testing::Test {
 protected:
  std::vector<std::string> lines;
  Logger logger{"test", [this](LogLevel, std::string_view line) { lines.emplace_back(line); }};
};

TEST_F(Log, EscapesWhatCouldForgeALineOrSteerATerminal) {
  logger.warn("peers", std::string("a\nb\x1b[2J\xff{}%s") + '\0');
  ASSERT_EQ(lines.size(), 1);
  EXPECT_THAT(lines[0], testing::StrCaseEq(R"(a\x0Ab\x1B[2J\xFF{}%s\x00)"));
}

TEST_F(Log, GivesEachTopicOneLineInTenSecondsAndThenACount) {
  for (int i = 0; i < 1000; ++i) logger.warn("floods", "flood");
  logger.warn("drips", "drip");
  logger.tick(9s);
  EXPECT_THAT(lines, ElementsAre("flood", "drip"));
  logger.tick(1s);
  EXPECT_THAT(lines, ElementsAre("flood", "drip", "999 more about floods not shown"));
}

TEST_F(Log, KeepsToThatRateThroughALongFloodAndSpeaksAtOnceAfterIt) {
  for (int second = 0; second < 100; ++second) {
    logger.warn("floods", "flood");
    logger.tick(1s);
  }
  EXPECT_EQ(lines.size(), 11);
  logger.tick(10s);
  logger.warn("floods", "again");
  EXPECT_EQ(lines.back(), "again");
}

TEST(LogWithNoSink, GoesToStandardErrorAfterTheName) {
  testing::internal::CaptureStderr();
  Logger("rib", {}).warn("peers", "something");
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "rib: warning: something\n");
}

}  // namespace
}  // namespace xipc::test
