#include "libxipc/tests/faults/raw_peer.hh"

#include <array>

#include "libxipc/transports/families.hh"
#include "libxipc/transports/tcp.hh"

namespace xipc::test {
namespace {

std::shared_ptr<const Family> family_named(World& world, const std::string& name) {
  const auto context = std::make_shared<SessionContext>(Limits{}, Logger("raw", {}), nullptr);
  return Families::select("", {}, {}, KeyFile::open(world.options().key_file, context))->find(name);
}

}  // namespace

RawPeer::RawPeer(World& world, std::unique_ptr<Channel> channel)
    : world_(world), channel_(std::move(channel)) {
  channel_->set_waker([] {});
  run_until(world_, [this] { return channel_->establish().value(); });
}

RawPeer::RawPeer(World& world, const Xrl& resolved)
    : RawPeer(world, family_named(world, resolved.family)->dial(resolved.target).value()) {}

RawPeer::RawPeer(World& world)
    : RawPeer(world, dial_tcp({world.options().finder.host, world.options().finder.port}).value()) {
}

std::size_t RawPeer::offer(std::string_view bytes) {
  return channel_->write(bytes_of(bytes)).bytes;
}

void RawPeer::send(std::string_view bytes) {
  run_until(world_, [&] {
    bytes.remove_prefix(offer(bytes));
    return bytes.empty();
  });
}

void RawPeer::read() {
  // Some families look for the end only on their way to sleep and back.
  channel_->prepare_to_sleep({.read = true});
  channel_->woken();
  std::array<std::uint8_t, 65536> chunk;
  for (Transfer got{.bytes = 1}; got.bytes != 0 && !ended_;) {
    got = channel_->read(chunk);
    received_ += text_of(Bytes(chunk).first(got.bytes));
    ended_ = got.ended;
  }
}

std::vector<Frame> RawPeer::await_frames(std::size_t count) {
  std::vector<Frame> frames;
  run_until(world_, [&] {
    read();
    for (Frame& frame : take_frames(received_)) {
      if (frame.type != FrameType::keepalive_answer) frames.push_back(std::move(frame));
    }
    return frames.size() >= count || ended_;
  });
  return frames;
}

std::vector<Message> RawPeer::await_messages(std::size_t count) {
  std::vector<Message> messages;
  run_until(world_, [&] {
    read();
    for (Message& message : take_messages(received_)) messages.push_back(std::move(message));
    return messages.size() >= count || ended_;
  });
  return messages;
}

std::string RawPeer::await_end() {
  run_until(world_, [this] {
    read();
    return ended_;
  });
  return std::move(received_);
}

Frame RawPeer::exchange(const std::string& frame) {
  send(frame);
  return await_frames(1).at(0);
}

Message RawPeer::ask_finder(const std::string& method_and_args) {
  send(finder_call(1, "finder://finder/" + method_and_args));
  return await_messages(1).at(0);
}

RawListener::RawListener(World& world, const std::string& family)
    : world_(world),
      family_(family),
      listener_(family_named(world, family)->listen({"raw", world.runtime_dir()}).value()) {}

Xrl RawListener::xrl() const {
  return {.target = address(), .method = "raw/0.1/anything-key", .family = family_};
}

RawPeer RawListener::accept() {
  std::unique_ptr<Channel> channel;
  run_until(world_, [&] { return (channel = listener_->accept().value()) != nullptr; });
  return {world_, std::move(channel)};
}

Xrl resolve_sample(World& world, const std::string& method, const std::string& family) {
  RouterOptions options = world.options();
  options.listen = false;
  Router router(world.io(), "resolver", options);
  const Xrl question{"finder", "finder/0.2/resolve_xrl",
                     Args().add("xrl", "finder://sample/sample/0.1/" + method)};
  const auto answer = world.await<Args>([&](auto done) { router.call(question, done); });
  const ArgsView resolutions = answer->get<ArgsView>("resolutions").value();
  for (const AtomView& atom : resolutions) {
    Xrl xrl = Xrl::parse(atom.get<std::string_view>().value()).value();
    if (xrl.family == family) return xrl;
  }
  throw std::runtime_error("the target does not listen on " + family);
}

Limits quick_ticks() { return {.finder_quiet_time = std::chrono::milliseconds(40)}; }

void run_until(World& world, const std::function<bool()>& done) {
  if (!world.run_until(done)) throw std::runtime_error("what the test waits for never came");
}

}  // namespace xipc::test
