#include "tools/pair/receiver.hh"

#include <fmt/format.h>

#include <cstdio>

namespace xipc::pair {

std::string describe_run(std::string_view verb, std::uint64_t calls,
                         std::chrono::duration<double> time, std::string_view suffix) {
  return fmt::format("{} {} XRLs; delta_time = {:f} secs; speed = {:f} XRLs/s{}\n", verb, calls,
                     time.count(), static_cast<double>(calls) / time.count(), suffix);
}

void print_at_once(std::string_view text) {
  fmt::print("{}", text);
  std::ignore = std::fflush(stdout);
}

Result<void> Receiver::start_transmission() {
  calls_ = 0;
  start_ = std::chrono::steady_clock::now();
  return {};
}

Result<void> Receiver::end_transmission() {
  print_(describe_run("Received", calls_, std::chrono::steady_clock::now() - start_));
  return {};
}

}  // namespace xipc::pair
