#pragma once

// Property tests. Each run has the same seed; XIPC_TEST_SEED tries another.

#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <limits>
#include <sstream>

#include "libxipc/base/environment.hh"

namespace xipc::test {

template <typename Property>
void check_seeded(Property property, int cases = 300) {
  rc::detail::TestParams params;
  params.seed = environment_number("XIPC_TEST_SEED", 0, std::numeric_limits<std::uint64_t>::max())
                    .value_or(1);
  params.maxSuccess = cases;
  params.maxSize = 200;
  const auto result = rc::detail::checkTestable(property, rc::detail::TestMetadata{}, params);
  std::ostringstream report;
  rc::detail::printResultMessage(result, report);
  EXPECT_TRUE(result.template is<rc::detail::SuccessResult>()) << report.str();
}

/// Each step picks an action, and how much of it.
using Script = std::vector<std::uint32_t>;

inline Script any_script() {
  return *rc::gen::container<Script>(
      rc::gen::resize(rc::kNominalSize, rc::gen::inRange<std::uint32_t>(0, 1 << 20)));
}

}  // namespace xipc::test
