#include "adapter/bridge/intake.hh"

namespace xipc::adapter {

Subscription Intake::pause() {
  ++pauses_;
  is_paused_ = true;
  return Subscription([this] { --pauses_; });
}

Handler Intake::guard(Handler handler) {
  return [this, handler = std::make_shared<Handler>(std::move(handler))](const PackedArgs& args,
                                                                         RawResponder&& responder) {
    if (is_paused_ || !held_.empty()) [[unlikely]] {
      const Reader atoms = args.labelled().atoms;
      held_.push_back(
          {handler, args.count, {atoms.at, atoms.end}, atoms.max_nesting, std::move(responder)});
      return;
    }
    serve(*handler, args, std::move(responder));
  };
}

void Intake::release_one() {
  HeldCall call = std::move(held_.front());
  held_.pop_front();
  if (const auto handler = call.handler.lock()) {
    serve(*handler, {call.count, Reader::over(call.atoms, call.max_nesting)},
          std::move(call.responder));
  }
}

void Intake::serve(Handler& handler, const PackedArgs& args, RawResponder&& responder) {
  if (served_++ == 0) loop_.let_writes_out();
  handler(args, std::move(responder));
}

}  // namespace xipc::adapter
