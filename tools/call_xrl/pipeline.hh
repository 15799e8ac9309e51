#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <set>
#include <string>
#include <tuple>

#include "tools/call_xrl/call_file.hh"
#include "tools/call_xrl/options.hh"
#include "tools/common/bus.hh"

namespace xipc::tools {

/// Keeps a window of calls in flight, and reports their results in the order that they were given.
/// Once a call is known to have failed it sends no more, but still reports those in flight. With
/// `keeps_going`, a failure is only reported, and `send` and `drain` always return true.
///
/// The bus must not run after the pipeline is destroyed.
class Pipeline {
 public:
  using Reporter = std::function<void(const Call&, const Result<Args>&)>;

  Pipeline(Bus& bus, Pacing pacing, Reporter reporter)
      : bus_(bus), pacing_(pacing), reporter_(std::move(reporter)) {}

  /// Waits for room first. False, with the call not sent, if an earlier one has failed.
  [[nodiscard]] bool send(Call&& call);

  /// Waits for every call in flight. False if any call has failed.
  bool drain();

 private:
  struct Slot {
    Call call;
    unsigned attempt = 0;
    std::optional<Result<Args>> result{};
  };

  void start(std::size_t index);
  void finish_oldest();
  void await(const Slot& slot);
  void give_up();
  [[nodiscard]] bool deserves_retry(const Slot& slot) const;
  void retry();
  bool is_first_use(const Xrl& xrl);

  Bus& bus_;
  Pacing pacing_;
  Reporter reporter_;
  std::deque<Slot> slots_;
  /// How many calls have left `slots_`, so that a late reply can tell that its slot is gone.
  std::uint64_t finished_ = 0;
  std::uint64_t replies_ = 0;
  std::size_t bytes_in_flight_ = 0;
  /// A reply in `slots_` is an error, which a retry may yet mend.
  bool has_error_ = false;
  bool has_failed_ = false;
  std::set<std::tuple<std::string, std::string>, std::less<>> used_methods_;
};

}  // namespace xipc::tools
