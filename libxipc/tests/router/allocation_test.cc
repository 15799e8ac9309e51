#include <gtest/gtest.h>

#include <atomic>
#include <cstdlib>

#include "libxipc/tests/support/sample_target.hh"

namespace {

std::atomic<std::size_t> allocations;

}  // namespace

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)

// A sanitizer has an allocator of its own, and calls this from it.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" void __sanitizer_malloc_hook(const volatile void* /*block*/, std::size_t /*size*/) {
  allocations.fetch_add(1, std::memory_order_relaxed);
}

#elif defined(__GLIBC__)

// Counting below operator new also catches Asio, which calls aligned_alloc, and our buffers.
// NOLINTBEGIN(bugprone-reserved-identifier,readability-*)
extern "C" {
void* __libc_malloc(std::size_t size);
void* __libc_realloc(void* block, std::size_t size);
void* __libc_memalign(std::size_t alignment, std::size_t size);

void* malloc(std::size_t size) noexcept {
  allocations.fetch_add(1, std::memory_order_relaxed);
  return __libc_malloc(size);
}

void* realloc(void* block, std::size_t size) noexcept {
  allocations.fetch_add(1, std::memory_order_relaxed);
  return __libc_realloc(block, size);
}

void* aligned_alloc(std::size_t alignment, std::size_t size) noexcept {
  allocations.fetch_add(1, std::memory_order_relaxed);
  return __libc_memalign(alignment, size);
}
}
// NOLINTEND(bugprone-reserved-identifier,readability-*)

#endif

namespace xipc::test {
namespace {

class SteadyState : public testing::TestWithParam<std::tuple<std::string, bool>> {};

INSTANTIATE_TEST_SUITE_P(Router, SteadyState,
                         testing::Combine(testing::ValuesIn(every_family()), testing::Bool()),
                         [](const auto& about) {
                           return std::get<0>(about.param) +
                                  (std::get<1>(about.param) ? "_polling" : "_sleeping");
                         });

// The caller and the target share this process, so the count covers both. Half of the calls have a
// deadline.
TEST_P(SteadyState, ACallAllocatesNothingOnEitherSide) {
#ifndef __GLIBC__
  GTEST_SKIP() << "only glibc lets a program count its allocations";
#endif
  if (std::get<0>(GetParam()) == "tls") GTEST_SKIP() << "it frees its buffers after each use";
  constexpr std::uint32_t window = 40;
  constexpr std::uint32_t calls_in_a_stretch = 20'000;
  World world;
  RouterOptions options = world.options(std::get<0>(GetParam()));
  if (!std::get<1>(GetParam())) options.spin_limit = {};
  const SampleProcess server(world, options);
  Router router(world.io(), "caller", options);
  sample::Client client(router, "sample");

  // The count at the end of each stretch, the first of which warms up.
  std::vector<std::uint64_t> counts;
  counts.reserve(100);
  std::uint32_t answered = 0;
  std::function<void()> call = [&] {
    client.add({answered, 1},
               [&](const Result<sample::AddReply>& reply) {
                 reply.value();
                 if (++answered % calls_in_a_stretch == 0) counts.push_back(allocations);
                 call();
               },
               {.timeout = std::chrono::minutes(answered % 2)});
  };
  for (std::uint32_t i = 0; i < window; ++i) call();

  // A router tidies up once a second, and that may allocate. So one clean stretch is the proof.
  ASSERT_TRUE(world.run_until(
      [&] { return std::ranges::adjacent_find(counts) != counts.end() || counts.size() > 20; }));
  EXPECT_GT(counts.front(), 0) << "allocations are not being counted";
  EXPECT_NE(std::ranges::adjacent_find(counts), counts.end()) << testing::PrintToString(counts);
}

}  // namespace
}  // namespace xipc::test
