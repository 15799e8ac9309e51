#include "libxipc/monitor/last_records.hh"

#include <sys/mman.h>

#include "libxipc/transports/parcel.hh"

namespace xipc {

void hand_over_last_records(int socket, Bytes rest) {
  const Descriptor file(::memfd_create("xipc.records", MFD_CLOEXEC));
  const Bytes others = rest.subspan(1);
  if (!file || ::pwrite(file.get(), others.data(), others.size(), 0) < 0) return;

  // The kernel doubles the size that it is given, which makes room for the byte.
  int room = 0;
  socklen_t size = sizeof(room);
  ::getsockopt(socket, SOL_SOCKET, SO_SNDBUF, &room, &size);
  ::setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &room, size);

  std::uint8_t first = rest.front();
  Parcel parcel(&first, 1);
  parcel.attach({&file, 1});
  ::sendmsg(socket, parcel.header(), MSG_NOSIGNAL);
}

}  // namespace xipc
