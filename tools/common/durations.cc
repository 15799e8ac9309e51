#include "tools/common/durations.hh"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "libxipc/base/error.hh"
#include "libxipc/base/letter_case.hh"

namespace xipc::tools {
namespace {

struct Unit {
  std::string_view name;
  double nanoseconds;
};

constexpr std::array<Unit, 7> units{
    {{"", 1e9}, {"us", 1e3}, {"ms", 1e6}, {"s", 1e9}, {"m", 60e9}, {"min", 60e9}, {"h", 3600e9}}};

/// Far enough from the clock's limit that a deadline cannot overflow.
constexpr double longest_nanoseconds = 4e18;

}  // namespace

Duration parse_duration(std::string_view flag, std::string_view text) {
  double count = 0;
  const char* const begin = text.data();
  const char* const end = begin + text.size();
  const auto [stop, error] = std::from_chars(begin, end, count, std::chars_format::fixed);
  const std::string name = lower_case(std::string_view(stop, end));
  const auto* const unit = std::ranges::find(units, name, &Unit::name);
  const bool is_time = error == std::errc{} && unit != units.end() && count >= 0 &&
                       count * unit->nanoseconds <= longest_nanoseconds;
  if (!is_time) {
    throw SetupError(fmt::format("{}: {} is not a time: write seconds, or add us, ms, s, m or h",
                                 flag, printable(excerpt(text))));
  }
  return Duration(static_cast<Duration::rep>(std::ceil(count * unit->nanoseconds)));
}

std::string duration_text(Duration time) {
  const auto nanoseconds = static_cast<double>(time.count());
  if (nanoseconds < 999.5e3) return fmt::format("{:.3g} us", nanoseconds / 1e3);
  if (nanoseconds < 999.5e6) return fmt::format("{:.3g} ms", nanoseconds / 1e6);
  return fmt::format("{:.4g} s", nanoseconds / 1e9);
}

std::string time_text(std::chrono::system_clock::time_point time, std::size_t digits) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  const std::string fraction = fmt::format("{:09}", Duration(time - seconds).count());
  return fmt::format("{:%FT%T}.{}Z", fmt::gmtime(std::chrono::system_clock::to_time_t(seconds)),
                     fraction.substr(0, digits));
}

}  // namespace xipc::tools
