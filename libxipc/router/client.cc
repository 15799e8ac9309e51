#include "libxipc/router/client.hh"

#include <new>

#include "libxipc/calling/destination.hh"
#include "libxipc/router/router.hh"

namespace xipc {

Client::Client(Router& router, std::string_view target)
    : destination_(router.destination(target, "finder")) {}

Client::Client(std::shared_ptr<Destination> destination) : destination_(std::move(destination)) {}

const std::string& Client::target_name() const { return destination_->name(); }

std::string Client::family() const { return std::string(destination_->family()); }

bool Client::has_room() const { return destination_->has_room(); }

const std::shared_ptr<Launcher>& Client::launcher() const { return destination_->launcher(); }

void Client::start_call(std::size_t index, std::string_view method, const ArgsWriter& args,
                        Completion&& done, const CallOptions& options) {
  if (index < routes_.size() && routes_[index] &&
      destination_->try_direct(*routes_[index], args, done, options)) [[likely]] {
    return;
  }
  start_call_slowly(index, method, args, std::move(done), options);
}

[[gnu::noinline]] void Client::start_call_slowly(std::size_t index, std::string_view method,
                                                 const ArgsWriter& args, Completion&& done,
                                                 const CallOptions& options) {
  if (index >= routes_.size()) routes_.resize(index + 1);
  routes_[index] = destination_->call(method, args, std::move(done), options);
}

void Client::start_call(std::string_view method, const ArgsWriter& args, Completion&& done,
                        const CallOptions& options) {
  if (destination_->try_direct(method, args, done, options)) return;
  destination_->call(method, args, std::move(done), options);
}

/// The method's name and then the atoms follow it, in the same block.
struct Client::Call::Contents {
  std::uint8_t* bytes() { return reinterpret_cast<std::uint8_t*>(this + 1); }
  std::string_view method() { return text_of({bytes(), method_size}); }
  ArgsWriter args() { return ArgsWriter::of(atom_count, {bytes() + method_size, atoms_size}); }

  std::shared_ptr<Destination> destination;
  std::size_t method_size;
  std::size_t atoms_size;
  std::uint32_t atom_count;
};

Client::Call::Call(const std::shared_ptr<Destination>& destination, std::string_view method,
                   const ArgsWriter& args)
    : contents_(new(::operator new(sizeof(Contents) + method.size() + args.size))
                    Contents{destination, method.size(), args.size, args.count}) {
  args.write_to(store_bytes(contents_->bytes(), bytes_of(method)));
}

Client::Call::Call(const Call& other)
    : Call(other.contents_->destination, other.contents_->method(), other.contents_->args()) {}

void Client::Call::Delete::operator()(Contents* contents) const {
  std::destroy_at(contents);
  ::operator delete(contents);
}

void Client::Call::operator()(const OperationPtr& operation) const {
  contents_->destination->call(contents_->method(), contents_->args(), operation);
}

void Client::Call::operator()(Completion&& done, const CallOptions& options) const {
  Destination& destination = *contents_->destination;
  if (destination.try_direct(contents_->method(), contents_->args(), done, options)) return;
  destination.call(contents_->method(), contents_->args(), std::move(done), options);
}

void Client::RoomWait::operator()(const OperationPtr& operation) const {
  destination->wait_for_room(operation);
}

}  // namespace xipc
