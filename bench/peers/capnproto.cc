// Cap'n Proto's two-party RPC over a UNIX socket, with a size hint for each message.
#include <capnp/rpc-twoparty.h>
#include <kj/async-io.h>

#include <array>

#include "bench/peers/harness.hh"
#include "sink.capnp.h"

namespace bench {
namespace {

constexpr std::array<kj::byte, request_size> zeros{};

/// Room for a struct that holds `bytes` of data, so that a message takes one small segment.
constexpr capnp::MessageSize room_for(std::size_t bytes) { return {bytes / 8 + 4, 0}; }

kj::Own<kj::NetworkAddress> address_of(kj::AsyncIoContext& io, const std::string& path) {
  return io.provider->getNetwork().parseAddress(("unix:" + path).c_str()).wait(io.waitScope);
}

class Target : public Sink::Server {
 public:
  virtual ~Target() = default;

 protected:
  kj::Promise<void> put(PutContext context) override {
    require(context.getParams().getData().size() == request_size, "a request has the wrong size");
    context.getResults(room_for(reply_size)).setData({zeros.data(), reply_size});
    return kj::READY_NOW;
  }
};

void serve(const std::string& path) {
  auto io = kj::setupAsyncIo();
  auto listener = address_of(io, path)->listen();
  capnp::TwoPartyServer server(kj::heap<Target>());
  announce_ready();
  server.listen(*listener).wait(io.waitScope);
}

class Caller {
 public:
  explicit Caller(const std::string& path)
      : stream_(address_of(io_, path)->connect().wait(io_.waitScope)) {}

  void run(std::uint64_t calls, std::uint64_t window) {
    unsent_ = calls;
    auto lanes = kj::heapArrayBuilder<kj::Promise<void>>(window);
    while (!lanes.isFull()) lanes.add(call_until_done());
    kj::joinPromises(lanes.finish()).wait(io_.waitScope);
  }

 private:
  kj::Promise<void> call_until_done() {
    if (unsent_ == 0) return kj::READY_NOW;
    --unsent_;
    auto request = sink_.putRequest(room_for(request_size));
    request.setData({zeros.data(), request_size});
    return request.send().then([this](capnp::Response<Sink::PutResults>&& reply) {
      require(reply.getData().size() == reply_size, "a reply has the wrong size");
      return call_until_done();
    });
  }

  kj::AsyncIoContext io_ = kj::setupAsyncIo();
  kj::Own<kj::AsyncIoStream> stream_;
  capnp::TwoPartyClient client_{*stream_};
  Sink::Client sink_ = client_.bootstrap().castAs<Sink>();
  std::uint64_t unsent_ = 0;
};

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return bench::peer_main<bench::Caller>(argc, argv, bench::serve);
}
