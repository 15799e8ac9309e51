#pragma once

// What a process has from xorp_rtrmgr, if that is what started it.

#include <memory>

#include "libxipc/finder_client/finder_address.hh"
#include "libxipc/io/descriptor.hh"
#include "libxipc/io/descriptor_watch.hh"

namespace xipc {

/// Whether the manager started this process. Its marks are taken away, so that our children are not
/// taken for modules.
///
/// Under xipc_run it sets a variable. As stock, it leaks its finder's sockets to each module. One
/// that kept those would hold the port against the next manager, and would hide the finder's
/// hang-ups from other modules.
bool take_manager_marks(const FinderAddress& finder);

/// Tells when nobody reads standard output any more, if that is a pipe.
///
/// Only the manager reads a module's pipe, so this marks its end. Our parent's death does not,
/// since `xorp_rtrmgr -d` forks after it has started its modules. Nor can the finder link be relied
/// on, since modules that started later hold its far end open.
class OutputReaderWatch {
 public:
  OutputReaderWatch(EventLoop loop, UniqueFunction<void()> on_gone);

 private:
  Descriptor poller_;
  std::unique_ptr<DescriptorWatch> watch_;
};

}  // namespace xipc
