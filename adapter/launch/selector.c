// Preloaded into every program under xipc_run, since the manager hands its environment to all its
// children. It needs only libc, and does nothing unless the program has loaded XORP's libraries.
//
// The adapter shares the layout of XORP's classes, so it must never be loaded into another build.
// It lies in a folder that is named after the build ids of the two libraries that it was made for.
// The selector finds that folder, and starts the program again with the adapter preloaded too. In
// that second run it takes the adapter out of LD_PRELOAD, so that children choose for themselves.
//
// Whatever goes wrong, the program runs as stock. A router must not fail for want of speed.

#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "adapter/launch/build_id.h"
#include "adapter/launch/check_variable.h"
#include "adapter/launch/restart.h"
#include "adapter/launch/stock_families.h"

/// One function from each library: XrlRouter::finalize() and EventLoop::run().
static const char ipc_symbol[] = "_ZN9XrlRouter8finalizeEv";
static const char core_symbol[] = "_ZN9EventLoop3runEv";

struct Reason {
  char text[2 * PATH_MAX];
};

static const char* own_path(void) {
  Dl_info self;
  dladdr(ipc_symbol, &self);
  return self.dli_fname;
}

static void find_adapter(const void* in_ipc, const void* in_core, char path[PATH_MAX]) {
  const char* const selector = own_path();
  const int folder_length = (int)(strrchr(selector, '/') - selector);
  snprintf(path, PATH_MAX, "%.*s/xorp-%s-%s/libxipc_adapter.so", folder_length, selector,
           build_id_at(in_ipc).hex, build_id_at(in_core).hex);
}

/// A preloaded library that is cut short, or lacks one of its own, would end the program. So a
/// child tries it first, and answers with "!" or with the loader's complaint.
static bool can_load(const char* adapter, struct Reason* reason) {
  char answer[PATH_MAX] = "";
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) == 0) {
    const pid_t child = fork();
    if (child == 0) {
      dprintf(ends[1], "%s", dlopen(adapter, RTLD_NOW) != NULL ? "!" : dlerror());
      _exit(EXIT_SUCCESS);
    }
    close(ends[1]);
    if (TEMP_FAILURE_RETRY(read(ends[0], answer, sizeof answer - 1)) < 0) answer[0] = '\0';
    close(ends[0]);
    if (child > 0) TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
  }
  snprintf(reason->text, sizeof reason->text, "the adapter does not load: %s",
           answer[0] != '\0' ? answer : adapter);
  return strcmp(answer, "!") == 0;
}

static bool fits(const char* adapter, struct Reason* reason) {
  if (access(adapter, R_OK) == 0) return can_load(adapter, reason);
  snprintf(reason->text, sizeof reason->text,
           "there is no adapter for its build of XORP. Build libxipc again with xorp=DIR, naming "
           "this XORP's build folder. (%s: %s)",
           adapter, strerror(errno));
  return false;
}

/// Replaces `length` characters of LD_PRELOAD, at `place`, by the two texts.
static bool edit_preloads(const char* place, size_t length, const char* first, const char* second) {
  const char* const preloads = getenv("LD_PRELOAD");
  char* edited = NULL;
  if (preloads == NULL || asprintf(&edited, "%.*s%s%s%s", (int)(place - preloads), preloads, first,
                                   second, place + length) < 0) {
    return false;
  }
  const bool is_set = setenv("LD_PRELOAD", edited, 1) == 0;
  free(edited);
  return is_set;
}

static const char* find_preload(const char* path) {
  const char* const preloads = getenv("LD_PRELOAD");
  return preloads != NULL ? strstr(preloads, path) : NULL;
}

static bool take_out_of_preloads(const char* adapter) {
  const char* const place = find_preload(adapter);
  if (place == NULL) return false;
  const size_t length = strlen(adapter);
  edit_preloads(place, length + (place[length] != '\0'), "", "");
  return true;
}

/// The adapter goes just before the selector, since a sanitizer's library has to stay first.
static void restart_with(const char* adapter, char** argv, struct Reason* reason) {
  const char* const place = find_preload(own_path());
  errno = EINVAL;
  if (place != NULL && edit_preloads(place, 0, adapter, ":")) restart(argv);
  snprintf(reason->text, sizeof reason->text, "it cannot be started again: %s", strerror(errno));
  take_out_of_preloads(adapter);
}

static void run_as_stock(const char* reason) {
  dprintf(STDERR_FILENO, "xipc_run: %s runs as stock, since %s\n", program_invocation_short_name,
          reason);
  make_families_suit_stock();
}

/// Why the program cannot have that adapter, or null.
static const char* obstacle_to(const char* adapter, struct Reason* reason) {
  const char* const obstacle = obstacle_to_restart();
  return obstacle != NULL || fits(adapter, reason) ? obstacle : reason->text;
}

__attribute__((noreturn)) static void tell_verdict(const char* adapter) {
  const char* const name = program_invocation_short_name;
  struct Reason reason;
  const char* const obstacle =
      adapter != NULL ? obstacle_to(adapter, &reason) : "it does not load XORP's libraries";
  if (obstacle == NULL) {
    dprintf(STDOUT_FILENO, "%s would run on libxipc, with %s\n", name, adapter);
    _exit(EXIT_SUCCESS);
  }
  dprintf(STDOUT_FILENO, "%s would not run on libxipc, since %s\n", name, obstacle);
  _exit(EXIT_FAILURE);
}

__attribute__((constructor)) static void select_adapter(int argc, char** argv) {
  (void)argc;
  const bool is_checking = getenv(XIPC_CHECK_VARIABLE) != NULL;
  const void* const in_ipc = dlsym(RTLD_NEXT, ipc_symbol);
  const void* const in_core = dlsym(RTLD_NEXT, core_symbol);
  if (in_ipc == NULL || in_core == NULL) {
    if (is_checking) tell_verdict(NULL);
    dlerror();
    return;
  }

  char adapter[PATH_MAX];
  find_adapter(in_ipc, in_core, adapter);
  if (is_checking) tell_verdict(adapter);
  if (take_out_of_preloads(adapter)) {
    if (dlsym(RTLD_DEFAULT, ipc_symbol) == in_ipc) run_as_stock("the adapter did not load");
    return;
  }
  struct Reason reason;
  const char* const obstacle = obstacle_to(adapter, &reason);
  if (obstacle == NULL) restart_with(adapter, argv, &reason);
  run_as_stock(obstacle != NULL ? obstacle : reason.text);
}
