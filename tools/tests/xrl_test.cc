#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "libxipc/wire/text.hh"
#include "tools/common/durations.hh"
#include "tools/common/json.hh"
#include "tools/signatures/suggestion.hh"
#include "tools/signatures/xrls_files.hh"
#include "tools/xrl/explore/arguments.hh"
#include "tools/xrl/metrics/counters.hh"
#include "tools/xrl/metrics/label_ledger.hh"
#include "tools/xrl/table.hh"

namespace xipc::tools {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

Signature signature_of(const std::string& text) {
  return MethodInfo::parse("i/0.1/m" + text)->signature.value_or(Signature{});
}

/// The arguments in text form, or why they are refused.
std::string arguments(const std::string& signature, const std::vector<std::string>& words) {
  try {
    return to_text(declared_arguments(signature_of(signature), words));
  } catch (const SetupError& error) {
    return error.what();
  }
}

void add(XrlsFiles& files, std::string_view text) {
  files.add_file("f", [&text] { return std::exchange(text, {}); });
}

TEST(Durations, TakeUnitsAndDefaultToSeconds) {
  EXPECT_EQ(parse_duration("-w", "2"), 2s);
  EXPECT_EQ(parse_duration("-w", "0.5"), 500ms);
  EXPECT_EQ(parse_duration("-w", "250MS"), 250ms);
  EXPECT_EQ(parse_duration("-w", "1.5m"), 90s);
}

TEST(Durations, RefuseWhatIsNotATime) {
  for (const char* text : {"", "ms", "-1", "1x", "1,5", "nan", "inf", "99999999999999h"}) {
    EXPECT_THROW(parse_duration("-w", text), SetupError) << text;
  }
}

TEST(JsonLine, EscapesEveryCharacterBeyondAscii) {
  EXPECT_EQ(json_line("\u00E9\u20AC\U0001F600"), R"("\u00e9\u20ac\ud83d\ude00")"
                                                 "\n");
}

TEST(JsonLine, ABadSequenceCostsOneByte) {
  EXPECT_EQ(json_line("\xC0\x80-\xE2\x82-\xC3"), R"("\ufffd\ufffd-\ufffd\ufffd-\ufffd")"
                                                 "\n");
}

TEST(Suggestion, IsTheClosestNameOrNothing) {
  const std::vector<std::string> names{"add_route4", "add_route6", "lookup_route_by_dest4", "rib"};
  EXPECT_EQ(suggestion("add_ruote6", names), "; did you mean add_route6?");
  EXPECT_EQ(suggestion("RBI", names), "; did you mean rib?");
  EXPECT_EQ(suggestion("lookup", names), "; did you mean lookup_route_by_dest4?");
  EXPECT_EQ(suggestion("bgp", names), "");
}

TEST(Table, AlignsEscapesAndShortens) {
  Table table({"NAME", "N"}, 1);
  table.add({"a\nb", "100"});
  table.add({"interface/0.1/method", "1"});
  EXPECT_THAT(table.lines(16),
              ElementsAre("NAME           N", "a\\x0ab       100", "int..method    1"));
  EXPECT_THAT(table.lines(12), ElementsAre("NAME", "a\\x0ab", "in..thod"));
}

TEST(Table, NumbersKeepThreeDigits) {
  EXPECT_EQ(compact_number(999), "999");
  EXPECT_EQ(compact_number(12345), "12.3k");
  EXPECT_EQ(compact_number(999'999), "1M");
}

TEST(Arguments, ListsTakeTheDeclaredMemberType) {
  EXPECT_EQ(arguments("?a:list<ipv6>", {"a=::1,::2"}), "a:list=:ipv6=::1,:ipv6=::2");
  EXPECT_EQ(arguments("?a:list<txt>", {"a=x,"}), "a:list=:txt=x,:txt=");
  EXPECT_EQ(arguments("?a:list<txt>", {"a=:txt=x%2Cy"}), "a:list=:txt=x%2Cy");
  EXPECT_EQ(arguments("?a:list", {"a:list<u32>=1"}), "a:list=:u32=1");
  EXPECT_EQ(arguments("?a:list", {"a="}), "a:list=");
}

TEST(Arguments, RefusalsNameTheArgument) {
  EXPECT_THAT(arguments("?a:list<u32>", {"a=1,x"}), HasSubstr("a:u32: \"x\""));
  EXPECT_EQ(arguments("?a:list<u32>", {"a=:txt=1"}), "a is a list<u32>");
  EXPECT_EQ(arguments("?a:list<u32>", {"a:list<txt>=1"}),
            "a has the type list<u32>, not list<txt>");
  EXPECT_EQ(arguments("?a:u32", {"a:list<u32>=1"}), "a has the type u32, not list<u32>");
  EXPECT_EQ(arguments("?a:u32", {"a=1", "a=2"}), "a is given twice");
  EXPECT_THAT(arguments("?a:u32", {"a"}), HasSubstr("name=value"));
}

TEST(XrlsFiles, AnotherClassesSignatureServesOnlyIfAllAgree) {
  XrlsFiles files;
  add(files, "finder://a/i/0.1/m?x:u32\r\nfinder://b/i/0.1/m ? x:u32\r\n");
  EXPECT_EQ(files.find("renamed", "i/0.1/m"), signature_of("?x:u32"));
  add(files, "finder://c/i/0.1/m?x:txt\n");
  EXPECT_EQ(files.find("renamed", "i/0.1/m"), std::nullopt);
  EXPECT_EQ(files.find("c", "i/0.1/m"), signature_of("?x:txt"));
}

TEST(XrlsFiles, AFileOfCallsIsNotTakenForSignatures) {
  XrlsFiles files;
  EXPECT_THROW(add(files, "a/i/0.1/m\na/i/0.1/n?x:u32=1\n"), InputError);
  EXPECT_EQ(files.find("a", "i/0.1/m"), std::nullopt);
}

TEST(XrlsFiles, ADocCommentBelongsToTheNextMethodAlone) {
  XrlsFiles files;
  add(files,
      "/** Dropped. */\n/** One. **/ /* Not a doc. */\na/i/0.1/m /** After\n it. */\n"
      "/**/ a/i/0.1/n\n"
      "/**\n\t* Two:\n\n *   indented.\n */ b/i/0.1/m\n");
  EXPECT_THAT(files.doc_of("a", "i/0.1/m"), ElementsAre("One."));
  EXPECT_THAT(files.doc_of("a", "i/0.1/n"), ElementsAre());
  EXPECT_THAT(files.doc_of("b", "i/0.1/m"), ElementsAre("Two:", "", "  indented."));
  EXPECT_THAT(files.doc_of("renamed", "i/0.1/m"), ElementsAre("One."));
}

TEST(XrlsFiles, ALongDocCommentIsCut) {
  XrlsFiles files;
  add(files, "/**" + std::string(100'000, 'x') + "\ny */ a/i/0.1/m");
  EXPECT_THAT(files.doc_of("a", "i/0.1/m"), ElementsAre(std::string(16383, 'x')));
}

TEST(Histogram, APercentileLiesWithinItsBucket) {
  const Histogram latency{.bounds = {100, 200, 400}, .counts = {0, 90, 8, 2}};
  EXPECT_EQ(latency.percentile(45), 150ns);
  EXPECT_EQ(latency.percentile(94), 300ns);
  EXPECT_EQ(latency.percentile(99), 400ns);
  EXPECT_EQ(latency.since(latency).percentile(50), std::nullopt);
  EXPECT_EQ(Histogram{}.percentile(50), std::nullopt);
}

TEST(Histogram, OneThatStartedAgainCountsFromZero) {
  const Histogram before{.bounds = {100}, .counts = {5, 1}};
  const Histogram after{.bounds = {100}, .counts = {2, 3}};
  EXPECT_THAT(after.since(before).counts, ElementsAre(2, 3));
  EXPECT_THAT(after.since({}).counts, ElementsAre(2, 3));
}

/// How many of `count` new methods of a new target get a place.
std::size_t admitted(LabelLedger& ledger, const std::string& target, std::size_t count) {
  if (!ledger.admit_target(target)) return 0;
  std::size_t places = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (ledger.admit_method(target, std::to_string(i))) ++places;
  }
  return places;
}

TEST(LabelLedger, LimitsMethodsUntilTheOldOnesAreForgotten) {
  LabelLedger ledger;
  const LabelLedger::Time start;
  ledger.start_scrape(start);
  for (int i = 0; i < 10; ++i) EXPECT_EQ(admitted(ledger, std::to_string(i), 501), 500);
  ledger.start_scrape(start + 59min);
  EXPECT_EQ(admitted(ledger, "late", 1), 0);
  EXPECT_EQ(admitted(ledger, "0", 500), 500);
  ledger.start_scrape(start + 61min);
  EXPECT_EQ(admitted(ledger, "late", 500), 500);
  EXPECT_FALSE(ledger.admit_method("0", "new"));
}

TEST(LabelLedger, LimitsTargetsUntilTheOldOnesAreForgotten) {
  LabelLedger ledger;
  for (int i = 0; i < 500; ++i) ASSERT_TRUE(ledger.admit_target(std::to_string(i)));
  EXPECT_FALSE(ledger.admit_target("late"));
  EXPECT_TRUE(ledger.admit_target("0"));
  ledger.start_scrape(LabelLedger::Time() + 61min);
  EXPECT_TRUE(ledger.admit_target("late"));
}

}  // namespace
}  // namespace xipc::tools
