// The bare loop over a pair of kernel pipes.
#include <fcntl.h>
#include <sys/stat.h>

#include "bench/peers/bare_loop.hh"

namespace bench {
namespace {

/// Waits for the other end to open the FIFO too.
int open_fifo(const std::string& path, int mode) {
  const int fifo = checked(::open(path.c_str(), mode), path.c_str());
  checked(::fcntl(fifo, F_SETFL, O_NONBLOCK), "fcntl");
  return fifo;
}

void serve(const std::string& path) {
  for (const auto& name : {path + ".requests", path + ".replies"}) {
    checked(::mkfifo(name.c_str(), 0600), name.c_str());
  }
  announce_ready();
  const int requests = open_fifo(path + ".requests", O_RDONLY);
  bare_serve(DescriptorLink{requests, open_fifo(path + ".replies", O_WRONLY)});
}

DescriptorLink dial(const std::string& path) {
  const int requests = open_fifo(path + ".requests", O_WRONLY);
  return {open_fifo(path + ".replies", O_RDONLY), requests};
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  using Caller = bench::BareCaller<bench::DescriptorLink, bench::dial>;
  return bench::peer_main<Caller>(argc, argv, bench::serve);
}
