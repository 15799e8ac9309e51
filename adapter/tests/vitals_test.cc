#include "adapter/tests/daemon_fixture.hh"
#include "interfaces/messages/xipc_health_xif.hh"

namespace xipc::adapter {
namespace {

using GetVitals = xif::xipc_health_v0_1::GetVitalsMethod;

constexpr std::string_view get_status = "common/0.1/get_status";
constexpr std::string_view shutdown = "common/0.1/shutdown";
constexpr std::string_view add_route = "redist_transaction4/0.1/add_route";
constexpr std::string_view add_route6 = "redist_transaction6/0.1/add_route";

class DaemonVitals : public Daemon {
 protected:
  GetVitals::Reply vitals() {
    const Args values = ask(daemon->router().class_name(), GetVitals::name).value();
    return decode_outcome<GetVitals::Reply>({.values = values.view().packed()}, {}).value();
  }

  void call_fea(std::string_view method) {
    bool has_ended = false;
    ASSERT_TRUE(daemon->send({"finder", "fea", method}, {},
                             [&has_ended](const Outcome&) { has_ended = true; }));
    run_until([&has_ended] { return has_ended; });
  }

  void start_fea() {
    fea.emplace(host.far.context(), "fea", host.options());
    fea->on_shutdown([] {}).detach();
    for (const std::string_view method : {add_route, add_route6}) {
      serve(*fea, method, [this](ArgsView, RawResponder call) { call.fail(refusal); }).detach();
    }
    host.await_ready(*fea);
  }

  std::optional<Router> fea;
  Error refusal = command_failed("the route exists");
};

TEST_F(DaemonVitals, AFeedIsBrokenByAnyErrorBut102UntilItIsUsedAgain) {
  start_and_finalize("rib");
  start_fea();
  call_fea(add_route);
  call_fea("other/0.1/method");
  EXPECT_THAT(vitals().feed_targets, IsEmpty());

  refusal = bad_args("no such route");
  call_fea(add_route);
  EXPECT_THAT(vitals().feed_targets, ElementsAre("fea"));
  EXPECT_THAT(vitals().feed_errors, ElementsAre(testing::HasSubstr("no such route")));

  refusal = command_failed("the route exists");
  call_fea(add_route6);
  EXPECT_THAT(vitals().feed_targets, ElementsAre("fea"));
  call_fea(add_route);
  EXPECT_THAT(vitals().feed_targets, IsEmpty());
}

TEST_F(DaemonVitals, TheManagerExpectsAModuleFromItsFirstStatusUntilItIsToldToShutDown) {
  start_and_finalize("rtrmgr");
  call_fea(get_status);
  EXPECT_THAT(vitals().modules, IsEmpty());

  for (int life = 0; life < 2; ++life) {
    start_fea();
    call_fea(get_status);
    EXPECT_THAT(vitals().modules, ElementsAre("fea"));
    call_fea(shutdown);
    call_fea(get_status);
    EXPECT_THAT(vitals().modules, IsEmpty());
    fea.reset();
    call_fea(get_status);
  }
}

TEST_F(DaemonVitals, TheManagerStillExpectsAModuleThatHasDied) {
  start_and_finalize("rtrmgr");
  start_fea();
  call_fea(get_status);
  fea.reset();
  call_fea(get_status);
  EXPECT_THAT(vitals().modules, ElementsAre("fea"));
}

TEST_F(DaemonVitals, TheManagerExpectsAModuleThatItStartsAgainInPlace) {
  start_and_finalize("rtrmgr");
  start_fea();
  for (const std::string_view method : {get_status, shutdown, {"common/0.1/startup"}}) {
    call_fea(method);
  }
  EXPECT_THAT(vitals().modules, ElementsAre("fea"));
}

TEST_F(DaemonVitals, NoOtherDaemonExpectsAnything) {
  start_and_finalize();
  start_fea();
  call_fea(get_status);
  EXPECT_THAT(vitals().modules, IsEmpty());
}

}  // namespace
}  // namespace xipc::adapter
