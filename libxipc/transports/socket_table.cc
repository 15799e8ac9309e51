#include "libxipc/transports/socket_table.hh"

#include <arpa/inet.h>
#include <linux/inet_diag.h>
#include <linux/rtnetlink.h>
#include <linux/sock_diag.h>
#include <netinet/tcp.h>

#include <algorithm>
#include <bit>
#include <fstream>
#include <sstream>
#include <vector>

#include "libxipc/base/number.hh"
#include "libxipc/base/split.hh"

namespace xipc {
namespace {

std::optional<uid_t> owner_of(uid_t uid, std::uint64_t inode) {
  // A socket with no inode is reported as root's.
  return inode != 0 ? std::optional(uid) : std::nullopt;
}

/// Reads `0100007F:4E1F`, where each eight digits are a word as it lies in memory.
TcpEnd parse_proc_end(int family, std::string_view text) {
  constexpr std::size_t digits = 8;
  const std::string_view address = take_until(text, ':');
  TcpEnd::Words words{};
  for (std::size_t i = 0; i < std::min(words.size(), address.size() / digits); ++i) {
    words.at(i) = parse_integer<std::uint32_t>(address.substr(i * digits, digits), 16).value_or(0);
  }
  return TcpEnd::of(family, words, parse_integer<std::uint16_t>(text, 16).value_or(0));
}

Result<std::vector<TcpSocket>> read_proc_table(int family, std::uint16_t local_port) {
  const std::string path =
      std::string("/proc/thread-self/net/tcp") + (family == AF_INET ? "" : "6");
  std::ifstream table(path);
  // A kernel without IPv6 has no table for it.
  if (!table && (family == AF_INET || errno != ENOENT)) {
    return system_failure("cannot read " + path, errno);
  }
  std::vector<TcpSocket> sockets;
  for (std::string line; std::getline(table, line);) {
    std::istringstream fields(line);
    std::string local;
    std::string remote;
    std::string skipped;
    int state = 0;
    uid_t uid = 0;
    std::uint64_t inode = 0;
    fields >> skipped >> local >> remote >> std::hex >> state >> std::dec;
    fields >> skipped >> skipped >> skipped >> uid >> skipped >> inode;
    if (const TcpEnd end = parse_proc_end(family, local); fields && end.port == local_port) {
      sockets.push_back({end, parse_proc_end(family, remote), state, owner_of(uid, inode)});
    }
  }
  return sockets;
}

bool takes_connections_to(const TcpSocket& socket, const TcpEnd& end) {
  const bool is_wildcard = socket.local.words() == TcpEnd::Words{};
  return socket.state == TCP_LISTEN &&
         (socket.local == end ||
          (is_wildcard && (socket.local.family() == AF_INET6 || end.family() == AF_INET)));
}

}  // namespace

TcpEnd TcpEnd::of(int family, const Words& words, std::uint16_t port) {
  return {family == AF_INET ? Words{0, 0, htonl(0xffff), words[0]} : words, port};
}

TcpEnd TcpEnd::of(const SocketAddress& address) {
  if (address.storage.ss_family == AF_INET) {
    const auto* v4 = reinterpret_cast<const sockaddr_in*>(address.get());
    return of(AF_INET, {v4->sin_addr.s_addr}, ntohs(v4->sin_port));
  }
  const auto* v6 = reinterpret_cast<const sockaddr_in6*>(address.get());
  return of(AF_INET6, std::bit_cast<Words>(v6->sin6_addr), ntohs(v6->sin6_port));
}

int TcpEnd::family() const { return *this == of(AF_INET, {address[3]}, port) ? AF_INET : AF_INET6; }

TcpEnd::Words TcpEnd::words() const { return family() == AF_INET ? Words{address[3]} : address; }

bool TcpEnd::is_loopback() const {
  return family() == AF_INET ? ntohl(address[3]) >> 24 == IN_LOOPBACKNET
                             : address == Words{0, 0, 0, htonl(1)};
}

SocketTable::SocketTable() : sockets_(NETLINK_SOCK_DIAG), routes_(NETLINK_ROUTE) {}

void SocketTable::prepare() {
  std::ignore = sockets_.open();
  std::ignore = routes_.open();
}

SocketTable::Found SocketTable::find(const TcpEnd& local, const TcpEnd& remote, unsigned device) {
  inet_diag_req_v2 question{};
  question.sdiag_family = static_cast<std::uint8_t>(local.family());
  question.sdiag_protocol = IPPROTO_TCP;
  question.id.idiag_sport = htons(local.port);
  question.id.idiag_dport = htons(remote.port);
  std::ranges::copy(local.words(), std::begin(question.id.idiag_src));
  std::ranges::copy(remote.words(), std::begin(question.id.idiag_dst));
  question.id.idiag_if = device;
  std::ranges::fill(question.id.idiag_cookie, INET_DIAG_NOCOOKIE);

  inet_diag_msg answer{};
  const auto declined = sockets_.ask(SOCK_DIAG_BY_FAMILY, question, answer);
  if (!declined) return declined.error();
  if (*declined != 0) return {std::nullopt};

  const auto end = [&answer](const auto& words, std::uint16_t port) {
    return TcpEnd::of(answer.idiag_family, std::to_array(words), ntohs(port));
  };
  const TcpSocket found{end(answer.id.idiag_src, answer.id.idiag_sport),
                        end(answer.id.idiag_dst, answer.id.idiag_dport), answer.idiag_state,
                        owner_of(answer.idiag_uid, answer.idiag_inode)};
  // With no such connection, the kernel answers with any listener that has the port.
  const bool is_match = remote.port == 0 ? takes_connections_to(found, local)
                                         : found.local == local && found.remote == remote;
  return {is_match ? std::optional(found) : std::nullopt};
}

SocketTable::Found SocketTable::find_in_proc(const TcpEnd& local, const TcpEnd& remote) {
  for (const int family : {AF_INET, AF_INET6}) {
    auto sockets = read_proc_table(family, local.port);
    if (!sockets) return sockets.error();
    std::erase_if(*sockets, [&](const TcpSocket& socket) {
      return remote.port == 0 ? !takes_connections_to(socket, local)
                              : socket.local != local || socket.remote != remote;
    });
    if (sockets->empty()) continue;
    // Those that are bound to different devices look alike here.
    TcpSocket found = sockets->front();
    const auto differs = [&found](const TcpSocket& other) { return other.owner != found.owner; };
    if (std::ranges::any_of(*sockets, differs)) found.owner.reset();
    return {found};
  }
  return {std::nullopt};
}

Result<bool> SocketTable::is_own_address(const TcpEnd& end, unsigned device) {
  struct {
    rtmsg route{};
    rtattr device_header{RTA_LENGTH(sizeof(std::uint32_t)), RTA_OIF};
    std::uint32_t device = 0;
    // Of this, IPv4 reads only the first word.
    rtattr address_header{RTA_LENGTH(sizeof(TcpEnd::Words)), RTA_DST};
    TcpEnd::Words address{};
  } question;
  question.route.rtm_family = static_cast<std::uint8_t>(end.family());
  question.device = device;
  question.address = end.words();

  rtmsg route{};
  const auto declined = routes_.ask(RTM_GETROUTE, question, route);
  if (!declined) return declined.error();
  if (*declined == 0) return route.rtm_type == RTN_LOCAL || route.rtm_type == RTN_ANYCAST;
  // These stand for no route, and for the routes `unreachable`, `prohibit` and `blackhole`.
  constexpr std::array no_way{ENETUNREACH, EHOSTUNREACH, EACCES, EINVAL};
  if (std::ranges::count(no_way, *declined) != 0) return false;
  return system_failure("cannot look up a route", *declined);
}

}  // namespace xipc
