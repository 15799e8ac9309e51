#include "libxipc/serving/common_methods.hh"

#include "interfaces/messages/common_xif.hh"
#include "libxipc/version.hh"

namespace xipc {
namespace {

namespace common = xif::common_v0_1;

template <typename Method, typename Answer>
Subscription serve_answer(MethodHost& host, Answer answer) {
  return serve<Method>(host, [answer](NoArgs, Responder<typename Method::Reply> responder) {
    responder.reply(answer());
  });
}

}  // namespace

std::vector<Subscription> serve_common(MethodHost& host, ProcessState& state) {
  if (state.version.empty()) state.version = "libxipc/" XIPC_VERSION;
  std::vector<Subscription> served;
  served.push_back(serve_answer<common::GetTargetNameMethod>(
      host, [&state] { return common::GetTargetNameReply{state.name}; }));
  served.push_back(serve_answer<common::GetVersionMethod>(
      host, [&state] { return common::GetVersionReply{state.version}; }));
  served.push_back(serve_answer<common::GetStatusMethod>(host, [&state] {
    return common::GetStatusReply{static_cast<std::uint32_t>(state.status), state.reason};
  }));
  served.push_back(serve_answer<common::StartupMethod>(host, [&state] {
    state.on_startup();
    return Result<void>();
  }));
  served.push_back(
      serve_answer<common::ShutdownMethod>(host, [&state] { return state.on_shutdown(); }));
  return served;
}

}  // namespace xipc
