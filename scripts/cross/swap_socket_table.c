/* Preloaded into big-endian programs under qemu-user. That has no NETLINK_SOCK_DIAG, so they read
 * the kernel's table of TCP sockets, whose addresses are words in the host's byte order. This gives
 * them the table that a big-endian kernel would. */

#define _GNU_SOURCE

#include <byteswap.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { word_digits = 8, longest_line = 512 };

/* A field such as `0100007F:4E1F` starts with one word, or with four. */
static void swap_address(char* field) {
  const size_t digits = strspn(field, "0123456789ABCDEF");
  for (char* word = field; word + word_digits <= field + digits; word += word_digits) {
    char text[word_digits + 1] = {0};
    memcpy(text, word, word_digits);
    (void)snprintf(text, sizeof(text), "%08X", bswap_32(strtoul(text, NULL, 16)));
    memcpy(word, text, word_digits);
  }
}

/* libstdc++ opens its files with this. */
FILE* fopen64(const char* path, const char* mode) {
  FILE* (*const open_file)(const char*, const char*) = dlsym(RTLD_NEXT, "fopen64");
  FILE* const file = open_file(path, mode);
  if (file == NULL || strstr(path, "/proc/thread-self/net/tcp") != path) return file;

  FILE* const copy = tmpfile();
  for (char line[longest_line]; copy != NULL && fgets(line, sizeof(line), file) != NULL;) {
    int local = 0;
    int remote = 0;
    (void)sscanf(line, "%*s %n%*s %n", &local, &remote);
    swap_address(line + local);
    swap_address(line + remote);
    (void)fputs(line, copy);
  }
  (void)fclose(file);
  if (copy != NULL) (void)fseek(copy, 0, SEEK_SET);
  return copy;
}
