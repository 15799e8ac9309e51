// What the peers and the bare loops share, so that they all do the same work.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

// What test_xrl_sender's default call and its reply take in the short form.
inline constexpr std::size_t request_size = 12;
inline constexpr std::size_t reply_size = 8;

/// Tells the driver that a caller may now connect.
inline void announce_ready() {
  std::puts("ready");
  std::fflush(stdout);
}

inline void require(bool condition, const char* failure) {
  if (!condition) throw std::runtime_error(failure);
}

/// The whole of a peer's main. `serve(path)` answers until it is killed. `Caller(path)` connects,
/// and its `run(calls, window)` returns once every reply has come and has been checked.
template <typename Caller, typename Serve>
int peer_main(int argc, char** argv, Serve serve) try {
  const std::vector<std::string> words(argv, argv + argc);
  if (words.size() == 3 && words[1] == "serve") {
    serve(words[2]);
    return 0;
  }
  if (words.size() != 5 || words[1] != "call") {
    std::fprintf(stderr, "usage: %s serve PATH | call PATH CALLS WINDOW\n", argv[0]);
    return 2;
  }
  const std::uint64_t calls = std::stoull(words[3]);
  const std::uint64_t window = std::stoull(words[4]);
  require(calls > 0 && window > 0 && window <= 500, "CALLS must be positive, and WINDOW 1 to 500");

  Caller caller(words[2]);
  caller.run(calls / 4 + 1, window);  // Warms up.
  const auto start = std::chrono::steady_clock::now();
  caller.run(calls, window);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::printf("result rate=%.1f\n", static_cast<double>(calls) / elapsed.count());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s: %s\n", argv[0], error.what());
  return 1;
}

}  // namespace bench
