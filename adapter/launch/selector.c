// Preloaded into every program under xipc_run, since the manager hands its environment to all its
// children. It needs only libc, and does nothing unless the program has loaded XORP's libraries.
//
// The adapter shares the layout of XORP's classes, so it must never be loaded into another build.
// It lies in a folder that is named after the build ids of the two libraries that it was made for.
// The selector finds that folder, and starts the program again with the adapter preloaded too. In
// that second run it takes the adapter out of LD_PRELOAD, so that children choose for themselves.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "adapter/launch/build_id.h"

/// One function from each library: XrlRouter::finalize() and EventLoop::run().
static const char ipc_symbol[] = "_ZN9XrlRouter8finalizeEv";
static const char core_symbol[] = "_ZN9EventLoop3runEv";

__attribute__((noreturn, format(printf, 1, 2))) static void refuse(const char* format, ...) {
  va_list values;
  va_start(values, format);
  dprintf(STDERR_FILENO, "xipc_run: ");
  vdprintf(STDERR_FILENO, format, values);
  dprintf(STDERR_FILENO, "\n");
  va_end(values);
  _exit(126);
}

static void find_adapter(const void* in_ipc, const void* in_core, char path[PATH_MAX]) {
  Dl_info self;
  dladdr(ipc_symbol, &self);
  const int folder_length = (int)(strrchr(self.dli_fname, '/') - self.dli_fname);
  snprintf(path, PATH_MAX, "%.*s/xorp-%s-%s/libxipc_adapter.so", folder_length, self.dli_fname,
           build_id_at(in_ipc).hex, build_id_at(in_core).hex);
}

__attribute__((constructor)) static void select_adapter(int argc, char** argv) {
  (void)argc;
  const void* const in_ipc = dlsym(RTLD_NEXT, ipc_symbol);
  const void* const in_core = dlsym(RTLD_NEXT, core_symbol);
  const char* const preload = getenv("LD_PRELOAD");
  if (in_ipc == NULL || in_core == NULL || preload == NULL) {
    dlerror();
    return;
  }

  char adapter[PATH_MAX];
  find_adapter(in_ipc, in_core, adapter);
  if (access(adapter, R_OK) != 0) {
    refuse(
        "%s is from another XORP build than the adapter was made for. Build libxipc again with "
        "xorp=DIR, naming this XORP's build folder. (%s: %s)",
        program_invocation_short_name, adapter, strerror(errno));
  }

  const size_t length = strlen(adapter);
  if (strncmp(preload, adapter, length) == 0 && preload[length] == ':') {
    if (dlsym(RTLD_DEFAULT, ipc_symbol) == in_ipc) refuse("%s did not load", adapter);
    setenv("LD_PRELOAD", preload + length + 1, 1);
    return;
  }
  char* with_adapter = NULL;
  if (asprintf(&with_adapter, "%s:%s", adapter, preload) >= 0 &&
      setenv("LD_PRELOAD", with_adapter, 1) == 0) {
    execv((const char*)getauxval(AT_EXECFN), argv);
  }
  refuse("cannot start %s again: %s", program_invocation_short_name, strerror(errno));
}
