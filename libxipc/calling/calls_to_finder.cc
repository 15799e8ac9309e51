#include "libxipc/calling/calls_to_finder.hh"

#include "libxipc/wire/xrl.hh"

namespace xipc {

void CallsToFinder::call(std::string_view method, const ArgsWriter& args, Completion done,
                         const OperationPtr& operation) {
  if (!is_method_name(method)) {
    launcher_->fail_later(std::move(done),
                          bad_args(excerpt(method) + " cannot be the name of a method"));
    return;
  }
  const Load size{1, args.size};
  state_->load = state_->load + size;
  // Ended by the reply or by the operation, whichever comes first.
  const auto counted = std::make_shared<Subscription>([weak = std::weak_ptr(state_), size] {
    if (const auto state = weak.lock()) {
      state->load = state->load - size;
      state->on_end();
    }
  });
  const auto number = finder_.call(
      method, Args(args), [counted, done = std::move(done)](const Outcome& outcome) mutable {
        counted->cancel();
        done(outcome);
      });
  if (!operation) return;
  operation->hold(Subscription([counted, launcher = launcher_, &finder = finder_, number] {
    counted->cancel();
    if (!launcher->is_closed()) finder.withdraw(number);
  }));
}

}  // namespace xipc
