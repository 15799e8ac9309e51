/* A plugin that was linked without a library that it needs. */

#include "libxipc/transports/plugin_api.h"

bool function_of_a_missing_library(const char* address);

static bool can_reach(const char* address) { return function_of_a_missing_library(address); }

const struct xipc_plugin xipc_plugin_table = {
    .version = XIPC_PLUGIN_VERSION,
    .size = sizeof(struct xipc_plugin),
    .can_reach = can_reach,
};
