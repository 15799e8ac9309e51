#include "libxipc/transports/families.hh"

#include <gmock/gmock.h>

#include "libxipc/tests/transports/surroundings.hh"

namespace xipc::transport_test {
namespace {

using testing::HasSubstr;

class NamedFamily final : public Family {
 public:
  explicit NamedFamily(std::string name) : name_(std::move(name)) {}
  [[nodiscard]] std::string_view name() const override { return name_; }
  [[nodiscard]] Result<std::unique_ptr<Listener>> listen(
      const ListenOptions& /*options*/) const override {
    return not_implemented("listen");
  }
  [[nodiscard]] Result<std::unique_ptr<Channel>> dial(std::string_view /*address*/) const override {
    return not_implemented("dial");
  }

 private:
  std::string name_;
};

std::string listened_on(std::string_view selection, const Families::List& extra = {}) {
  const Families families = Families::select(selection, extra).value();
  std::string names;
  for (const auto& family : families.to_listen_on()) {
    names += (names.empty() ? "" : " ") + std::string(family->name());
  }
  return names;
}

TEST(Families, TakesLettersWordsAndNames) {
  EXPECT_EQ(listened_on("x,t,p,s,i"), "unix stcp pipe shm inproc");
  EXPECT_EQ(listened_on("unix,tcp,pipe,shm,inproc"), "unix stcp pipe shm inproc");
  EXPECT_EQ(listened_on("stcp"), "stcp");
}

TEST(Families, IgnoresCaseBlanksRepeatsAndEmptyNames) {
  EXPECT_EQ(listened_on(" T ,,\tShm, t,s,\n"), "stcp shm");
}

TEST(Families, AlwaysListensFirstOnOneThatXorpKnows) {
  EXPECT_EQ(listened_on(""), "unix");
  EXPECT_EQ(listened_on("s"), "unix shm");
  EXPECT_EQ(listened_on("i,p"), "unix inproc pipe");
  EXPECT_EQ(listened_on("s,t"), "stcp shm");
  EXPECT_EQ(listened_on("seqpacket"), "unix seqpacket");
}

TEST(Families, CanDialEveryBuiltInFamilyAndRanksTheFasterHigher) {
  const Families families = Families::select("t,seqpacket").value();
  std::vector<int> ranks;
  for (const char* name : {"stcp", "unix", "seqpacket", "pipe", "shm", "inproc"}) {
    ASSERT_NE(families.find(name), nullptr) << name;
    ranks.push_back(families.find(name)->rank());
  }
  EXPECT_THAT(ranks, testing::ElementsAre(10, 20, 25, 30, 40, 50));
}

TEST(Families, NeverLoadsAPluginThatWasNotSelected) {
  EXPECT_EQ(Families::select("x")->find("seqpacket"), nullptr);
}

TEST(Families, AnUnknownNameIsAnErrorThatListsTheValidOnes) {
  const std::string note = failure_of(Families::select("x,Bogus"));
  EXPECT_THAT(note, HasSubstr("XORP_PF"));
  EXPECT_THAT(note, HasSubstr("\"Bogus\""));
  EXPECT_THAT(note, HasSubstr("x (unix), t (tcp), p (pipe), s (shm), i (inproc)"));
}

TEST(Families, AProgramMayAddItsOwnUnderANewName) {
  const auto own = std::make_shared<NamedFamily>("own");
  EXPECT_EQ(listened_on("own", {own}), "unix own");
  EXPECT_EQ(listened_on("x", {own}), "unix");
  EXPECT_EQ(Families::select("x", {own})->find("own"), own);
  EXPECT_THAT(failure_of(Families::select("x", {std::make_shared<NamedFamily>("shm")})),
              HasSubstr("two families named shm"));
}

}  // namespace
}  // namespace xipc::transport_test
