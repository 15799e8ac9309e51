// The only file that includes Beast, which is slow to compile.

#include "tools/xrl/metrics/metrics_server.hh"

#include <algorithm>
#include <boost/asio/as_tuple.hpp>
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/empty_body.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/span_body.hpp>
#include <boost/beast/http/write.hpp>
#include <csignal>
#include <list>
#include <memory>
#include <system_error>

#include "libxipc/io/signals.hh"
#include "libxipc/transports/ip_endpoint.hh"
#include "tools/common/output.hh"

namespace xipc::tools {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using asio::awaitable;
using asio::ip::tcp;
using namespace std::chrono_literals;

constexpr std::size_t most_clients = 64;
constexpr std::uint32_t longest_request = 8192;
/// For the whole of a request, and again for the whole of its response.
constexpr auto transfer_time = 10s;
/// So that eager clients cannot keep the router busy.
constexpr auto rest_between_scrapes = 250ms;
constexpr auto rest_after_failed_accept = 100ms;

constexpr auto or_error = asio::as_tuple(asio::use_awaitable);

struct Answer {
  http::status status;
  std::string text;
};
using SharedAnswer = std::shared_ptr<const Answer>;

SharedAnswer answer_of(http::status status, std::string text) {
  return std::make_shared<const Answer>(Answer{status, std::move(text)});
}

void rethrow(const std::exception_ptr& error) {
  if (error) std::rethrow_exception(error);
}

/// Runs one scrape at a time, away from the loop, and gives its answer to all who wait.
class SharedScrapes {
 public:
  SharedScrapes(asio::io_context& io, std::function<std::string()> scrape)
      : scrape_(std::move(scrape)), rest_(io), done_(io, asio::steady_timer::time_point::max()) {}

  awaitable<SharedAnswer> next() {
    if (std::exchange(is_running_, true)) {
      co_await done_.async_wait(or_error);
      co_return latest_;
    }
    co_await rest_.async_wait(or_error);
    latest_ = co_await asio::co_spawn(worker_, run_scrape(), asio::use_awaitable);
    rest_.expires_after(rest_between_scrapes);
    is_running_ = false;
    done_.cancel();
    co_return latest_;
  }

 private:
  awaitable<SharedAnswer> run_scrape() {
    try {
      co_return answer_of(http::status::ok, scrape_());
    } catch (const std::exception& error) {
      co_return answer_of(http::status::internal_server_error, printable(error.what()) + '\n');
    }
  }

  std::function<std::string()> scrape_;
  asio::steady_timer rest_;
  /// Never expires. Cancelling it wakes those who wait.
  asio::steady_timer done_;
  SharedAnswer latest_;
  bool is_running_ = false;
  /// Last, so that a scrape has ended before anything else is destroyed.
  asio::thread_pool worker_{1};
};

/// Answers one request on each connection.
class Server {
 public:
  Server(tcp::acceptor acceptor, SharedScrapes& scrapes)
      : acceptor_(std::move(acceptor)), scrapes_(scrapes) {}

  awaitable<void> accept_clients() {
    asio::steady_timer rest(acceptor_.get_executor());
    while (true) {
      auto [error, socket] = co_await acceptor_.async_accept(or_error);
      if (error) {
        rest.expires_after(rest_after_failed_accept);
        co_await rest.async_wait(or_error);
      } else if (make_room()) {
        clients_.push_back(std::make_shared<Client>(std::move(socket)));
        asio::co_spawn(acceptor_.get_executor(), converse(clients_.back()), rethrow);
      }
    }
  }

 private:
  struct Client {
    explicit Client(tcp::socket socket) : stream(std::move(socket)) {}

    beast::tcp_stream stream;
    bool awaits_scrape = false;
  };
  using Request = http::request<http::empty_body>;

  /// Drops the oldest client that is keeping us waiting, so that idle ones cannot shut others out.
  bool make_room() {
    if (clients_.size() < most_clients) return true;
    const auto oldest = std::ranges::find(clients_, false, &Client::awaits_scrape);
    if (oldest == clients_.end()) return false;
    (*oldest)->stream.close();
    clients_.erase(oldest);
    return true;
  }

  awaitable<void> converse(std::shared_ptr<Client> client) {
    beast::flat_buffer buffer(longest_request);
    http::request_parser<http::empty_body> parser;
    parser.header_limit(longest_request);
    client->stream.expires_after(transfer_time);
    const auto [error, size] = co_await http::async_read(client->stream, buffer, parser, or_error);

    SharedAnswer answer = refusal_of(error, parser.get());
    if (!answer) {
      client->awaits_scrape = true;
      answer = co_await scrapes_.next();
      client->awaits_scrape = false;
    }
    // If the client has gone or was dropped, this fails at once.
    auto response = response_with(*answer, parser.get());
    client->stream.expires_after(transfer_time);
    co_await http::async_write(client->stream, response, or_error);
    clients_.remove(client);
  }

  /// Null if the request is for the metrics.
  static SharedAnswer refusal_of(const beast::error_code& error, const Request& request) {
    using enum http::status;
    if (error == http::error::header_limit || error == http::error::buffer_overflow) {
      return answer_of(request_header_fields_too_large, "The request is too long.\n");
    }
    if (error) return answer_of(bad_request, "Send an HTTP request with no body.\n");
    if (request.method() != http::verb::get && request.method() != http::verb::head) {
      return answer_of(method_not_allowed, "Use GET.\n");
    }
    const auto path = request.target().substr(0, request.target().find('?'));
    return path == "/metrics" ? nullptr : answer_of(not_found, "The metrics are at /metrics.\n");
  }

  /// It refers to the answer's text.
  static http::response<http::span_body<const char>> response_with(const Answer& answer,
                                                                   const Request& request) {
    http::response<http::span_body<const char>> response;
    response.result(answer.status);
    response.set(http::field::content_type, "text/plain; version=0.0.4; charset=utf-8");
    response.set(http::field::allow, "GET, HEAD");
    response.keep_alive(false);
    response.content_length(answer.text.size());
    if (request.method() != http::verb::head) {
      response.body() = {answer.text.data(), answer.text.size()};
    }
    return response;
  }

  tcp::acceptor acceptor_;
  SharedScrapes& scrapes_;
  /// The oldest first.
  std::list<std::shared_ptr<Client>> clients_;
};

IpEndpoint endpoint_in(const std::string& address) {
  const bool is_port = address.find_first_not_of("0123456789") == std::string::npos;
  const auto given = IpEndpoint::split(is_port ? ':' + address : address, {.host = "127.0.0.1"});
  if (!given || given->port == 0) {
    throw SetupError("--listen: " + excerpt(address) + " needs a port from 1 to 65535");
  }
  const auto host = look_up_host(given->host);
  if (!host) throw SetupError("--listen: " + host.error().note);
  return {*host, given->port};
}

tcp::acceptor listen_on(asio::io_context& io, const IpEndpoint& endpoint) try {
  return {io, {asio::ip::make_address(endpoint.host), endpoint.port}};
} catch (const boost::system::system_error& error) {
  throw std::system_error(error.code().value(), std::generic_category(),
                          "cannot listen on " + endpoint.to_string());
}

}  // namespace

void serve_metrics(const std::string& address, std::function<std::string()> scrape) {
  const IpEndpoint endpoint = endpoint_in(address);
  asio::io_context io;
  asio::signal_set signals(io);
  add_unless_ignored(signals, {SIGINT, SIGTERM, SIGHUP});
  signals.async_wait([&io](const beast::error_code& /*error*/, int /*signal*/) { io.stop(); });
  SharedScrapes scrapes(io, std::move(scrape));
  Server server(listen_on(io, endpoint), scrapes);
  complain("xrl", "serving http://" + endpoint.to_string() + "/metrics");
  asio::co_spawn(io, server.accept_clients(), rethrow);
  io.run();
}

}  // namespace xipc::tools
