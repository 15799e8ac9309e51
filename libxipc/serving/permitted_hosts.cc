#include "libxipc/serving/permitted_hosts.hh"

#include <fmt/format.h>

#include <algorithm>

#include "interfaces/messages/xipc_directory_xif.hh"
#include "libxipc/admission/entrance.hh"

namespace xipc {
namespace {

using Clock = std::chrono::steady_clock;
using ListPermits = xif::xipc_directory_v0_1::ListPermitsMethod;

template <typename A>
bool is_in(const std::vector<Prefix<A>>& networks, const std::string& host) {
  const auto address = A::parse(host);
  return address &&
         std::ranges::any_of(networks, [&](const auto& net) { return net.contains(*address); });
}

}  // namespace

bool PermittedHosts::Networks::contain(const std::string& host) const {
  return is_in(ipv4, host) || is_in(ipv6, host);
}

void PermittedHosts::renew() {
  if (!freshness_.is_due(Freshness::Time::max())) return;
  freshness_.note_question(Clock::now());
  ask_for_more({});
}

Result<bool> PermittedHosts::admits(const std::string& host, Freshness::Time arrival) {
  if (freshness_.is_due(arrival)) renew();
  if (networks_ && networks_->contain(host)) return true;
  if (freshness_.is_worth_waiting(Clock::now())) return false;
  if (networks_) return unpermitted_host(host);
  return refusal(
      fmt::format("the finder cannot say whether it admits {}: {}", host, networks_.error().note));
}

void PermittedHosts::ask_for_more(Networks so_far) {
  const auto known = static_cast<std::uint32_t>(so_far.ipv4.size() + so_far.ipv6.size());
  auto take_page =
      [this, so_far = std::move(so_far)](const Result<ListPermits::ReplyView>& page) mutable {
        if (!page) {
          if (page.error().code != ErrorCode::no_such_method) return finish(page.error());
          return finish(Networks{{Ipv4Net()}, {Ipv6Net()}});
        }
        std::ranges::copy(page->ipv4nets, std::back_inserter(so_far.ipv4));
        std::ranges::copy(page->ipv6nets, std::back_inserter(so_far.ipv6));
        page->more ? ask_for_more(std::move(so_far)) : finish(std::move(so_far));
      };
  finder_.call(ListPermits::name, Args(pack(ListPermits::Args{.skip = known})),
               typed_completion<ListPermits>(std::move(take_page)));
}

void PermittedHosts::finish(Result<Networks> networks) {
  if (networks || !networks_) networks_ = std::move(networks);
  freshness_.note_answer(Clock::now());
}

}  // namespace xipc
