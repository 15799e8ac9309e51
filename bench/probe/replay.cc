// Plays the calls of a capture, from the script that the driver has made of it, and stands in for
// their targets.
#include <fstream>
#include <map>
#include <sstream>

#include "bench/probe/measurements.hh"
#include "bench/probe/window.hh"

namespace bench {
namespace {

/// A view of an argument list: a mark, a count in three bytes, and the atoms.
xipc::ArgsView atoms_of(xipc::Bytes list, unsigned max_nesting) {
  constexpr std::uint32_t count_mask = 0xFFFFFF;
  xipc::Reader in = xipc::Reader::over(list, max_nesting);
  std::uint32_t header = 0;
  if (!xipc::Codec<std::uint32_t>::read(in, header))
    throw std::runtime_error("the script is damaged");
  return xipc::ArgsView::check({header & count_mask, in}).value();
}

struct Step {
  std::uint32_t target;
  std::string_view method;
  xipc::ArgsView arguments;
  xipc::Result<xipc::ArgsView> reply;
};

class Script {
 public:
  explicit Script(const std::string& path) {
    std::ostringstream contents;
    if (!(contents << std::ifstream(path, std::ios::binary).rdbuf()))
      throw std::runtime_error("cannot read " + path);
    bytes_ = std::move(contents).str();
    xipc::Reader in = xipc::Reader::over(xipc::bytes_of(bytes_));
    for (xipc::Bytes list; xipc::Codec<xipc::Bytes>::read(in, list);) add(list);
  }

  std::vector<Step> steps;

 private:
  void add(xipc::Bytes list) {
    constexpr unsigned nesting = xipc::default_max_nesting;
    script_v0_1::StepArgs step;
    xipc::unpack(atoms_of(list, nesting).packed(), step).value();
    const auto code = static_cast<xipc::ErrorCode>(step.code);
    steps.push_back({step.target, step.method, atoms_of(step.arguments, nesting),
                     atoms_of(step.values, nesting)});
    if (code != xipc::ErrorCode::okay)
      steps.back().reply = xipc::Error{code, std::string(step.note)};
  }

  std::string bytes_;
};

std::string stand_in_class(std::uint32_t target) { return fmt::format("stand_in{}", target); }

/// Each method gives its recorded replies in turn, as calls keep their order and come in whole
/// cycles.
Task standing_in(asio::io_context& io, std::string path) {
  const Script script(path);
  std::map<std::pair<std::uint32_t, std::string_view>, std::vector<const Step*>> by_method;
  for (const Step& step : script.steps) by_method[{step.target, step.method}].push_back(&step);

  std::map<std::uint32_t, xipc::Router> routers;
  for (const auto& [name, steps] : by_method) {
    xipc::Router& router =
        routers.try_emplace(name.first, io, stand_in_class(name.first)).first->second;
    auto answer = [&steps = steps, next = std::size_t{0}](xipc::ArgsView,
                                                          xipc::RawResponder responder) mutable {
      const auto& reply = steps[next]->reply;
      if (++next == steps.size()) next = 0;
      reply ? responder.reply(*reply) : responder.fail(reply.error());
    };
    xipc::serve(router, name.second, std::move(answer)).detach();
  }
  for (auto& entry : routers) (co_await entry.second.wait_until_ready(use_awaitable)).value();
  co_await announce_and_idle(io);
}

class Replayer {
 public:
  Replayer(asio::io_context& io, const std::string& path) : script_(path), caller_(io) {
    for (const Step& step : script_.steps) {
      auto place = methods_.try_emplace({step.target, step.method}, caller_.router,
                                        stand_in_class(step.target), step.method);
      method_of_step_.push_back(&place.first->second);
    }
  }

  [[nodiscard]] std::size_t cycle_size() const { return script_.steps.size(); }
  [[nodiscard]] std::string family() {
    return xipc::Client(caller_.router, stand_in_class(0)).family();
  }

  bool send(std::size_t index, CycleWindow<Replayer>& window) {
    const Step& step = script_.steps[index];
    return method_of_step_[index]->try_call(
        xipc::ArgsWriter::of(step.arguments), [&step, &window](const xipc::Outcome& outcome) {
          check(step, xipc::decode_outcome<xipc::ArgsView>(outcome, step.method));
          window.answered();
        });
  }

 private:
  static void check(const Step& step, const xipc::Result<xipc::ArgsView>& reply) {
    if (!reply && !step.reply && reply.error().code == step.reply.error().code) return;
    if (!step.reply || reply.value().bytes().size() != step.reply->bytes().size()) {
      throw std::runtime_error("a reply is not the one that was recorded");
    }
  }

  Script script_;
  Caller caller_;
  std::map<std::pair<std::uint32_t, std::string_view>, xipc::RemoteMethod> methods_;
  std::vector<xipc::RemoteMethod*> method_of_step_;
};

Task replaying(asio::io_context& io, std::string path, double seconds) {
  Replayer player(io, path);
  co_await measure_cycles(io, player, seconds);
}

}  // namespace

void stand_in(const std::string& script) { run(standing_in, script); }

void measure_replay(const std::string& script, double seconds) { run(replaying, script, seconds); }

}  // namespace bench
