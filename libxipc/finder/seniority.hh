#pragma once

// A class means its oldest instance, and a restart of the finder must not change which that is. A
// client brings its cookie back when it registers again, so the cookie carries its age.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace xipc::finder {

struct Seniority {
  /// When it first registered, by the steady clock that all finders on a host share.
  std::uint64_t birth = 0;
  /// Whether it was then alone in its class, so that no other can be older.
  bool is_first = false;

  /// Nothing if no libxipc finder made that cookie.
  static std::optional<Seniority> of(std::string_view cookie);

  /// `secret` must hold no `-`.
  [[nodiscard]] std::string cookie(std::string_view secret) const;
};

}  // namespace xipc::finder
