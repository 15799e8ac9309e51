/* The interface between libxipc and a transport plugin. It is plain C, and a plugin links to
 * nothing of libxipc's. docs/transports.md is the guide, and examples/seqpacket a whole plugin.
 *
 * No function may block, throw or raise a signal. Each listener and channel is used by one thread
 * at a time, but listen, dial and can_reach may run on several at once. Strings and structures that
 * are passed in live only for that call. Every descriptor must be close-on-exec. */

#ifndef XIPC_PLUGIN_API_H
#define XIPC_PLUGIN_API_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Changes whenever an existing plugin would stop working. */
#define XIPC_PLUGIN_VERSION 1

/* The plugin defines these two as it likes. */
struct xipc_listener;
struct xipc_channel;

struct xipc_listen_options {
  /* The class of the router, for endpoint names that tell whose they are. */
  const char* class_name;
  /* An absolute path, for families that keep files. */
  const char* runtime_dir;
  /* The numeric IP address to bind, for families that use the network. */
  const char* host;

  /* Makes a listening, non-blocking UNIX socket of type SOCK_STREAM or SOCK_SEQPACKET, named,
   * protected and swept like libxipc's own. Its address is its path with `:` for each `/`. Both
   * stay libxipc's, and last until close_listener returns. On -1, listen should fail, and libxipc
   * reports the cause. If the file is deleted, libxipc puts a new socket under the same number. */
  int (*open_socket_file)(void* context, int type, const char** address);
  void* context;
};

/* No bytes and no end means "not now". */
struct xipc_transfer {
  size_t bytes;
  /* Nothing more will ever move in this direction. Comes with no bytes. */
  bool ended;
  /* With `ended`: an errno value, or 0 for an orderly end. EPROTO blames the peer. */
  int error;
};

struct xipc_wait {
  int descriptor;
  bool for_writing;
};

struct xipc_sleep_plan {
  /* At most three descriptors over a channel's life, each open until the channel is closed. */
  struct xipc_wait waits[3];
  size_t count;
  /* It can move already, so do not sleep. */
  bool ready;
  /* Nothing will signal progress, so look again in a few milliseconds. */
  bool retry_soon;
};

/* Any thread may call wake(context), until the listener or channel is closed. */
struct xipc_waker {
  void (*wake)(void* context);
  void* context;
};

struct xipc_credentials {
  uint32_t uid;
  uint32_t gid;
  int32_t pid;
};

/* Unless it says otherwise, a function that returns int gives 0 or an errno value. */
struct xipc_plugin {
  /* XIPC_PLUGIN_VERSION and sizeof(struct xipc_plugin). These two stay first in every version. */
  uint32_t version;
  uint32_t size;

  /* A caller tries the highest first: stcp is 10, unix 20, pipe 30, shm 40 and inproc 50. Zero
   * means 25. */
  int32_t rank;
  /* The fewest frames that are worth a write of their own. Zero if whole batches are faster. */
  uint32_t cheap_batch;

  int (*listen)(const struct xipc_listen_options* options, struct xipc_listener** listener);
  /* What callers dial: printable ASCII, with no blank and none of `/?,+%`. */
  const char* (*address)(struct xipc_listener* listener);
  /* A descriptor that is readable while a caller waits; or -1, with a wake on each arrival. */
  int (*descriptor)(struct xipc_listener* listener);
  /* EAGAIN if nobody is waiting. */
  int (*accept)(struct xipc_listener* listener, struct xipc_channel** channel);
  void (*close_listener)(struct xipc_listener* listener);

  /* The address comes from a peer and may be anything. */
  int (*dial)(const char* address, struct xipc_channel** channel);
  /* `size` is never zero. */
  struct xipc_transfer (*read)(struct xipc_channel* channel, uint8_t* into, size_t size);
  struct xipc_transfer (*write)(struct xipc_channel* channel, const uint8_t* bytes, size_t size);
  /* The peer reads all that was written and then an orderly end. Reading goes on. */
  void (*shutdown_write)(struct xipc_channel* channel);
  /* Called just before each sleep, with a zeroed plan. The plan must end the sleep if the channel
   * can move as asked, now or later, and should not end it again and again for anything else. */
  void (*prepare_to_sleep)(struct xipc_channel* channel, bool to_read, bool to_write,
                           struct xipc_sleep_plan* plan);
  /* Whether the peer is known to have closed both directions. */
  bool (*peer_gone)(struct xipc_channel* channel);
  /* Bytes that were written still reach the peer. */
  void (*close_channel)(struct xipc_channel* channel);

  /* The rest may be null. */

  /* False if the address is plainly on another host. The next family is tried, silently. */
  bool (*can_reach)(const char* address);
  /* Advances a channel's set-up, at either end. Called, with sleeps between, while it gives EAGAIN.
   * Nothing is read or written before that. */
  int (*establish)(struct xipc_channel* channel);
  /* Called when a descriptor of a plan became ready. The library may drop a plan while the channel
   * is busy, so each must name all that it waits for. */
  void (*woken)(struct xipc_channel* channel);
  /* Each is called once, for those that have no descriptor to wait on. */
  void (*set_listener_waker)(struct xipc_listener* listener, struct xipc_waker waker);
  void (*set_channel_waker)(struct xipc_channel* channel, struct xipc_waker waker);
  /* False unless the peer is local and the kernel vouches for it. */
  bool (*credentials)(struct xipc_channel* channel, struct xipc_credentials* peer);
  /* For people to read. May give null. */
  const char* (*peer_address)(struct xipc_channel* channel);

  /* New fields go here, at the end, and zero must mean "absent". libxipc takes the fields beyond a
   * plugin's `size` as zero, and ignores those that it does not know. */
};

/* The one symbol that a plugin exports. The family takes its name from the file, NAME.so. */
__attribute__((visibility("default"))) extern const struct xipc_plugin xipc_plugin_table;

#ifdef __cplusplus
}
#endif

#endif
