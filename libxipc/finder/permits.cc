#include "libxipc/finder/permits.hh"

#include <algorithm>

namespace xipc::finder {
namespace {

bool is_ipv6(std::string_view text) { return text.find(':') != std::string_view::npos; }

template <typename T>
Result<void> add_once(std::vector<T>& list, std::string_view text) {
  const auto parsed = T::parse(text);
  if (!parsed) return parsed.error();
  if (std::ranges::find(list, *parsed) == list.end()) list.push_back(*parsed);
  return {};
}

template <typename A>
bool is_among(const std::vector<A>& hosts, const std::vector<Prefix<A>>& nets,
              std::string_view text) {
  const auto address = A::parse(text);
  return address &&
         (std::ranges::find(hosts, *address) != hosts.end() ||
          std::ranges::any_of(nets, [&](const Prefix<A>& net) { return net.contains(*address); }));
}

}  // namespace

Result<void> Permits::add_host(std::string_view address) {
  return is_ipv6(address) ? add_once(ipv6_hosts, address) : add_once(ipv4_hosts, address);
}

Result<void> Permits::add_net(std::string_view prefix) {
  return is_ipv6(prefix) ? add_once(ipv6_nets, prefix) : add_once(ipv4_nets, prefix);
}

bool Permits::admits(std::string_view address) const {
  return is_ipv6(address) ? is_among(ipv6_hosts, ipv6_nets, address)
                          : is_among(ipv4_hosts, ipv4_nets, address);
}

}  // namespace xipc::finder
