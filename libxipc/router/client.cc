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

/// The method's name and then the atoms follow it, in the same block. Atoms that have a layout are
/// kept bare.
struct Client::Call::Contents {
  [[nodiscard]] const std::uint8_t* bytes() const {
    return reinterpret_cast<const std::uint8_t*>(this + 1);
  }
  [[nodiscard]] std::string_view method() const { return text_of({bytes(), method_size}); }
  [[nodiscard]] Bytes kept() const { return {bytes() + method_size, kept_size}; }

  [[nodiscard]] ArgsWriter args() const {
    if (layout.store_values == nullptr) return ArgsWriter::of(atom_count, kept());
    return {atom_count, layout.labels.size() + kept_size, this, &store_atoms, &layout};
  }
  static void store_atoms(const void* source, std::uint8_t* out, std::size_t /*size*/) {
    const auto& self = *static_cast<const Contents*>(source);
    join_atoms(self.layout.labels, Reader::over(self.kept(), ~0U), out);
  }
  static void store_values(const void* source, std::uint8_t* out, std::size_t /*size*/) {
    store_bytes(out, static_cast<const Contents*>(source)->kept());
  }

  std::shared_ptr<Destination> destination;
  ArgsWriter::Layout layout;
  std::size_t method_size;
  std::size_t kept_size;
  std::uint32_t atom_count;
};

Client::Call::Call(const std::shared_ptr<Destination>& destination, std::string_view method,
                   const ArgsWriter& args) {
  const bool is_bare = args.layout != nullptr;
  const auto layout = is_bare ? ArgsWriter::Layout{args.layout->labels, &Contents::store_values}
                              : ArgsWriter::Layout{};
  const std::size_t size = args.size - layout.labels.size();
  contents_.reset(new (::operator new(sizeof(Contents) + method.size() + size))
                      Contents{destination, layout, method.size(), size, args.count});
  std::uint8_t* const out =
      store_bytes(reinterpret_cast<std::uint8_t*>(contents_.get() + 1), bytes_of(method));
  if (size != 0) (is_bare ? args.layout->store_values : args.store)(args.source, out, size);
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
