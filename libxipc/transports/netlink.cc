#include "libxipc/transports/netlink.hh"

#include <linux/netlink.h>
#include <sys/socket.h>
#include <sys/uio.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "libxipc/io/standard_descriptors.hh"

namespace xipc {
namespace {

Error no_netlink(int error) { return system_failure("cannot use AF_NETLINK", error); }

}  // namespace

Result<void> Netlink::open() {
  if (socket_) return {};
  reserve_standard_descriptors();
  socket_ = Descriptor(::socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, protocol_));
  if (!socket_) return no_netlink(errno);
  return {};
}

Result<int> Netlink::exchange(std::uint16_t type, std::span<std::byte> question,
                              std::span<std::byte> answer) {
  if (const auto opened = open(); !opened) return opened.error();
  nlmsghdr header{};
  header.nlmsg_len = static_cast<std::uint32_t>(sizeof(header) + question.size());
  header.nlmsg_type = type;
  header.nlmsg_flags = NLM_F_REQUEST;
  std::array<iovec, 2> parts{{{&header, sizeof(header)}, {question.data(), question.size()}}};
  if (::writev(socket_.get(), parts.data(), parts.size()) < 0) return no_netlink(errno);

  // The attributes that follow the answer do not fit, and are dropped.
  parts[1] = {answer.data(), answer.size()};
  const ssize_t size = ::readv(socket_.get(), parts.data(), parts.size());
  if (size < 0) return no_netlink(errno);
  if (header.nlmsg_type == NLMSG_ERROR) {
    int negated = 0;
    std::memcpy(&negated, answer.data(), sizeof(negated));
    return negated < 0 ? -negated : EPROTO;
  }
  if (static_cast<std::size_t>(size) < sizeof(header) + answer.size()) return no_netlink(EPROTO);
  return 0;
}

}  // namespace xipc
