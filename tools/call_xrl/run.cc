#include "tools/call_xrl/run.hh"

#include <deque>
#include <filesystem>

#include "tools/call_xrl/pipeline.hh"
#include "tools/call_xrl/report.hh"
#include "tools/call_xrl/standard_input.hh"
#include "tools/common/output.hh"

namespace xipc::tools {
namespace {

/// The calls of one input, or nothing for standard input, which is read as it is sent.
using Batch = std::optional<std::deque<Call>>;

/// Unwinds the reading of standard input once a call has failed.
class Stopped : public std::exception {};

/// Where calls go.
struct Outlet {
  std::function<void(Call&&)> send;
  std::function<void()> on_idle;
};

Batch check_input(const std::string& input, const CallXrlOptions& options, Report& report) {
  std::deque<Call> calls;
  if (!options.reads_files) {
    auto xrl = parse_call(input);
    if (!xrl) {
      std::error_code ignored;
      const bool is_file = std::filesystem::exists(input, ignored);
      throw InputError(printable(xrl.error().note) +
                       (is_file ? "; to read that file, add -f" : ""));
    }
    calls.push_back({std::move(*xrl)});
  } else if (input == "-") {
    return std::nullopt;
  } else {
    CallFileReader({.call = [&](Call&& call) { calls.push_back(std::move(call)); },
                    .warning = [&](const std::string& text) { report.warning(text); }})
        .read_file(input);
  }
  return calls;
}

std::deque<Batch> check_inputs(const CallXrlOptions& options, Report& report) {
  std::deque<Batch> batches;
  std::size_t total = 0;
  bool is_total_known = true;
  for (const std::string& input : options.inputs) {
    const Batch& batch = batches.emplace_back(check_input(input, options, report));
    is_total_known = is_total_known && batch;
    if (batch) total += batch->size();
  }
  if (is_total_known) report.expect(total);
  return batches;
}

void feed(std::deque<Batch>& batches, const Outlet& outlet, const CallXrlOptions& options,
          Report& report) {
  for (Batch& batch : batches) {
    if (batch) {
      for (; !batch->empty(); batch->pop_front()) outlet.send(std::move(batch->front()));
    } else {
      CallFileReader(
          {.call = outlet.send, .warning = [&](const std::string& text) { report.warning(text); }})
          .read("<stdin>", standard_input(options.follows_input, outlet.on_idle));
    }
  }
}

int send_calls(std::deque<Batch>& batches, const CallXrlOptions& options, Report& report) {
  RouterOptions router_options = RouterOptions::from_environment();
  router_options.listen = false;
  if (!options.finder.empty()) router_options.finder.assign(options.finder);
  Bus bus("call_xrl", std::move(router_options));
  if (const auto connected = bus.connect(); !connected) {
    complain("call_xrl", connected.error().note);
    return connected.error().code == ErrorCode::no_finder ? exit_status::no_finder
                                                          : exit_status::refused_by_finder;
  }

  Pipeline pipeline(bus, options.pacing, [&](const Call& call, const Result<Args>& result) {
    report.reply(call, result);
  });
  const auto send = [&](Call&& call) {
    if (!pipeline.send(std::move(call))) throw Stopped();
  };
  // Whoever writes the input may be waiting for a reply, and peers expect their probes answered.
  const auto on_idle = [&] {
    if (!pipeline.drain()) throw Stopped();
    flush_output();
    bus.poll();
  };
  std::optional<std::string> bad_input;
  try {
    feed(batches, {send, on_idle}, options, report);
  } catch (const Stopped&) {
    pipeline.drain();
    return report.finish();
  } catch (const InputError& error) {
    bad_input = error.what();
  }
  pipeline.drain();
  const int status = report.finish();
  if (bad_input && status == exit_status::success) throw InputError(*bad_input);
  // It was this, and not the failed call, that kept the rest from being sent.
  if (bad_input && options.pacing.keeps_going) complain("call_xrl", *bad_input);
  return status;
}

}  // namespace

int run_call_xrl(const CallXrlOptions& options) {
  Report report(options);
  std::deque<Batch> batches = check_inputs(options, report);
  if (!options.only_preprocesses) return send_calls(batches, options, report);

  const auto print = [](const Call& call) { write_output(call_file_line(call.xrl)); };
  feed(batches, {print, flush_output}, options, report);
  return report.finish();
}

}  // namespace xipc::tools
