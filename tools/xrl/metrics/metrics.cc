// xrl metrics

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <csignal>
#include <map>
#include <set>
#include <tuple>

#include "libxipc/io/descriptor_limit.hh"
#include "tools/common/output.hh"
#include "tools/xrl/commands.hh"
#include "tools/xrl/metrics/exposition.hh"
#include "tools/xrl/metrics/label_ledger.hh"
#include "tools/xrl/metrics/metrics_server.hh"

namespace xipc::tools {
namespace {

/// A target under its labels. An instance's name is new at each start, so they are its class and
/// a slot, which tells the instances of a class apart.
struct Seat {
  std::size_t slot = 0;
  std::string class_label;
  TargetInfo target;
};

class Scraper {
 public:
  explicit Scraper(const XrlOptions& options) : options_(options) {}

  /// Each scrape has a router of its own, so nothing is left over from a finder that has gone.
  Scrape scrape() {
    Scrape scrape;
    std::optional<Explorer> explorer;
    std::vector<TargetInfo> targets;
    try {
      targets = explorer.emplace(options_).targets();
    } catch (const Failure& failure) {
      scrape.listing = failure.error();
    }

    ledger_.start_scrape(Clock::now());
    std::vector<std::string> instances;
    std::vector<std::size_t> places;
    for (const auto& [slot, class_label, target] : seat(chosen_from(std::move(targets)))) {
      std::string labels = fmt::format(R"(class="{}",slot="{}")", class_label, slot);
      if (!ledger_.admit_target(labels)) {
        ++scrape.targets_left_out;
        continue;
      }
      if (target.is_enabled) {
        instances.push_back(target.instance);
        places.push_back(scrape.targets.size());
      }
      scrape.targets.push_back({std::move(labels)});
    }
    if (!explorer) return scrape;

    auto results = reader_.read(*explorer, instances);
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (results[i]) admit_counters(scrape.targets[places[i]], std::move(*results[i]));
    }
    return scrape;
  }

 private:
  /// A name that matches nothing gets a stand-in, so that it shows as down.
  [[nodiscard]] std::vector<TargetInfo> chosen_from(std::vector<TargetInfo> targets) const {
    const auto& names = options_.words;
    std::erase_if(targets, [&](const TargetInfo& target) { return !target.is_among(names); });
    for (const std::string& name : names.empty() ? std::vector<std::string>{"finder"} : names) {
      const auto has_name = [&](const TargetInfo& target) { return target.is_among({name}); };
      if (std::ranges::none_of(targets, has_name)) targets.push_back(TargetInfo::stand_in(name));
    }
    return targets;
  }

  /// An instance keeps its slot, and a new one takes the lowest that is free. The finder comes
  /// first and then the lowest slots, so that a crowd of one class leaves room for the others.
  std::vector<Seat> seat(std::vector<TargetInfo> targets) {
    struct Slots {
      std::set<std::size_t> kept;
      std::size_t next = 0;
    };
    std::map<std::string, Slots> classes;
    std::vector<Seat> seats;
    for (TargetInfo& target : targets) {
      std::string label =
          label_value(target.class_name.empty() ? target.instance : target.class_name);
      const auto old = slots_.find({label, target.instance});
      if (old != slots_.end()) classes[label].kept.insert(old->second);
      seats.push_back({0, std::move(label), std::move(target)});
    }
    SlotsByInstance held;
    for (auto& [slot, label, target] : seats) {
      if (const auto old = slots_.extract({label, target.instance})) {
        slot = old.mapped();
      } else {
        auto& [kept, next] = classes[label];
        while (kept.contains(next)) ++next;
        slot = next++;
      }
      held.emplace(std::pair(label, target.instance), slot);
    }
    slots_ = std::move(held);
    std::ranges::sort(seats, {}, [](const Seat& seat) {
      return std::tuple(seat.class_label != "finder", seat.slot,
                        std::string_view(seat.class_label));
    });
    return seats;
  }

  void admit_counters(Scrape::Target& target, TargetCounters counters) {
    std::set<std::string> names;
    for (Tally& method : std::exchange(counters.methods, {})) {
      if (!shows_work(method)) continue;
      method.name = label_value(method.name);
      // Other bounds make other series.
      const auto series = fmt::format("{} {}", method.name, fmt::join(method.latency.bounds, ","));
      if (!names.contains(method.name) && ledger_.admit_method(target.labels, series)) {
        names.insert(method.name);
        counters.methods.push_back(std::move(method));
      } else {
        ++target.methods_left_out;
      }
    }
    target.counters = std::move(counters);
  }

  /// The key is the class's label and the instance.
  using SlotsByInstance = std::map<std::pair<std::string, std::string>, std::size_t>;

  const XrlOptions& options_;
  CounterReader reader_{CounterReader::Extras::status_and_totals};
  LabelLedger ledger_;
  SlotsByInstance slots_;
};

void serve(const XrlOptions& options, const std::string& address) {
  if (options.wait == Duration::zero()) {
    throw SetupError("-w: a server needs a limit, or one target could hold up every scrape");
  }
  // A mistake in these must end the program now, and not fail each scrape.
  std::ignore = router_options(options, false);
  // A server outlives the reader of its messages.
  std::ignore = std::signal(SIGPIPE, SIG_IGN);
  never_wait_for_readers(true);
  Scraper scraper(options);
  bool had_finder = true;
  serve_metrics(address, [&] {
    const Scrape scrape = scraper.scrape();
    if (std::exchange(had_finder, scrape.listing.ok()) != scrape.listing.ok()) {
      complain("xrl", had_finder ? "the finder is back" : scrape.listing.error().to_string());
    }
    return exposition_of(scrape);
  });
}

}  // namespace

void run_metrics(const XrlOptions& options) {
  if (options.prints_json) throw SetupError("metrics are Prometheus's text; stats prints JSON");
  // All the targets are asked at once.
  raise_descriptor_limit();
  if (options.listen_address) {
    serve(options, *options.listen_address);
    return;
  }
  const Scrape scrape = Scraper(options).scrape();
  write_output(exposition_of(scrape));
  scrape.listing.value();
}

}  // namespace xipc::tools
