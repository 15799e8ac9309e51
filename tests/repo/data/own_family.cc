// A family of the program's own, which moves bytes through queues in memory.

#include <boost/asio/io_context.hpp>
#include <deque>
#include <iostream>
#include <libxipc/engine/channel.hh>
#include <libxipc/transports/family.hh>
#include <libxipc/xipc.hh>

struct Queue {
  std::deque<std::uint8_t> bytes;
  bool ended = false;
  xipc::Waker wake_reader;
};

class QueueChannel : public xipc::Channel {
 public:
  QueueChannel(std::shared_ptr<Queue> in, std::shared_ptr<Queue> out) : in_(in), out_(out) {}
  ~QueueChannel() override {
    in_->wake_reader = nullptr;
    shutdown_write();
  }

  xipc::Transfer read(std::span<std::uint8_t> into) override {
    if (in_->bytes.empty()) return {.ended = in_->ended};
    std::size_t count = 0;
    for (; count < into.size() && !in_->bytes.empty(); in_->bytes.pop_front()) {
      into[count++] = in_->bytes.front();
    }
    return {.bytes = count};
  }

  xipc::Transfer write(xipc::Bytes bytes) override {
    out_->bytes.insert(out_->bytes.end(), bytes.begin(), bytes.end());
    if (out_->wake_reader) out_->wake_reader();
    return {.bytes = bytes.size()};
  }

  void shutdown_write() override {
    out_->ended = true;
    if (out_->wake_reader) out_->wake_reader();
  }

  xipc::SleepPlan prepare_to_sleep(xipc::Interest interest) override {
    return {.ready = interest.write || (interest.read && (in_->ended || !in_->bytes.empty()))};
  }

  void set_waker(const xipc::Waker& waker) override { in_->wake_reader = waker; }
  bool peer_gone() override { return in_.use_count() == 1; }

 private:
  std::shared_ptr<Queue> in_;
  std::shared_ptr<Queue> out_;
};

struct Door {
  std::unique_ptr<xipc::Channel> waiting;
  xipc::Waker wake_listener;
};

class QueueListener : public xipc::Listener {
 public:
  explicit QueueListener(std::shared_ptr<Door> door) : door_(door) {}
  std::string address() const override { return "door"; }
  xipc::Result<std::unique_ptr<xipc::Channel>> accept() override {
    return std::move(door_->waiting);
  }
  int descriptor() const override { return -1; }
  void set_waker(const xipc::Waker& waker) override { door_->wake_listener = waker; }

 private:
  std::shared_ptr<Door> door_;
};

class QueueFamily : public xipc::Family {
 public:
  std::string_view name() const override { return "queue"; }

  xipc::Result<std::unique_ptr<xipc::Listener>> listen(const xipc::ListenOptions&) const override {
    return {std::make_unique<QueueListener>(door_)};
  }

  xipc::Result<std::unique_ptr<xipc::Channel>> dial(std::string_view address) const override {
    if (address != "door") return xipc::transport_failed("there is no such door");
    const auto there = std::make_shared<Queue>();
    const auto back = std::make_shared<Queue>();
    door_->waiting = std::make_unique<QueueChannel>(there, back);
    door_->wake_listener();
    return {std::make_unique<QueueChannel>(back, there)};
  }

 private:
  std::shared_ptr<Door> door_ = std::make_shared<Door>();
};

int main() {
  boost::asio::io_context io;
  auto options = xipc::RouterOptions::from_environment();
  options.extra_families.push_back(std::make_shared<QueueFamily>());
  options.families = "queue";
  xipc::Router target(io, "directory", options);
  const auto lookup = xipc::serve(
      target, "names/0.1/lookup", [&target](xipc::ArgsView, xipc::RawResponder responder) {
        responder.reply(xipc::Args().add("family", target.current_peer()->family));
      });

  options.listen = false;
  xipc::Router caller(io, "caller", options);
  xipc::Client client(caller, "directory");
  target.wait_until_ready([&](const xipc::Result<void>& ready) {
    ready.value();
    client.call("names/0.1/lookup", {}, [&](const xipc::Result<xipc::Args>& reply) {
      std::cout << "sent on " << client.family() << ", served on "
                << *reply->get<std::string>("family") << '\n';
      io.stop();
    });
  });
  io.run();
}
