#include <gtest/gtest.h>

#include "libxipc/finder/server.hh"
#include "libxipc/testbed.hh"

namespace xipc::finder {
namespace {

TEST(Listening, AFinderServesAtAnAddressThatIsAddedLater) {
  Testbed bed;
  Server server(bed.io(), {.addresses = {{.port = 0}}});
  server.listen({.port = 0});
  ASSERT_EQ(server.addresses().size(), 2);
  RouterOptions options = bed.options();
  options.finder = server.addresses().back();
  Router router(bed.io(), "client", options);
  bed.await_ready(router);
  EXPECT_EQ(router.finder_state(), FinderState::ready);
}

TEST(Listening, AnAddressThatIsTakenIsRefusedAndNotListed) {
  const Testbed bed;
  Server server(bed.io(), {.addresses = {{.port = 0}}});
  EXPECT_THROW(server.listen(server.addresses().front()), SetupError);
  EXPECT_EQ(server.addresses().size(), 1);
}

TEST(Listening, AFinderNeedsAnAddress) {
  const Testbed bed;
  EXPECT_THROW(Server(bed.io(), {.addresses = {}}), SetupError);
}

}  // namespace
}  // namespace xipc::finder
