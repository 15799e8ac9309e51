#include "tools/xrl/metrics/counter_reader.hh"

#include <fmt/format.h>

#include <algorithm>
#include <memory>

#include "interfaces/messages/common_xif.hh"
#include "tools/common/durations.hh"

namespace xipc::tools {
namespace {

namespace inspect = xif::xipc_inspect_v0_1;
using Extras = CounterReader::Extras;

/// 13 days. Below it, bounds that differ in nanoseconds also differ as seconds in a double.
constexpr std::uint64_t highest_bound = std::uint64_t{1} << 50;

void require(bool condition, const char* problem) {
  if (!condition) throw Failure(command_failed(problem));
}

template <typename... Columns>
void require_size(std::size_t size, const Columns&... columns) {
  require(((columns.size() == size) && ...), "the target's lists of counters differ in length");
}

/// A page must move on from the one before, or there would be no end of them.
template <typename Key>
void require_progress(const Key& after, const std::vector<Key>& keys, bool has_more) {
  require(keys.empty() ? !has_more : keys.front() > after && keys.back() > after,
          "the target's pages of counters do not advance");
}

template <typename Columns>
std::vector<Tally> tallies_in(const Columns& table, const std::vector<std::string>& names) {
  require_size(names.size(), table.calls, table.errors, table.queued, table.bytes_in,
               table.bytes_out);
  std::vector<Tally> tallies;
  tallies.reserve(names.size());
  for (std::size_t row = 0; row < names.size(); ++row) {
    tallies.push_back({names[row], table.calls[row], table.errors[row], table.queued[row],
                       table.bytes_in[row], table.bytes_out[row]});
  }
  return tallies;
}

std::vector<Tally> methods_in(const inspect::GetMethodPageReply& page) {
  const auto& bounds = page.latency_bounds;
  require(bounds.size() <= CounterReader::most_bounds &&
              std::ranges::adjacent_find(bounds, std::greater_equal{}) == bounds.end() &&
              (bounds.empty() || bounds.back() <= highest_bound),
          "the target's latency bounds are too many, too high or out of order");
  std::vector<Tally> methods = tallies_in(page, page.methods);
  const std::size_t buckets = bounds.size() + 1;
  require_size(methods.size(), page.latency_sums);
  require_size(methods.size() * buckets, page.latency_counts);
  for (std::size_t row = 0; row < methods.size(); ++row) {
    const auto counts = std::span(page.latency_counts).subspan(row * buckets, buckets);
    methods[row].latency = {bounds, {counts.begin(), counts.end()}, page.latency_sums[row]};
  }
  return methods;
}

std::vector<Tally> connections_in(const inspect::GetConnectionPageReply& table) {
  std::vector<Tally> links = tallies_in(table, table.peers);
  require_size(links.size(), table.ids, table.families, table.outgoing, table.queued_bytes);
  for (std::size_t row = 0; row < links.size(); ++row) {
    links[row].connection = {table.ids[row], table.families[row], table.outgoing[row],
                             table.queued_bytes[row]};
  }
  return links;
}

void append(std::vector<Tally>& all, std::vector<Tally> page) {
  std::ranges::move(page, std::back_inserter(all));
}

/// The calls to one target, of which each reply starts the next. A pending call keeps it alive.
class Inquiry : public std::enable_shared_from_this<Inquiry> {
 public:
  Inquiry(Explorer& explorer, const std::string& target, Extras extras, bool has_counters)
      : client_(explorer.bus().router(), target),
        wait_(explorer.options().wait),
        extras_(extras),
        counters_{.has_counters = has_counters} {}

  void start() {
    if (extras_ == Extras::connections) {
      ask_for_methods();
      return;
    }
    ask<xif::common_v0_1::GetStatusMethod>({}, [this](const auto& reply) {
      counters_.is_ready = reply->status == static_cast<std::uint32_t>(ProcessStatus::ready);
      ask_for_methods();
    });
  }

  [[nodiscard]] bool is_over() const { return !is_waiting_; }

  Result<TargetCounters> take_result() {
    if (is_waiting_) return Error{ErrorCode::aborted, "interrupted"};
    if (failure_) return *failure_;
    return std::move(counters_);
  }

 private:
  void ask_for_methods() {
    if (counters_.has_counters) ask_for_method_page("");
  }

  void ask_for_method_page(const std::string& after) {
    ask<inspect::GetMethodPageMethod>({.after = after}, [this, after](const auto& page) {
      if (after.empty() && !page && means_no_such_method(page.error())) {
        counters_.has_counters = false;
        return;
      }
      require_progress(after, page->methods, page->more);
      append(counters_.methods, methods_in(*page));
      if (page->more) {
        ask_for_method_page(page->methods.back());
      } else if (extras_ == Extras::connections) {
        ask_for_connection_page(0);
      } else {
        ask_for_totals();
      }
    });
  }

  void ask_for_connection_page(std::uint64_t after) {
    ask<inspect::GetConnectionPageMethod>({.after = after}, [this, after](const auto& page) {
      require_progress(after, page->ids, page->more);
      append(counters_.connections, connections_in(*page));
      if (page->more) ask_for_connection_page(page->ids.back());
    });
  }

  void ask_for_totals() {
    ask<inspect::GetTotalsMethod>({}, [this](const auto& totals) {
      require_size(totals->error_codes.size(), totals->errors_served, totals->errors_made);
      counters_.totals = *totals;
    });
  }

  /// A Failure that `take` throws, as it does by using a failed reply, ends the inquiry.
  template <typename Method, typename Take>
  void ask(const typename Method::Args& args, Take take) {
    is_waiting_ = true;
    const auto hear = [this, self = shared_from_this(), take](const Result<Args>& values) {
      is_waiting_ = false;
      try {
        keep_to_limits(values);
        take(reply_to<Method>(values));
      } catch (const Failure& failure) {
        failure_ = failure.error();
      }
    };
    client_.call(Method::name, Args(pack(args)), hear, {time_for_next_call()});
  }

  [[nodiscard]] Duration time_for_next_call() const {
    if (wait_ == Duration::zero()) return wait_;
    return std::max<Duration>(wait_ - (Clock::now() - start_), Duration(1));
  }

  void keep_to_limits(const Result<Args>& values) {
    if (values) bytes_ += values->view().bytes().size();
    if (bytes_ > CounterReader::most_bytes) {
      throw Failure(command_failed(fmt::format("the target's counters take more than {} MiB",
                                               CounterReader::most_bytes >> 20U)));
    }
    // The call's own note would give only the time that was left for it.
    if (!values && values.error().code == ErrorCode::timed_out &&
        has_expired(Clock::now() - start_, wait_)) {
      throw Failure({ErrorCode::timed_out, "no full answer in " + duration_text(wait_),
                     values.error().method});
    }
  }

  Client client_;
  Clock::time_point start_ = Clock::now();
  Duration wait_;
  Extras extras_;
  TargetCounters counters_;
  std::size_t bytes_ = 0;
  bool is_waiting_ = false;
  std::optional<Error> failure_;
};

}  // namespace

std::vector<Result<TargetCounters>> CounterReader::read(Explorer& explorer,
                                                        const std::vector<std::string>& targets) {
  std::vector<std::shared_ptr<Inquiry>> inquiries;
  for (const std::string& target : targets) {
    const bool has_counters = !without_counters_.contains(target) &&
                              !explorer.lacks(target, inspect::GetMethodPageMethod::name);
    inquiries.push_back(std::make_shared<Inquiry>(explorer, target, extras_, has_counters));
    inquiries.back()->start();
  }
  Bus& bus = explorer.bus();
  bus.run_until(
      [&] { return std::ranges::all_of(inquiries, &Inquiry::is_over) || bus.is_interrupted(); });

  without_counters_.clear();
  std::vector<Result<TargetCounters>> results;
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const auto& result = results.emplace_back(inquiries[i]->take_result());
    // A finder of another kind would have the same name.
    if (result && !result->has_counters && targets[i] != "finder") {
      without_counters_.insert(targets[i]);
    }
  }
  return results;
}

}  // namespace xipc::tools
