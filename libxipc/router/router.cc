#include "libxipc/router/router.hh"

#include <algorithm>

#include "libxipc/router/router_core.hh"

namespace xipc {

Router::Router(boost::asio::io_context& context, std::string_view class_name, RouterOptions options)
    : core_(std::make_shared<RouterCore>(EventLoop(context), class_name, std::move(options))),
      launcher_(core_->launcher_) {}

Router::~Router() {
  // It is closed already if the io_context was destroyed first.
  if (launcher_->is_closed()) return;
  core_->close();
  launcher_->loop().post([core = std::move(core_)] {});
}

const std::string& Router::class_name() const { return core_->registration_.identity().class_name; }

const std::string& Router::instance_name() const {
  return core_->registration_.identity().instance_name;
}

Subscription Router::add_method(std::string_view name, std::string_view signature,
                                Handler handler) {
  return core_->methods_->add_method(name, signature, std::move(handler));
}

void Router::set_enabled(bool enabled) { core_->registration_.set_enabled(enabled); }

const Peer* Router::current_peer() const { return core_->methods_->current_peer(); }

std::size_t Router::pending_calls() const { return core_->destinations_.pending_calls(); }

std::size_t Router::unsent_bytes() const {
  std::size_t bytes = 0;
  for (const auto& session : core_->group_->sessions()) bytes += session->unsent_bytes();
  return bytes;
}

bool Router::has_unsent_replies() const {
  return std::ranges::any_of(core_->group_->sessions(), [](const auto& session) {
    return session->unsent_bytes() != 0 && session->role() == Session::Role::target;
  });
}

FinderState Router::finder_state() const { return core_->finder_state_; }

Result<void> Router::finder_problem() const {
  return core_->finder_problem_ ? core_->finder_.last_attempt() : core_->finder_problem_;
}

Subscription Router::on_finder_state(UniqueFunction<void(const FinderState&)> callback) {
  return core_->finder_observers_.add(std::move(callback));
}

Subscription Router::watch_class(std::string_view name,
                                 UniqueFunction<void(const TargetEvent&)> callback) {
  return core_->watch(Watches::Kind::by_class, name, std::move(callback));
}

Subscription Router::watch_instance(std::string_view name,
                                    UniqueFunction<void(const TargetEvent&)> callback) {
  return core_->watch(Watches::Kind::by_instance, name, std::move(callback));
}

void Router::set_status(ProcessStatus status, std::string reason) {
  core_->process_.status = status;
  core_->process_.reason = std::move(reason);
}

ProcessStatus Router::status() const { return core_->process_.status; }

Subscription Router::on_startup(UniqueFunction<void()> callback) {
  return core_->startup_observers_.add(std::move(callback));
}

Subscription Router::on_shutdown(UniqueFunction<void()> callback) {
  return core_->shutdown_observers_.add(std::move(callback));
}

std::shared_ptr<Destination> Router::destination(std::string_view name, std::string_view family) {
  return core_->destinations_.get(name, family);
}

void Router::Wait::operator()(const OperationPtr& operation) const {
  if (const auto* target = std::get_if<std::string>(&subject)) {
    core->wait_for_target(*target, operation);
  } else if (const auto* timeout = std::get_if<Duration>(&subject)) {
    core->wait_for_shutdown(*timeout, operation);
  } else {
    core->wait_until_ready(operation);
  }
}

}  // namespace xipc
