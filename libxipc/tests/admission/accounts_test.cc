#include "libxipc/admission/accounts.hh"

#include <gmock/gmock.h>

namespace xipc {
namespace {

using testing::ElementsAre;

TEST(Accounts, AListHoldsUsersAndGroupsByNameOrNumber) {
  const Accounts accounts = parse_accounts(" root, @root,,4001 ,@4002\r\n").value();
  EXPECT_THAT(accounts.users, ElementsAre(0, 4001));
  EXPECT_THAT(accounts.groups, ElementsAre(0, 4002));
}

TEST(Accounts, AnythingElseIsRefusedByName) {
  for (const std::string name : {"-1", "4294967295", "4294967296", "root root", "root;root", "*"}) {
    EXPECT_EQ(parse_accounts(name).error().note, "there is no user named \"" + name + "\"");
  }
  EXPECT_EQ(parse_accounts("@").error().note, "there is no group named \"\"");
}

}  // namespace
}  // namespace xipc
