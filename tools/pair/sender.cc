#include "tools/pair/sender.hh"

#include <fmt/format.h>

#include <iostream>
#include <map>

#include "libxipc/base/letter_case.hh"
#include "libxipc/base/split.hh"

namespace xipc::pair {
namespace {

constexpr std::int32_t sample_number = -100000000;

/// Whether a value of XORP_PF holds this family, in any of its spellings.
bool names_family(std::string_view selection, std::string_view family) {
  const std::map<std::string, std::string> full_names{
      {"x", "unix"}, {"t", "stcp"}, {"tcp", "stcp"}, {"p", "pipe"}, {"s", "shm"}, {"i", "inproc"}};
  while (!selection.empty()) {
    std::string name = lower_case(take_until(selection, ','));
    std::erase_if(name, [](char letter) { return letter <= ' '; });
    if ((full_names.contains(name) ? full_names.at(name) : name) == family) return true;
  }
  return false;
}

}  // namespace

Sender::Sender(Router& router, std::string_view target, const SenderPlan& plan,
               std::function<void(const Result<void>&)> finished)
    : receiver_(router, target),
      plan_(plan),
      finished_(std::move(finished)),
      text_(256, 'a'),
      binary_(1024),
      large_{.data1 = false,
             .data2 = sample_number,
             .data3 = *Ipv4::parse("192.0.2.1"),
             .data4 = *Ipv4Net::parse("192.0.2.0/24"),
             .data5 = *Ipv6::parse("2001:db8::1"),
             .data6 = *Ipv6Net::parse("2001:db8::/32"),
             .data7 = *Mac::parse("0:0:5e:0:53:1"),
             .data8 = text_,
             .data9 = binary_} {
  // The list itself counts as the first atom.
  for (unsigned i = 1; i < plan_.atoms; ++i) list_members_.add({}, sample_number);
  if (plan_.atoms == 0 && plan_.style == Style::list) plan_.style = Style::no_arguments;
  if (plan_.pacing == Pacing::single_call) plan_.calls = 1;
  if (plan_.pacing == Pacing::one_at_a_time) plan_.window = 1;
}

void Sender::start_run() {
  receiver_.start_transmission([this](const Result<void>& started) {
    if (!check(started)) return;
    sent_ = answered_ = 0;
    window_ = plan_.pacing == Pacing::one_then_pipelined ? 1 : plan_.window;
    start_ = std::chrono::steady_clock::now();
    fill_window();
  });
}

void Sender::fill_window() {
  while (sent_ < plan_.calls && sent_ - answered_ < window_) {
    // Only a very large window can fill the connection's queue. Each reply then frees some of it.
    if (sent_ != answered_ && !receiver_.has_room()) return;
    ++sent_;
    send_one();
  }
}

void Sender::send_one() {
  const auto on_reply = [this](const Result<void>& reply) { handle_reply(reply); };
  switch (plan_.style) {
    case Style::no_arguments:
      receiver_.add_xrl0(on_reply);
      break;
    case Style::list:
      receiver_.add_xrlx({.data = list_members_}, on_reply);
      break;
    case Style::large:
      receiver_.add_xrl9(large_, on_reply);
      break;
  }
}

void Sender::handle_reply(const Result<void>& reply) {
  if (!check(reply)) return;
  window_ = plan_.window;
  if (++answered_ == plan_.calls) {
    end_run();
  } else {
    fill_window();
  }
}

void Sender::end_run() {
  const auto time = std::chrono::steady_clock::now() - start_;
  receiver_.end_transmission([this, time, family = receiver_.family()](const Result<void>& ended) {
    if (!check(ended)) return;
    check_family(family);
    print_at_once(describe_run("Sent", plan_.calls, time, "; family = " + family));
    if (++runs_done_ == plan_.runs) {
      finished_({});
    } else {
      start_run();
    }
  });
}

void Sender::check_family(const std::string& family) {
  const std::string& expected = plan_.expected_families;
  if (std::exchange(last_family_, family) == family) return;
  if (expected.empty() || names_family(expected, family)) return;
  std::cerr << fmt::format(
      "test_xrl_sender: warning: the calls go over {}, though XORP_PF is {}; it is the receiver's "
      "XORP_PF that chooses\n",
      family, excerpt(expected));
}

bool Sender::check(const Result<void>& result) {
  if (!result && !std::exchange(failed_, true)) finished_(result);
  return !failed_;
}

}  // namespace xipc::pair
