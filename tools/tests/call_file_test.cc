#include "tools/call_xrl/call_file.hh"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "libxipc/wire/text.hh"

namespace xipc::tools {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

struct Reading {
  /// The arguments of each call.
  std::vector<std::string> calls;
  std::vector<std::size_t> lines;
  std::vector<std::string> warnings;
  std::string error;

  friend bool operator==(const Reading&, const Reading&) = default;
};

Reading read_in_blocks(std::string_view text, std::size_t block_size) {
  Reading reading;
  const auto keep_call = [&](const Call& call) {
    reading.calls.push_back(to_text(call.xrl.args));
    reading.lines.push_back(call.place.line);
  };
  const auto keep_warning = [&](const std::string& warning) {
    reading.warnings.push_back(warning);
  };
  try {
    CallFileReader({.call = keep_call, .warning = keep_warning}).read("f", [&] {
      const std::string_view block = text.substr(0, block_size);
      text.remove_prefix(block.size());
      return block;
    });
  } catch (const InputError& error) {
    reading.error = error.what();
  }
  return reading;
}

/// Also checks that it does not matter how the bytes arrive.
Reading read(std::string_view text) {
  Reading whole = read_in_blocks(text, text.size());
  EXPECT_TRUE(whole == read_in_blocks(text, 1)) << text;
  return whole;
}

template <typename Unit>
std::string bytes_of_units(std::basic_string<Unit> text, bool is_big_endian) {
  std::string bytes;
  for (const Unit unit : text) {
    for (std::size_t i = 0; i < sizeof(Unit); ++i) {
      bytes += static_cast<char>(unit >> (8 * (is_big_endian ? sizeof(Unit) - 1 - i : i)));
    }
  }
  return bytes;
}

TEST(CallFile, EveryWayOfWritingAFileGivesTheSameCalls) {
  for (const std::string_view text : {
           "t/m?a:txt=x\nt/m?b:bool=true\n",
           "t/m?a:txt=x\r\nt/m?b:bool=true\r\n",
           "t/m?a:txt=x\rt/m?b:bool=true",
           "t/m?a:txt=x\r\r\nt/m?b:bool=true\n\x1a",
           "\xEF\xBB\xBFt/m?a:txt=x\n\xEF\xBB\xBFt/m?b:bool=true\n",
           "\n \t\n  t/m?a:txt=x \t\n\f\n\tt/m ? b : bool = true  \n\n",
           "finder://t/m?a:TXT=x\nFINDER://t/m?b:Bool=YES\n",
           "t/m?a:txt=x\xC2\xA0\n\xC2\xA0 t/m?b:bool=On\n",
           "# one\n#two\nt/m?a:txt=x # it's \"x\n// three\nt/m?b:bool=true\t// /* four\n",
           "/* a\n#include \"b\"\n*/ t/m?a:txt=x /* c\n d */ t/m?/**/b:bool=true/* e */\n",
           "/* a */# b\nt/m?a:txt=x/* c */// d\nt/m?b:bool=true\n",
           "t/m?\\\r\n  a:txt=x\nt/m \\  \n ? \\ // why\n # note\n b:bool=true \\",
           "t/m?a:txt=x \\\n\nt/m?b:bool=true\n",
           "# include the uplink\n#included\nt/m?a:txt=x\nt/m?b:bool=true\n",
       }) {
    const Reading reading = read(text);
    EXPECT_THAT(reading.calls, ElementsAre("a:txt=x", "b:bool=true")) << text;
    EXPECT_THAT(reading.warnings, IsEmpty()) << text;
    EXPECT_EQ(reading.error, "") << text;
  }
}

TEST(CallFile, WideEncodingsBecomeUtf8) {
  const std::u16string narrow = u"t/m?a:txt=\u00E9\u0A0D\U0001F600\r\nt/m\r\n";
  const std::u32string wide = U"t/m?a:txt=\u00E9\u0A0D\U0001F600\r\nt/m\r\n";
  for (const bool is_big : {false, true}) {
    for (const std::string& bytes :
         {bytes_of_units(u'\uFEFF' + narrow, is_big), bytes_of_units(U'\uFEFF' + wide, is_big)}) {
      EXPECT_THAT(read(bytes).calls, ElementsAre("a:txt=%C3%A9%E0%A8%8D%F0%9F%98%80", ""));
    }
    EXPECT_THAT(read(bytes_of_units(narrow, is_big)).error, HasSubstr("no byte-order mark"));
  }
}

TEST(CallFile, OrdinaryValuesAreLeftAlone) {
  const Reading reading = read("t/m?a:txt=x#y&b:txt=http://x//y&c:txt=a\\b&d:txt=\xE9&e:txt=#f\n");
  EXPECT_THAT(reading.calls,
              ElementsAre("a:txt=x%23y&b:txt=http://x//y&c:txt=a\\b&d:txt=%E9&e:txt=%23f"));
  EXPECT_THAT(reading.warnings, IsEmpty());
}

TEST(CallFile, KeepsXorpsSurprisesAndWarns) {
  struct Case {
    std::string written;
    std::string sent;
    std::string warning;
  };
  for (const auto& [written, sent, warning] : std::vector<Case>{
           {"a:txt=x y\tz", "a:txt=xyz", "blanks are deleted"},
           {"a:list=:txt=x, :txt=y z", "a:list=:txt=x,:txt=yz", "blanks are deleted"},
           {"a:txt=\"x // y\" // z", "a:txt=\"x+//+y\"", "quotes stay"},
           {"a:txt='x \\\n y'", "a:txt='x++y'", "quotes stay"},
           {"a:txt=don't do it  ", "a:txt=don't+do+it", "lone quote"},
           {"a:txt=don't # it's so", "a:txt=don't", "lone quote"},
           {"a:txt=5\" disk&b:u32=1", "a:txt=5\"", "rest of the line is dropped"},
           {"a:txt=x/* */y", "a:txt=x+y", "becomes a space"},
       }) {
    const Reading reading = read("\nt/m?" + written + "\nt/m\n");
    EXPECT_THAT(reading.calls, ElementsAre(sent, ""));
    EXPECT_THAT(reading.warnings,
                ElementsAre(testing::AllOf(StartsWith("f:2: warning: a: "), HasSubstr(warning))));
  }
}

TEST(CallFile, WarnsOfAnIncludeThatIsAComment) {
  EXPECT_THAT(read("# include \"a\"\n").warnings, ElementsAre(StartsWith("f:1: warning")));
}

TEST(CallFile, RefusalsNameTheLineAndTheCause) {
  for (const auto& [text, error] : std::vector<std::pair<std::string, std::string>>{
           {"t/m\r\n\r\nt/m?a:u32=-1", "f:3: a:u32"},
           {"/*\n*/\nt/m?a:u32=1&\\\nb:i32=2147483648", "f:3: b:i32"},
           {"t/m?a:u32=1 0", "f:1: a: a blank splits"},
           {"t/m?a:list=:ipv4=10.0.0.1 0", "f:1: a: a blank splits"},
           {"t/m?a:bool=maybe", "f:1: a:bool"},
           {"t/m?a:u32=\"1\"", "f:1: a:u32"},
           {"t/m?a:u32=1#x", "f:1: a:u32"},
           {"t/m\nt/m?a:u32=1 /* x\n\nt/m\n", "f:2: this comment is never closed"},
           {"t/m\n#ifdef X\n", "f:2: #ifdef is not supported"},
           {"#include a", "f:1: write #include"},
           {"#include \"a\" b", "f:1: write #include"},
           {"t/m\nt/m?a:txt=\0"s, "f:2: this is not text"},
           {"\xFF\xFEt\0/\0m\0\n\0\x00\xDC"s, "f:2: this is not valid UTF-16"},
           {"\xFF\xFEt\0/\0m\0\n\0t"s, "f:2: the text ends in the middle"},
       }) {
    EXPECT_THAT(read(text).error, StartsWith(error));
  }
}

TEST(CallFile, ACallKnowsItsFirstLine) {
  EXPECT_THAT(read("\r\nt/m?\\\r\na:u32=1\r\n/*\r\n*/t/m\rt/m").lines, ElementsAre(2, 5, 6));
}

TEST(CallFile, APrintedCallReadsBackTheSame) {
  const Xrl xrl{"t", "m", Args().add("a", "'x' \" /* // # \xC2\xA0\\")};
  const Reading reading = read(call_file_line(xrl));
  EXPECT_THAT(reading.calls, ElementsAre(to_text(xrl.args)));
  EXPECT_THAT(reading.warnings, IsEmpty());
}

}  // namespace
}  // namespace xipc::tools
