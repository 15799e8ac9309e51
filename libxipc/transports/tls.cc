#include "libxipc/transports/tls.hh"

#include <algorithm>
#include <chrono>
#include <list>
#include <map>

#include "libxipc/transports/tls_channel.hh"

namespace xipc {
namespace {

/// The connections of one listener whose peers have yet to show a key. Anyone can make those, so
/// they are few; and when they are too many, the host that has the most pays.
class Strangers : public std::enable_shared_from_this<Strangers> {
 public:
  /// False if the next must wait, as those who came before have not had time to answer.
  bool make_room() {
    if (all_.size() < most) return true;
    const auto busiest =
        std::ranges::max_element(by_host_, {}, [](const auto& host) { return host.second; });
    const Stranger& oldest = *std::ranges::find(all_, busiest->first, &Stranger::host);
    if (std::chrono::steady_clock::now() - oldest.arrival < time_to_answer) return false;
    oldest.channel->displace();
    return true;
  }

  void add(TlsChannel& channel) {
    const std::string host = IpEndpoint::split(channel.peer_address(), {})->host;
    ++by_host_[host];
    const auto place = all_.insert(all_.end(), {&channel, host, std::chrono::steady_clock::now()});
    channel.wait_in(Subscription([self = shared_from_this(), place] {
      if (--self->by_host_[place->host] == 0) self->by_host_.erase(place->host);
      self->all_.erase(place);
    }));
  }

 private:
  static constexpr std::size_t most = 256;
  static constexpr auto time_to_answer = std::chrono::milliseconds(250);

  struct Stranger {
    TlsChannel* channel;
    std::string host;
    std::chrono::steady_clock::time_point arrival;
  };

  /// The oldest is first.
  std::list<Stranger> all_;
  std::map<std::string, std::size_t> by_host_;
};

class TlsListener final : public Listener {
 public:
  TlsListener(std::unique_ptr<Listener> tcp, std::shared_ptr<KeyFile> keys)
      : tcp_(std::move(tcp)), keys_(std::move(keys)) {}

  [[nodiscard]] std::string address() const override { return tcp_->address(); }
  [[nodiscard]] int descriptor() const override { return tcp_->descriptor(); }

  Result<std::unique_ptr<Channel>> accept() override {
    if (!strangers_->make_room()) return transport_failed("too many TLS handshakes are under way");
    auto tcp = tcp_->accept();
    if (!tcp || !*tcp) return tcp;
    auto channel = std::make_unique<TlsChannel>(std::move(*tcp), TlsStream::Side::accepted, keys_);
    strangers_->add(*channel);
    return {std::move(channel)};
  }

 private:
  std::unique_ptr<Listener> tcp_;
  std::shared_ptr<KeyFile> keys_;
  std::shared_ptr<Strangers> strangers_ = std::make_shared<Strangers>();
};

class TlsFamily final : public Family {
 public:
  explicit TlsFamily(std::shared_ptr<KeyFile> keys) : keys_(std::move(keys)) {}

  [[nodiscard]] std::string_view name() const override { return "tls"; }
  [[nodiscard]] int rank() const override { return 15; }

  [[nodiscard]] Result<std::unique_ptr<Listener>> listen(
      const ListenOptions& options) const override {
    if (!options.is_beside_finder) return listen_tls({.host = options.host}, keys_);
    auto listener = listen_tls({.host = "::"}, keys_, {.takes_ipv4_too = true});
    // A kernel may have no IPv6.
    return listener ? std::move(listener) : listen_tls({.host = std::string(finders_host)}, keys_);
  }

  [[nodiscard]] Result<std::unique_ptr<Channel>> dial(std::string_view address) const override {
    const auto endpoint = IpEndpoint::split(address, {});
    if (!endpoint) return transport_failed(endpoint.error().note);
    return dial_tls(*endpoint, keys_);
  }

 private:
  std::shared_ptr<KeyFile> keys_;
};

}  // namespace

std::shared_ptr<const Family> make_tls_family(std::shared_ptr<KeyFile> keys) {
  return std::make_shared<TlsFamily>(std::move(keys));
}

Result<void> prepare_tls(const std::shared_ptr<KeyFile>& keys) {
  if (keys) return TlsStream::prepare();
  return transport_failed("tls needs a key: set XIPC_KEY_FILE to the file that xrl keygen made");
}

Result<std::unique_ptr<Listener>> listen_tls(const IpEndpoint& endpoint,
                                             std::shared_ptr<KeyFile> keys, TcpBinding binding) {
  if (const auto prepared = prepare_tls(keys); !prepared) return prepared.error();
  auto tcp = listen_tcp(endpoint, binding);
  if (!tcp) return tcp;
  return {std::make_unique<TlsListener>(std::move(*tcp), std::move(keys))};
}

Result<std::unique_ptr<Channel>> dial_tls(const IpEndpoint& endpoint,
                                          std::shared_ptr<KeyFile> keys) {
  if (const auto prepared = prepare_tls(keys); !prepared) return prepared.error();
  auto tcp = dial_tcp(endpoint);
  if (!tcp) return tcp;
  return {std::make_unique<TlsChannel>(std::move(*tcp), TlsStream::Side::dialled, std::move(keys))};
}

}  // namespace xipc
