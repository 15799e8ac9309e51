// The bare loop over a UNIX stream socket.
#include <sys/socket.h>
#include <sys/un.h>

#include "bench/peers/bare_loop.hh"

namespace bench {
namespace {

/// A new socket, which `attach` has bound or connected to `path`.
int open_socket(const std::string& path, int flags,
                int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  require(path.size() < sizeof address.sun_path, "the socket's path is too long");
  path.copy(address.sun_path, path.size());
  const int socket = checked(::socket(AF_UNIX, SOCK_STREAM | flags, 0), "socket");
  checked(attach(socket, reinterpret_cast<sockaddr*>(&address), sizeof address), path.c_str());
  return socket;
}

void serve(const std::string& path) {
  const int listener = open_socket(path, 0, ::bind);
  checked(::listen(listener, 1), "listen");
  announce_ready();
  const int socket = checked(::accept4(listener, nullptr, nullptr, SOCK_NONBLOCK), "accept");
  bare_serve(DescriptorLink{socket, socket});
}

DescriptorLink dial(const std::string& path) {
  const int socket = open_socket(path, SOCK_NONBLOCK, ::connect);
  return {socket, socket};
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using Caller = bench::BareCaller<bench::DescriptorLink, bench::dial>;
  return bench::peer_main<Caller>(argc, argv, bench::serve);
}
