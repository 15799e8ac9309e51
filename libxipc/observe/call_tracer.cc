#include "libxipc/observe/call_tracer.hh"

#include <fmt/format.h>

#include <chrono>

#include "libxipc/wire/text.hh"

namespace xipc {
namespace {

using Clock = std::chrono::steady_clock;

std::string args_text(const PackedArgs& packed) {
  const auto args = ArgsView::check(packed);
  return args ? to_text(*args) : fmt::format("({})", args.error().note);
}

std::string ending_text(const Outcome& outcome, Clock::time_point start) {
  const std::chrono::duration<double, std::milli> took = Clock::now() - start;
  if (outcome.error != nullptr) {
    return fmt::format("in {:.3f} ms: {}", took.count(), outcome.error->to_string());
  }
  return fmt::format("in {:.3f} ms: 100 Okay{}{}", took.count(),
                     outcome.values.count == 0 ? "" : " ", args_text(outcome.values));
}

void trace(const std::weak_ptr<const Logger>& weak, const std::string& line) {
  if (const auto logger = weak.lock()) logger->log(LogLevel::trace, line);
}

std::string call_text(const CallStart& call) {
  return fmt::format("{}{}{}", call.method, call.args.count == 0 ? "" : "?", args_text(call.args));
}

}  // namespace

OnCallEnd CallTracer::observe(const CallStart& call) {
  const bool is_made = call.kind == CallStart::Kind::made;
  if (!is_made && (call.family == "finder" || call.method.starts_with("finder_client/"))) return {};
  if (call.kind == CallStart::Kind::refused) {
    return [weak = std::weak_ptr(logger_), caller = std::string(call.peer)](const Outcome& outcome,
                                                                            auto) {
      trace(weak, fmt::format("refused a call of {}: {}", caller, outcome.error->to_string()));
    };
  }
  trace(logger_,
        is_made ? fmt::format("calling {}://{}/{}", call.scheme, call.peer, call_text(call))
                : fmt::format("serving {} for {} on {}", call_text(call), call.peer, call.family));
  std::string done = is_made ? fmt::format("called {}/{}", call.peer, call.method)
                             : fmt::format("served {}", call.method);
  return [weak = std::weak_ptr(logger_), done = std::move(done), start = Clock::now()](
             const Outcome& outcome, auto) {
    trace(weak, fmt::format("{} {}", done, ending_text(outcome, start)));
  };
}

}  // namespace xipc
