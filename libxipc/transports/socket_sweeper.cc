#include "libxipc/transports/socket_sweeper.hh"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>

#include "libxipc/base/number.hh"
#include "libxipc/base/split.hh"
#include "libxipc/transports/socket_file.hh"

namespace xipc {
namespace {

static_assert(sizeof(dirent::d_off) == 8, "dirent must be laid out as getdents64 writes it");

/// What one step lists. readdir() would fetch many hundreds of names at a time.
struct alignas(dirent) Entries : std::array<char, 4096> {
  ssize_t read_from(const Descriptor& listing) {
    return listing ? ::syscall(SYS_getdents64, listing.get(), data(), size()) : 0;
  }
};

/// Whether `rest` is the "<pid>.<random>" that ends a name, and so not part of a longer class.
bool is_name_ending(std::string_view rest) {
  return parse_integer<unsigned>(take_until(rest, '.')) && rest.size() == socket_name_digits &&
         parse_integer<std::uint32_t>(rest, 16);
}

}  // namespace

std::string socket_path_prefix(const ListenOptions& options) {
  std::string_view folder = options.runtime_dir;
  while (folder.ends_with('/')) folder.remove_suffix(1);
  return fmt::format("{}/xrl.{}.", folder, options.class_name);
}

bool is_own_socket_name(std::string_view name) {
  const std::size_t before_pid = name.substr(0, name.rfind('.')).rfind('.');
  return before_pid != std::string_view::npos && is_name_ending(name.substr(before_pid + 1));
}

// A datagram socket cannot connect to a stream socket. The kernel says "wrong type" if one is bound
// there, even if it is stopped or not listening yet, and "refused" if none is. The owner notices
// nothing.
bool is_dead_socket(const std::string& path) {
  const auto address = unix_address_of(path);
  const Descriptor probe(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  const auto refused = [&] {
    return ::connect(probe.get(), address->get(), address->size) != 0 && errno == ECONNREFUSED;
  };
  struct stat file{};
  return address && probe && refused() && ::lstat(path.c_str(), &file) == 0 &&
         S_ISSOCK(file.st_mode);
}

SocketSweeper::SocketSweeper(const ListenOptions& options)
    : prefix_(socket_path_prefix(options)),
      folder_(prefix_.substr(0, prefix_.rfind('/') + 1)),
      listing_(::open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)) {}

bool SocketSweeper::is_crowded(const ListenOptions& options) {
  const SocketSweeper sweeper(options);
  Entries entries{};
  // Each listing of a large folder is slow, and a full one says enough.
  constexpr auto full = static_cast<ssize_t>(sizeof(Entries) - sizeof(dirent));
  return entries.read_from(sweeper.listing_) > full || entries.read_from(sweeper.listing_) > 0;
}

// An abstract socket leaves no file, and goes with its process.
bool SocketSweeper::claim_folder() {
  sockaddr_un name{.sun_family = AF_UNIX, .sun_path = {}};
  fmt::format_to_n(&name.sun_path[1], sizeof(name.sun_path) - 1, "xipc.sweep.{}.{:x}", ::geteuid(),
                   std::hash<std::string>{}(folder_));
  claim_ = Descriptor(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  return ::bind(claim_.get(), reinterpret_cast<const sockaddr*>(&name), sizeof(name)) == 0 ||
         errno != EADDRINUSE;
}

bool SocketSweeper::is_to_sweep(std::string_view name) const {
  if (claim_) return name.starts_with("xrl.") && is_own_socket_name(name);
  const std::string_view start = std::string_view(prefix_).substr(folder_.size());
  return name.starts_with(start) && is_name_ending(name.substr(start.size()));
}

bool SocketSweeper::step() {
  Entries entries{};
  const ssize_t size = entries.read_from(listing_);
  for (ssize_t offset = 0; offset < size;) {
    decltype(dirent::d_reclen) length = 0;
    std::memcpy(&length, &entries[offset + offsetof(dirent, d_reclen)], sizeof(length));
    const std::string_view name = &entries[offset + offsetof(dirent, d_name)];
    offset += length;
    if (!is_to_sweep(name)) continue;
    // bind() makes the file a moment before the socket owns it, but holds the folder's lock until
    // it does. Listing takes that lock too, so a name that was listed is past that moment.
    const std::string path = folder_ + std::string(name);
    if (is_dead_socket(path)) ::unlink(path.c_str());
  }
  return size > 0;
}

}  // namespace xipc
