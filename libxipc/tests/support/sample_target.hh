#pragma once

#include <algorithm>
#include <deque>
#include <utility>
#include <vector>

#include "libxipc/tests/support/world.hh"
#include "sample_xif.hh"

namespace xipc::test {

namespace sample = sample_v0_1;

class SampleTarget : public sample::Target {
 public:
  using Target::Target;

  /// Answers the oldest `count` calls to hold.
  void release(std::size_t count) {
    for (; count > 0 && !held.empty(); --count) {
      held.front().second.reply(sample::HoldReply{held.front().first});
      held.pop_front();
    }
  }

  /// The numbers of the calls to record and hold, as they came.
  std::vector<std::uint32_t> seen;
  std::deque<std::pair<std::uint32_t, Responder<sample::HoldReply>>> held;

 protected:
  Result<void> ping() override { return {}; }

  Result<sample::EchoReply> echo(const sample::EchoArgs& args) override {
    return sample::EchoReply{std::string(args.text)};
  }

  Result<sample::AddReply> add(const sample::AddArgs& args) override {
    return sample::AddReply{args.a + args.b};
  }

  Result<void> record(const sample::RecordArgs& args) override {
    seen.push_back(args.number);
    return {};
  }

  void async_hold(const sample::HoldArgs& args, Responder<sample::HoldReply> responder) override {
    seen.push_back(args.number);
    held.emplace_back(args.number, std::move(responder));
  }

  Result<sample::SortReply> sort(const sample::SortArgs& args) override {
    sample::SortReply reply{args.words.to_vector()};
    std::ranges::sort(reply.words);
    return reply;
  }
};

/// A router with a SampleTarget, registered by the time that it is made.
struct SampleProcess {
  SampleProcess(World& world, const RouterOptions& options, std::string_view class_name = "sample")
      : router(world.io(), class_name, options), target(router) {
    world.await_ready(router);
  }

  Router router;
  SampleTarget target;
};

}  // namespace xipc::test
