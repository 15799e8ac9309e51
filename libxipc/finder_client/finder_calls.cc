#include "libxipc/finder_client/finder_calls.hh"

#include <map>

#include "interfaces/messages/finder_client_xif.hh"
#include "interfaces/messages/finder_event_observer_xif.hh"
#include "libxipc/finder_client/watches.hh"
#include "libxipc/wire/xrl.hh"

namespace xipc {
namespace {

namespace client = xif::finder_client_v0_2;
namespace observer = xif::finder_event_observer_v0_1;

/// Runs the XRLs that the finder tunnels. Their failures travel as values, because XORP's finder
/// drops a client that answers with an error.
class Tunnel final : private ReplySink {
 public:
  using Answer = Responder<client::DispatchTunneledXrlReply>;

  Tunnel(const std::shared_ptr<Dispatcher>& methods, Watches& watches, unsigned max_nesting)
      : methods_(*methods),
        watches_(watches),
        max_nesting_(max_nesting),
        port_(new ReplyPort(methods, *this, finder_)) {}
  Tunnel(const Tunnel&) = delete;
  Tunnel& operator=(const Tunnel&) = delete;
  ~Tunnel() { port_->disconnect(); }

  void dispatch(std::string_view text, Answer answer) {
    const std::uint32_t number = ++last_number_;
    answers_.emplace(number, std::move(answer));
    const auto xrl = Xrl::parse(text, max_nesting_);
    const MethodPtr method = xrl ? methods_.find_keyed(xrl->method) : nullptr;
    if (method == nullptr) {
      send_error(number, xrl ? Error{ErrorCode::no_such_method} : xrl.error());
      return;
    }
    // Watches listen here, not in a handler, so that only the finder can announce a death.
    const PackedArgs args = xrl->args.view().packed();
    const bool is_birth = method->name == observer::XrlTargetBirthMethod::name;
    observer::XrlTargetBirthArgs about;
    if ((is_birth || method->name == observer::XrlTargetDeathMethod::name) && unpack(args, about)) {
      watches_.handle_event(
          {is_birth, std::string(about.target_class), std::string(about.target_instance)});
    }
    // A watcher may have destroyed the router just now.
    if (method->handler != nullptr) port_->dispatch(*method, number, args);
  }

 private:
  Result<void> send_reply(std::uint32_t number, const ArgsWriter& /*values*/) override {
    send_error(number, {ErrorCode::okay});
    return {};
  }

  void send_error(std::uint32_t number, const Error& error) override {
    constexpr std::size_t longest_note = 4096;
    answers_.extract(number).mapped().reply(
        client::DispatchTunneledXrlReply{.xrl_error = static_cast<std::uint32_t>(error.code),
                                         .xrl_error_note = error.note.substr(0, longest_note)});
  }

  Dispatcher& methods_;
  Watches& watches_;
  unsigned max_nesting_;
  Peer finder_{.family = "finder", .address = "finder"};
  boost::intrusive_ptr<ReplyPort> port_;
  std::map<std::uint32_t, Answer> answers_;
  std::uint32_t last_number_ = 0;
};

}  // namespace

std::vector<Subscription> serve_finder_calls(MethodHost& link_handlers,
                                             const std::shared_ptr<Dispatcher>& methods,
                                             Watches& watches, const Limits& limits,
                                             const Forget& forget) {
  std::vector<Subscription> served;
  const auto acknowledge = [](const auto& /*args*/, Responder<void> answer) { answer.reply(); };
  served.push_back(serve<client::HelloMethod>(link_handlers, acknowledge));
  served.push_back(serve<client::RemoveXrlFromCacheMethod>(
      link_handlers, [forget](const auto& args, Responder<void> answer) {
        answer.reply();
        if (const auto xrl = Xrl::parse(args.xrl)) forget(xrl->target, xrl->method);
      }));
  served.push_back(serve<client::RemoveXrlsForTargetFromCacheMethod>(
      link_handlers, [forget](const auto& args, Responder<void> answer) {
        answer.reply();
        forget(args.target_name, {});
      }));
  served.push_back(serve<client::DispatchTunneledXrlMethod>(
      link_handlers, [tunnel = std::make_unique<Tunnel>(methods, watches, limits.max_list_nesting)](
                         const auto& args, Tunnel::Answer answer) {
        tunnel->dispatch(args.xrl, std::move(answer));
      }));
  served.push_back(serve<observer::XrlTargetBirthMethod>(methods->defaults(), acknowledge));
  served.push_back(serve<observer::XrlTargetDeathMethod>(methods->defaults(), acknowledge));
  return served;
}

}  // namespace xipc
