// Preloaded into a program, this makes the kernel seem to lack the module tcp_diag. It asks about a
// protocol for which there is no module.

#define _GNU_SOURCE

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
__attribute__((visibility("default"))) ssize_t writev(int descriptor, const struct iovec* parts,
                                                      int count) {
  const int for_experiments = 253;
  if (count == 2 && parts[0].iov_len == sizeof(struct nlmsghdr) &&
      ((const struct nlmsghdr*)parts[0].iov_base)->nlmsg_type == SOCK_DIAG_BY_FAMILY) {
    ((struct inet_diag_req_v2*)parts[1].iov_base)->sdiag_protocol = for_experiments;
  }
  return syscall(SYS_writev, descriptor, parts, count);
}
