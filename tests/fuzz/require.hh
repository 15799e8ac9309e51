#pragma once

#include <cstdlib>
#include <iostream>
#include <string_view>

namespace xipc::fuzz {

/// Aborts, which makes libFuzzer keep the input, unless `promise` was kept.
inline void require(bool kept, std::string_view promise) {
  if (kept) return;
  std::cerr << "broken promise: " << promise << '\n';
  std::abort();
}

}  // namespace xipc::fuzz
