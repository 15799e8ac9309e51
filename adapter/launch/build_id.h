#pragma once

/// The first bytes of what the linker's --build-id wrote, which tells one build from any other.
struct BuildId {
  char hex[17];
};

/// For the loaded file that holds `address`. It is empty if that has none.
__attribute__((visibility("hidden"))) struct BuildId build_id_at(const void* address);
