#define _GNU_SOURCE
#include "adapter/launch/restart.h"

#include <limits.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

static const char own_program[] = "/proc/self/exe";

static bool variable_holds(const char* name, const char* part) {
  const char* const value = getenv(name);
  return value != NULL && strstr(value, part) != NULL;
}

const char* obstacle_to_restart(void) {
  if (variable_holds("LD_PRELOAD", "/vgpreload_core-") &&
      !variable_holds("VALGRIND_OPTS", "--trace-children=yes")) {
    return "it would leave valgrind. To have both, set VALGRIND_OPTS=--trace-children=yes";
  }
  if (getauxval(AT_BASE) == 0) return "it was started by naming the dynamic loader";
  return NULL;
}

static bool is_same_file(const char* path, const struct stat* file) {
  struct stat other;
  return stat(path, &other) == 0 && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

/// The path gives the process its name, so the one that it was started by is best. But after
/// fexecve() that leads nowhere, and for an interpreter it is the script's.
void restart(char** argv) {
  const char* const started_as = (const char*)getauxval(AT_EXECFN);
  char path[PATH_MAX] = "";
  struct stat program;
  if (readlink(own_program, path, sizeof path - 1) < 0) {
    execv(started_as, argv);
  } else if (stat(path, &program) != 0) {
    execv(own_program, argv);
  } else {
    execv(is_same_file(started_as, &program) ? started_as : path, argv);
  }
}
