#pragma once

#include <string>
#include <vector>

#include "libxipc/admission/freshness.hh"
#include "libxipc/finder_client/finder_link.hh"

namespace xipc {

/// The other hosts that may call a target: those that its finder admits. XORP's finder does not
/// say, and under it any host may.
class PermittedHosts {
 public:
  explicit PermittedHosts(FinderLink& finder) : finder_(finder) {}

  /// Asks now, so that the answer is there even if the finder is away when a caller comes.
  void renew();

  /// As Admission::admits().
  Result<bool> admits(const std::string& host, Freshness::Time arrival);

 private:
  struct Networks {
    std::vector<Ipv4Net> ipv4;
    std::vector<Ipv6Net> ipv6;

    [[nodiscard]] bool contain(const std::string& host) const;
  };

  void ask_for_more(Networks so_far);
  void finish(Result<Networks> networks);

  FinderLink& finder_;
  Freshness freshness_;
  Result<Networks> networks_ = refusal("it has not answered");
};

}  // namespace xipc
