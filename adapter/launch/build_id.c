#define _GNU_SOURCE
#include "adapter/launch/build_id.h"

#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

struct Search {
  ElfW(Addr) address;
  struct BuildId id;
};

static bool holds(const struct dl_phdr_info* file, ElfW(Addr) address) {
  for (int i = 0; i < file->dlpi_phnum; ++i) {
    const ElfW(Phdr)* segment = &file->dlpi_phdr[i];
    const ElfW(Addr) offset = address - file->dlpi_addr - segment->p_vaddr;
    if (segment->p_type == PT_LOAD && offset < segment->p_memsz) return true;
  }
  return false;
}

static size_t padded(size_t size, size_t alignment) {
  return (size + alignment - 1) / alignment * alignment;
}

static void read_notes(const unsigned char* at, const ElfW(Phdr) * segment, struct BuildId* id) {
  const size_t alignment = segment->p_align == 8 ? 8 : 4;
  for (const unsigned char* const end = at + segment->p_memsz; at + sizeof(ElfW(Nhdr)) <= end;) {
    const ElfW(Nhdr)* note = (const ElfW(Nhdr)*)at;
    const unsigned char* value = at + padded(sizeof *note + note->n_namesz, alignment);
    if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == 4 && !memcmp(note + 1, "GNU", 4)) {
      for (size_t i = 0; i < note->n_descsz && i < sizeof id->hex / 2; ++i) {
        snprintf(id->hex + (2 * i), 3, "%02x", value[i]);
      }
    }
    at = value + padded(note->n_descsz, alignment);
  }
}

static int visit(struct dl_phdr_info* file, size_t size, void* data) {
  (void)size;
  struct Search* search = data;
  if (!holds(file, search->address)) return 0;
  for (int i = 0; i < file->dlpi_phnum; ++i) {
    const ElfW(Phdr)* segment = &file->dlpi_phdr[i];
    if (segment->p_type != PT_NOTE) continue;
    read_notes((const unsigned char*)(file->dlpi_addr + segment->p_vaddr), segment, &search->id);
  }
  return 1;
}

struct BuildId build_id_at(const void* address) {
  struct Search search = {.address = (ElfW(Addr))address};
  dl_iterate_phdr(visit, &search);
  return search.id;
}
