#pragma once

#include <sys/socket.h>

#include <array>
#include <cstring>
#include <span>
#include <vector>

#include "libxipc/io/descriptor.hh"

namespace xipc {

/// Bytes with descriptors attached, as sendmsg and recvmsg want them. It borrows the bytes.
class Parcel {
 public:
  Parcel(void* bytes, std::size_t size) : data_{.iov_base = bytes, .iov_len = size} {
    header_.msg_iov = &data_;
    header_.msg_iovlen = 1;
    header_.msg_control = control_.data();
    header_.msg_controllen = control_.size();
  }
  Parcel(const Parcel&) = delete;
  Parcel& operator=(const Parcel&) = delete;

  msghdr* header() { return &header_; }

  void attach(std::span<const Descriptor> descriptors) {
    std::array<int, most_descriptors> numbers{};
    for (std::size_t i = 0; i < descriptors.size(); ++i) numbers.at(i) = descriptors[i].get();
    const std::size_t size = descriptors.size() * sizeof(int);
    cmsghdr* rights = CMSG_FIRSTHDR(&header_);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    rights->cmsg_len = CMSG_LEN(size);
    std::memcpy(CMSG_DATA(rights), numbers.data(), size);
    header_.msg_controllen = CMSG_SPACE(size);
  }

  /// Takes ownership of all that arrived. The kernel has closed any that did not fit.
  std::vector<Descriptor> detach() {
    std::vector<Descriptor> descriptors;
    const cmsghdr* rights = CMSG_FIRSTHDR(&header_);
    if (rights == nullptr || rights->cmsg_type != SCM_RIGHTS) return descriptors;
    for (std::size_t at = 0; CMSG_LEN(at) < rights->cmsg_len; at += sizeof(int)) {
      int number = -1;
      std::memcpy(&number, CMSG_DATA(rights) + at, sizeof(number));
      descriptors.emplace_back(number);
    }
    return descriptors;
  }

 private:
  static constexpr std::size_t most_descriptors = 4;

  iovec data_;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(most_descriptors * sizeof(int))> control_{};
  msghdr header_{};
};

}  // namespace xipc
