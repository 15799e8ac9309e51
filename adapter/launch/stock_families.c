#define _GNU_SOURCE
#include "adapter/launch/stock_families.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_word(const char* text, size_t length, const char* word) {
  return length == strlen(word) && strncasecmp(text, word, length) == 0;
}

static bool names_tcp(const char* families) {
  for (const char* at = families; *at != '\0'; at += strspn(at, ", \t")) {
    const size_t length = strcspn(at, ", \t");
    if (is_word(at, length, "t") || is_word(at, length, "tcp") || is_word(at, length, "stcp")) {
      return true;
    }
    at += length;
  }
  return false;
}

void make_families_suit_stock(void) {
  const char* const families = getenv("XORP_PF");
  if (families == NULL) return;
  if (families[0] == '\0') {
    unsetenv("XORP_PF");
    return;
  }
  if (strchr("xt", families[0]) != NULL && strcspn(families, ",") == 1) return;
  char* suited = NULL;
  if (asprintf(&suited, "%c,%s", names_tcp(families) ? 't' : 'x', families) < 0) return;
  setenv("XORP_PF", suited, 1);
  free(suited);
}
