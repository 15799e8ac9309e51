#include "libxipc/tests/load/props.hh"

#include <array>
#include <atomic>
#include <boost/asio/bind_cancellation_slot.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <thread>

#include "libxipc/asio.hh"

namespace xipc::test {

namespace asio = boost::asio;
using asio::ip::tcp;
using boost::system::error_code;
using Clock = std::chrono::steady_clock;

std::function<void()> call_with_token(Client& client, const std::string& method, const Args& args,
                                      std::function<void(Result<Args>)> done,
                                      const CallOptions& options) {
  const auto signal = std::make_shared<asio::cancellation_signal>();
  auto handler = [signal, done = std::move(done)](Result<Args> reply) { done(std::move(reply)); };
  client.call(method, args, asio::bind_cancellation_slot(signal->slot(), std::move(handler)),
              options);
  return [signal] { signal->emit(asio::cancellation_type::terminal); };
}

struct HelloTimer::State : std::enable_shared_from_this<State> {
  State(asio::io_context& io, Duration every) : timer(io), period(every) {}

  void start() {
    work_while_due = {};
    timer.expires_after(period);
    timer.async_wait([weak = weak_from_this()](const error_code& /*error*/) {
      if (const auto self = weak.lock()) self->start();
    });
  }

  asio::steady_timer timer;
  Duration period;
  Duration work_while_due{};
  Duration most_work_while_due{};
};

HelloTimer::HelloTimer(World& world, Duration period)
    : state_(std::make_shared<State>(world.io(), period)) {
  state_->start();
}

HelloTimer::~HelloTimer() = default;

void HelloTimer::work_for(Duration time) {
  const auto start = Clock::now();
  if (start >= state_->timer.expiry()) {
    state_->work_while_due += time;
    state_->most_work_while_due = std::max(state_->most_work_while_due, state_->work_while_due);
  }
  while (Clock::now() < start + time) {
  }
}

Duration HelloTimer::most_work_while_due() const { return state_->most_work_while_due; }

struct ThreadedRouter::State {
  State(const std::string& class_name, const RouterOptions& options)
      : router(io, class_name, options) {}
  ~State() {
    io.stop();
    if (thread.joinable()) thread.join();
  }

  asio::io_context io;
  Router router;
  std::atomic<bool> is_ready = false;
  std::thread thread;
};

ThreadedRouter::ThreadedRouter(World& world, const std::string& class_name,
                               const RouterOptions& options,
                               const std::function<void(Router&)>& offer) {
  RouterOptions own = options;
  // The world's log belongs to the test's thread.
  own.log_sink = [](LogLevel /*level*/, std::string_view /*line*/) {};
  state_ = std::make_unique<State>(class_name, own);
  State& state = *state_;
  offer(state.router);
  state.router.wait_until_ready(
      [&state](const Result<void>& ready) { state.is_ready = ready.ok(); });
  state.thread = std::thread([&state] { state.io.run(); });
  run_until(world, [&state] { return state.is_ready.load(); });
}

ThreadedRouter::~ThreadedRouter() = default;

struct FinderRelay::State : std::enable_shared_from_this<State> {
  using Socket = std::shared_ptr<tcp::socket>;

  explicit State(World& world)
      : finder(asio::ip::address_v4::loopback(), world.options().finder.port),
        acceptor(world.io(), {asio::ip::address_v4::loopback(), 0}) {}

  void accept() {
    acceptor.async_accept([self = shared_from_this()](const error_code& error, tcp::socket socket) {
      if (error) return;
      self->join(std::make_shared<tcp::socket>(std::move(socket)));
      self->accept();
    });
  }

  void join(const Socket& router) {
    const auto upstream = std::make_shared<tcp::socket>(acceptor.get_executor());
    error_code error;
    upstream->connect(finder, error);
    if (error) return;
    for (const Socket& socket : {router, upstream}) socket->set_option(tcp::no_delay(true));
    pass_on(router, upstream, false);
    pass_on(upstream, router, true);
  }

  void pass_on(const Socket& from, const Socket& to, bool is_from_finder) {
    const auto chunk = std::make_shared<std::array<char, 4096>>();
    from->async_read_some(asio::buffer(*chunk), [=, self = shared_from_this()](
                                                    const error_code& error, std::size_t size) {
      const auto deliver = [=] {
        error_code ignored;
        if (error) {
          to->shutdown(tcp::socket::shutdown_send, ignored);
          return;
        }
        asio::async_write(*to, asio::buffer(*chunk, size),
                          [self, from, to, is_from_finder, chunk](const error_code&, std::size_t) {
                            self->pass_on(from, to, is_from_finder);
                          });
      };
      if (!is_from_finder) self->heard.append(chunk->data(), size);
      if (is_from_finder && self->is_stalled) {
        self->held.emplace_back(deliver);
      } else {
        deliver();
      }
    });
  }

  tcp::endpoint finder;
  tcp::acceptor acceptor;
  bool is_stalled = false;
  std::vector<std::function<void()>> held;
  std::string heard;
};

FinderRelay::FinderRelay(World& world) : state_(std::make_shared<State>(world)) {
  state_->accept();
}

FinderRelay::~FinderRelay() {
  state_->is_stalled = false;
  state_->held.clear();
  error_code ignored;
  state_->acceptor.close(ignored);
}

RouterOptions FinderRelay::through(RouterOptions options) const {
  options.finder.port = state_->acceptor.local_endpoint().port();
  return options;
}

void FinderRelay::stall() { state_->is_stalled = true; }

void FinderRelay::resume() {
  state_->is_stalled = false;
  for (const auto& deliver : std::exchange(state_->held, {})) deliver();
}

const std::string& FinderRelay::heard() const { return state_->heard; }

}  // namespace xipc::test
