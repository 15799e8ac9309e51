// ZeroMQ over ipc://. DEALER to DEALER is its lightest asynchronous request and reply: with one
// caller there is no need for a ROUTER's identity frames.
#include <zmq.h>

#include <array>
#include <memory>

#include "bench/peers/harness.hh"

namespace bench {
namespace {

class Dealer {
 public:
  Dealer(const std::string& path, int (*attach)(void*, const char*)) {
    check(attach(socket_.get(), ("ipc://" + path).c_str()));
  }

  void send(std::size_t size) { check(zmq_send(socket_.get(), buffer_.data(), size, 0)); }

  void receive(std::size_t size) {
    const int received = check(zmq_recv(socket_.get(), buffer_.data(), buffer_.size(), 0));
    require(static_cast<std::size_t>(received) == size, "a message has the wrong size");
  }

 private:
  static int check(int result) {
    if (result < 0) throw std::runtime_error(zmq_strerror(zmq_errno()));
    return result;
  }

  std::unique_ptr<void, int (*)(void*)> context_{zmq_ctx_new(), zmq_ctx_term};
  std::unique_ptr<void, int (*)(void*)> socket_{zmq_socket(context_.get(), ZMQ_DEALER), zmq_close};
  std::array<char, request_size> buffer_{};
};

void serve(const std::string& path) {
  Dealer dealer(path, zmq_bind);
  announce_ready();
  for (;;) {
    dealer.receive(request_size);
    dealer.send(reply_size);
  }
}

class Caller {
 public:
  explicit Caller(const std::string& path) : dealer_(path, zmq_connect) {}

  void run(std::uint64_t calls, std::uint64_t window) {
    std::uint64_t sent = 0;
    for (std::uint64_t answered = 0; answered < calls; ++answered) {
      for (; sent < calls && sent < answered + window; ++sent) dealer_.send(request_size);
      dealer_.receive(reply_size);
    }
  }

 private:
  Dealer dealer_;
};

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  return bench::peer_main<bench::Caller>(argc, argv, bench::serve);
}
