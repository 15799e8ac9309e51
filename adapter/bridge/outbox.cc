#include "adapter/bridge/outbox.hh"

#include <algorithm>

namespace xipc::adapter {

void Outbox::set_open(bool is_open) {
  is_open_ = is_open;
  advance();
}

bool Outbox::send(const std::shared_ptr<Callee>& callee, const ArgsWriter& args,
                  Completion&& done) {
  Lane& lane = lane_for(callee->class_name);
  if (is_open_ && lane.waiting.empty() && lane.is_clear_for(*callee)) [[likely]] {
    return lane.try_call(callee, args, done);
  }
  if (lane.waiting.size() >= most_calls_ || lane.waiting_bytes >= most_bytes_) return false;
  lane.waiting.push_back({callee, Args(args), std::move(done)});
  lane.waiting_bytes += args.size;
  ++waiting_calls_;
  return true;
}

void Outbox::advance() {
  if (waiting_calls_ == 0 || !is_open_) return;
  for (auto& [class_name, lane] : lanes_) {
    while (!lane.waiting.empty()) {
      Call& call = lane.waiting.front();
      const ArgsWriter args = ArgsWriter::of(call.args);
      if (!lane.is_clear_for(*call.callee) || !lane.try_call(call.callee, args, call.done)) break;
      lane.waiting_bytes -= args.size;
      lane.waiting.pop_front();
      --waiting_calls_;
    }
  }
}

bool Outbox::has_unsent_calls() const {
  return std::ranges::any_of(
      lanes_, [](const auto& named) { return named.first != "finder" && !named.second.is_idle(); });
}

bool Outbox::has_connection() const {
  return std::ranges::any_of(lanes_, [](const auto& named) {
    return named.second.latest && named.second.latest->method.is_connected();
  });
}

Outbox::Lane& Outbox::lane_for(const std::string& class_name) {
  if (const auto known = lanes_.find(class_name); known != lanes_.end()) return known->second;
  if (lanes_.size() >= MethodCache::capacity) {
    std::erase_if(lanes_, [](const auto& named) { return named.second.is_idle(); });
  }
  return lanes_[class_name];
}

bool Outbox::Lane::is_clear_for(const Callee& callee) const {
  return !latest || !latest->method.has_backlog() || latest->target == callee.target;
}

bool Outbox::Lane::try_call(const std::shared_ptr<Callee>& callee, const ArgsWriter& args,
                            Completion& done) {
  if (!callee->method.try_call(args, std::move(done))) return false;
  if (latest != callee) latest = callee;
  return true;
}

bool Outbox::Lane::is_idle() const {
  return waiting.empty() && !(latest && latest->method.has_backlog());
}

}  // namespace xipc::adapter
