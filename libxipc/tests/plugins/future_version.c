/* A plugin for an interface that does not exist yet. */

#include "libxipc/transports/plugin_api.h"

const struct xipc_plugin xipc_plugin_table = {
    .version = XIPC_PLUGIN_VERSION + 1,
    .size = sizeof(struct xipc_plugin),
};
