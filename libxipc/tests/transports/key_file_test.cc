#include "libxipc/transports/key_file.hh"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "libxipc/tests/transports/surroundings.hh"

namespace xipc::transport_test {
namespace {

std::string key_of(char digit) { return std::string(64, digit); }

TEST(AKeyFile, GivesItsKeysInOrder) {
  const std::vector<SharedKey> expected{{"new", std::vector<std::uint8_t>(32, 0xaa)},
                                        {"old", std::vector<std::uint8_t>(32, 0x11)}};
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    const std::string text = "\xef\xbb\xbf# Ours" + end + end + " new : " + key_of('A') + " # May" +
                             end + "old:" + key_of('1');
    EXPECT_EQ(parse_keys(text).value(), expected);
  }
}

TEST(AKeyFile, NamesTheLineThatIsWrongAndNeverQuotesIt) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "holds no key"},
      {"# nothing\n", "holds no key"},
      {"one:" + key_of('c').substr(2), "line 1 is too short"},
      {"\r\none:" + key_of('c') + "c", "line 2 needs an even number"},
      {"one:" + key_of('c') + key_of('c'), "up to 96"},
      {key_of('c') + ":one", "line 1 is not a name, a colon and hex digits"},
      {":" + key_of('c'), "line 1 is not a name"},
      {"one:" + key_of('c') + "\none:" + key_of('d'), "line 2 has the name of another key"},
  };
  for (const auto& [text, cause] : cases) {
    const std::string note = failure_of(parse_keys(text));
    EXPECT_THAT(note, testing::HasSubstr(cause));
    EXPECT_THAT(note, testing::Not(testing::HasSubstr("cccc")));
  }
}

}  // namespace
}  // namespace xipc::transport_test
