// Route calls that change from one to the next, through generated stubs, and their target.
#include "bench/probe/measurements.hh"
#include "bench/probe/route_mix.hh"
#include "bench/probe/window.hh"

namespace bench {
namespace {

namespace rib = routes_v0_1;
namespace fea = forwarding_v0_1;

constexpr std::array<std::uint32_t, 1> no_tag{0};

class RouteCaller {
 public:
  explicit RouteCaller(asio::io_context& io) : caller_(io) {}

  [[nodiscard]] std::string family() const { return rib_.family(); }

 protected:
  static xipc::Ipv4Net network_of(const auto& window) {
    return {xipc::Ipv4::from_integer(static_cast<std::uint32_t>(window.sent() << 8)), 24};
  }

  template <typename Args>
  [[nodiscard]] Args rib_route(const auto& window) const {
    return {"ebgp", true, false, network_of(window), next_hop_, 0, no_tag};
  }

  static auto counting(auto& window) {
    return [&window](const xipc::Result<void>& result) {
      result.value();
      window.answered();
    };
  }

  Caller caller_;
  rib::Client rib_{caller_.router, target_class};
  xipc::Ipv4 next_hop_ = xipc::Ipv4::from_integer(0xc0000201);
};

/// One, or up to four in turn, of the methods that take the same arguments.
class MethodsInTurn : public RouteCaller {
 public:
  MethodsInTurn(asio::io_context& io, std::size_t methods) : RouteCaller(io) {
    for (std::size_t index = 0; index < cycle_.size(); ++index) cycle_[index] = index % methods;
  }

  [[nodiscard]] std::size_t cycle_size() const { return cycle_.size(); }

  bool send(std::size_t index, CycleWindow<MethodsInTurn>& window) {
    switch (cycle_[index]) {
      case 0:
        rib_.add_route4(rib_route<rib::AddRoute4Args>(window), counting(window));
        break;
      case 1:
        rib_.set_route4(rib_route<rib::SetRoute4Args>(window), counting(window));
        break;
      case 2:
        rib_.replace_route4(rib_route<rib::ReplaceRoute4Args>(window), counting(window));
        break;
      default:
        rib_.refresh_route4(rib_route<rib::RefreshRoute4Args>(window), counting(window));
    }
    return true;
  }

 private:
  std::array<std::size_t, 12> cycle_{};
};

class RouterMix : public RouteCaller {
 public:
  using RouteCaller::RouteCaller;

  [[nodiscard]] std::size_t cycle_size() const { return cycle_.size(); }

  bool send(std::size_t index, CycleWindow<RouterMix>& window) {
    switch (cycle_[index]) {
      case RouteCall::rib_add:
        rib_.add_route4(rib_route<rib::AddRoute4Args>(window), counting(window));
        break;
      case RouteCall::rib_delete:
        rib_.delete_route4({"ebgp", true, false, network_of(window)}, counting(window));
        break;
      case RouteCall::start:
        fea_.start_transaction(
            [this, &window](const xipc::Result<fea::StartTransactionReply>& reply) {
              transaction_ = reply->tid;
              window.answered();
            });
        break;
      case RouteCall::fea_add:
        fea_.add_route(fea_route<fea::AddRouteArgs>(window), counting(window));
        break;
      case RouteCall::fea_delete:
        fea_.delete_route(fea_route<fea::DeleteRouteArgs>(window), counting(window));
        break;
      case RouteCall::commit:
        fea_.commit_transaction({transaction_}, counting(window));
    }
    return true;
  }

 private:
  template <typename Args>
  [[nodiscard]] Args fea_route(const auto& window) const {
    return {transaction_, network_of(window), next_hop_, "eth0", "eth0", 0, 20, "all", "ebgp"};
  }

  fea::Client fea_{caller_.router, target_class};
  std::vector<RouteCall> cycle_ = route_mix();
  std::uint32_t transaction_ = 0;
};

Task methods_in_turn(asio::io_context& io, std::size_t methods, double seconds) {
  MethodsInTurn player(io, methods);
  co_await measure_cycles(io, player, seconds);
}

Task router_mix(asio::io_context& io, double seconds) {
  RouterMix player(io);
  co_await measure_cycles(io, player, seconds);
}

template <typename... Methods>
void accept_all(xipc::Router& router) {
  const auto accept = [](const auto& /*args*/, xipc::Responder<void> responder) {
    responder.reply();
  };
  (xipc::serve<Methods>(router, accept).detach(), ...);
}

}  // namespace

void offer_routes(xipc::Router& router) {
  accept_all<rib::AddRoute4Method, rib::SetRoute4Method, rib::ReplaceRoute4Method,
             rib::RefreshRoute4Method, rib::DeleteRoute4Method, fea::AddRouteMethod,
             fea::DeleteRouteMethod, fea::CommitTransactionMethod>(router);
  xipc::serve<fea::StartTransactionMethod>(
      router,
      [last = 0U](xipc::NoArgs, xipc::Responder<fea::StartTransactionReply> responder) mutable {
        responder.reply(fea::StartTransactionReply{++last});
      })
      .detach();
}

void measure_methods_in_turn(std::size_t methods, double seconds) {
  run(methods_in_turn, methods, seconds);
}

void measure_router_mix(double seconds) { run(router_mix, seconds); }

}  // namespace bench
