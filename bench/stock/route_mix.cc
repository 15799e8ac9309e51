// bench_xorp serve | mixed --seconds N: the calls of `bench_xipc mixed`, on stock XORP's library.
//
// It does what XORP's generated stubs do. The caller keeps one Xrl for each method and sets its
// arguments anew for each call, and the target takes each argument by its place and its name.

#include "bench/probe/route_mix.hh"

#include <chrono>
#include <cstdio>
#include <map>
#include <stdexcept>
#include <string>

#include "adapter/xorp/headers.hh"

namespace bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* target_class = "bench";

/// Each method's call, with values that stay as they are unless send() sets them.
std::map<RouteCall, Xrl> blank_calls() {
  XrlArgs rib_delete;
  rib_delete.add("protocol", std::string())
      .add("unicast", true)
      .add("multicast", false)
      .add("network", IPv4Net());
  XrlArgs rib_add = rib_delete;
  rib_add.add("nexthop", IPv4()).add("metric", 0U).add("policytags", XrlAtomList());
  XrlArgs commit;
  commit.add("tid", 0U);
  XrlArgs fea = commit;
  fea.add("dst", IPv4Net())
      .add("nexthop", IPv4())
      .add("ifname", std::string())
      .add("vifname", std::string());
  fea.add("metric", 0U)
      .add("admin_distance", 0U)
      .add("cookie", std::string())
      .add("protocol_origin", std::string());
  return {{RouteCall::rib_add, Xrl(target_class, "routes/0.1/add_route4", rib_add)},
          {RouteCall::rib_delete, Xrl(target_class, "routes/0.1/delete_route4", rib_delete)},
          {RouteCall::start, Xrl(target_class, "forwarding/0.1/start_transaction")},
          {RouteCall::fea_add, Xrl(target_class, "forwarding/0.1/add_route", fea)},
          {RouteCall::fea_delete, Xrl(target_class, "forwarding/0.1/delete_route", fea)},
          {RouteCall::commit, Xrl(target_class, "forwarding/0.1/commit_transaction", commit)}};
}

// NOLINTNEXTLINE(readability-const-return-type): XORP's callbacks must return that.
const XrlCmdError answer(const XrlArgs& args, XrlArgs* values, const Xrl* model) {
  static std::uint32_t last_transaction = 0;
  const XrlArgs& expected = model->args();
  if (args.size() != expected.size()) return XrlCmdError::BAD_ARGS();
  for (unsigned place = 0; place < expected.size(); ++place) {
    if (args.get(place, expected[place].name().c_str()).type() != expected[place].type())
      return XrlCmdError::BAD_ARGS();
  }
  if (args.size() == 0) values->add("tid", ++last_transaction);
  return XrlCmdError::OKAY();
}

[[noreturn]] void serve() {
  EventLoop loop;
  XrlStdRouter router(loop, target_class);
  const auto calls = blank_calls();
  for (const auto& entry : calls)
    router.add_handler(entry.second.command(), callback(answer, &entry.second));
  router.finalize();
  wait_until_xrl_router_is_ready(loop, router);
  std::puts("ready");
  std::fflush(stdout);
  for (;;) loop.run();
}

class MixCaller {
 public:
  MixCaller() {
    no_tag_.append(XrlAtom(0U));
    router_.finalize();
    wait_until_xrl_router_is_ready(loop_, router_);
  }

  /// Plays whole cycles for at least so long, and returns the calls a second.
  double play(std::chrono::duration<double> time) {
    const auto start = Clock::now();
    deadline_ = start + std::chrono::duration_cast<Clock::duration>(time);
    sent_ = answered_ = 0;
    is_ending_ = false;
    fill();
    while (answered_ != sent_) loop_.run();
    return static_cast<double>(answered_) /
           std::chrono::duration<double>(Clock::now() - start).count();
  }

 private:
  static constexpr std::uint64_t window = 40;

  void fill() {
    while (!is_ending_ && sent_ - answered_ < window) {
      send(cycle_[sent_ % cycle_.size()]);
      is_ending_ = ++sent_ % cycle_.size() == 0 && deadline_ < Clock::now();
    }
  }

  template <typename... Values>
  static void set(XrlArgs& args, const Values&... values) {
    int place = 0;
    (args.set_arg(place++, values), ...);
  }

  void send(RouteCall kind) {
    Xrl& call = calls_.at(kind);
    const IPv4Net network(IPv4(htonl(static_cast<std::uint32_t>(sent_ << 8))), 24);
    if (kind == RouteCall::rib_add) {
      set(call.args(), protocol_, true, false, network, next_hop_, 0U, no_tag_);
    } else if (kind == RouteCall::rib_delete) {
      set(call.args(), protocol_, true, false, network);
    } else if (kind == RouteCall::commit) {
      set(call.args(), transaction_);
    } else if (kind != RouteCall::start) {
      set(call.args(), transaction_, network, next_hop_, interface_, interface_, 0U, 20U, cookie_,
          protocol_);
    }
    if (!router_.send(call, callback(this, &MixCaller::take_reply)))
      throw std::runtime_error("XORP refused a call");
  }

  void take_reply(const XrlError& error, XrlArgs* values) {
    if (error != XrlError::OKAY()) throw std::runtime_error(error.str());
    if (values != nullptr && values->size() != 0) values->get("tid", transaction_);
    ++answered_;
    fill();
  }

  EventLoop loop_;
  XrlStdRouter router_{loop_, "bench_caller"};
  std::map<RouteCall, Xrl> calls_ = blank_calls();
  std::vector<RouteCall> cycle_ = route_mix();
  std::string protocol_ = "ebgp";
  std::string interface_ = "eth0";
  std::string cookie_ = "all";
  IPv4 next_hop_{"192.0.2.1"};
  XrlAtomList no_tag_;
  std::uint32_t transaction_ = 0;
  std::uint64_t sent_ = 0;
  std::uint64_t answered_ = 0;
  Clock::time_point deadline_;
  bool is_ending_ = false;
};

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  xlog_init("bench_xorp", nullptr);
  xlog_add_output(stderr);
  xlog_start();
  if (words == std::vector<std::string>{"serve"}) bench::serve();
  if (words.size() != 3 || words[0] != "mixed" || words[1] != "--seconds") {
    throw std::runtime_error("usage: bench_xorp serve | mixed --seconds N");
  }
  const std::chrono::duration<double> time(std::stod(words[2]));
  bench::MixCaller caller;
  caller.play(time / 5);
  std::printf("result rate=%.1f\n", caller.play(time));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench_xorp: %s\n", error.what());
  return 1;
}
