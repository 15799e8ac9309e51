/* A transport plugin for libxipc, over UNIX sockets of type SOCK_SEQPACKET.
 *
 *     cc -shared -fPIC $(pkg-config --cflags xipc) seqpacket.c -o seqpacket.so
 *     XIPC_PLUGIN_PATH=$PWD XORP_PF=seqpacket test_xrl_receiver
 *
 * A channel is a stream of bytes, and this socket carries packets. So a write sends at most one
 * packet. A read joins all the packets that have come, and keeps what did not fit for the next. */

#define _GNU_SOURCE

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "libxipc/transports/plugin_api.h"

enum { largest_packet = 32 * 1024 };

struct xipc_listener {
  int socket;
  const char* address;
};

struct xipc_channel {
  int socket;
  bool connected;
  struct sockaddr_un target;
  /* The last packet, of which the bytes from `begin` to `end` are unread. */
  size_t begin;
  size_t end;
  uint8_t packet[largest_packet];
  /* An end that follows those bytes. */
  struct xipc_transfer ending;
};

static int open_listener(const struct xipc_listen_options* options, struct xipc_listener** out) {
  struct xipc_listener listener;
  listener.socket = options->open_socket_file(options->context, SOCK_SEQPACKET, &listener.address);
  if (listener.socket < 0) return EADDRNOTAVAIL;
  *out = malloc(sizeof(listener));
  if (*out == NULL) return ENOMEM;
  **out = listener;
  return 0;
}

static const char* address_of(struct xipc_listener* listener) { return listener->address; }

static int descriptor_of(struct xipc_listener* listener) { return listener->socket; }

/* libxipc closes the socket and removes its file. */
static void close_listener(struct xipc_listener* listener) { free(listener); }

/* Takes what socket() or accept4() returned. */
static int make_channel(int socket, struct xipc_channel** out) {
  if (socket < 0) return errno;
  *out = calloc(1, sizeof(**out));
  if (*out == NULL) {
    close(socket);
    return ENOMEM;
  }
  (*out)->socket = socket;
  return 0;
}

static void close_channel(struct xipc_channel* channel) {
  close(channel->socket);
  free(channel);
}

static int accept_channel(struct xipc_listener* listener, struct xipc_channel** out) {
  const int error =
      make_channel(accept4(listener->socket, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC), out);
  if (error == 0) (*out)->connected = true;
  return error;
}

static bool parse_address(const char* address, struct sockaddr_un* target) {
  *target = (struct sockaddr_un){.sun_family = AF_UNIX};
  const size_t size = strlen(address);
  if (size == 0 || size >= sizeof(target->sun_path)) return false;
  for (size_t i = 0; i < size; ++i) target->sun_path[i] = address[i] == ':' ? '/' : address[i];
  return true;
}

static bool can_reach(const char* address) {
  struct sockaddr_un target;
  return parse_address(address, &target) && (access(target.sun_path, F_OK) == 0 || errno != ENOENT);
}

static int dial(const char* address, struct xipc_channel** out) {
  struct sockaddr_un target;
  if (!parse_address(address, &target)) return EINVAL;
  const int error =
      make_channel(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), out);
  if (error == 0) (*out)->target = target;
  return error;
}

/* A UNIX socket connects at once, or gives EAGAIN while the target's backlog is full. */
static int establish(struct xipc_channel* channel) {
  const struct sockaddr* target = (const struct sockaddr*)&channel->target;
  if (!channel->connected && connect(channel->socket, target, sizeof(channel->target)) != 0) {
    return errno;
  }
  channel->connected = true;
  return 0;
}

static struct xipc_transfer transfer_of(ssize_t returned) {
  if (returned > 0) return (struct xipc_transfer){.bytes = (size_t)returned};
  if (returned == 0) return (struct xipc_transfer){.ended = true};
  if (errno == EAGAIN || errno == EINTR) return (struct xipc_transfer){.bytes = 0};
  return (struct xipc_transfer){.ended = true, .error = errno};
}

static struct xipc_transfer receive_packet(struct xipc_channel* channel) {
  const struct xipc_transfer got =
      transfer_of(recv(channel->socket, channel->packet, largest_packet, MSG_TRUNC));
  if (got.bytes > largest_packet) return (struct xipc_transfer){.ended = true, .error = EPROTO};
  channel->begin = 0;
  channel->end = got.bytes;
  return got;
}

static bool has_unread_bytes(struct xipc_channel* channel) {
  if (channel->begin == channel->end && !channel->ending.ended) {
    struct xipc_transfer got = receive_packet(channel);
    /* This type of socket may report the peer's end ahead of its last packets. */
    if (got.ended && got.error != EPROTO) got = receive_packet(channel);
    if (got.ended) channel->ending = got;
  }
  return channel->begin < channel->end;
}

static struct xipc_transfer read_bytes(struct xipc_channel* channel, uint8_t* into, size_t size) {
  size_t filled = 0;
  while (filled < size && has_unread_bytes(channel)) {
    size_t count = channel->end - channel->begin;
    if (count > size - filled) count = size - filled;
    memcpy(into + filled, channel->packet + channel->begin, count);
    channel->begin += count;
    filled += count;
  }
  return filled == 0 ? channel->ending : (struct xipc_transfer){.bytes = filled};
}

static struct xipc_transfer write_bytes(struct xipc_channel* channel, const uint8_t* bytes,
                                        size_t size) {
  if (size > largest_packet) size = largest_packet;
  return transfer_of(send(channel->socket, bytes, size, MSG_NOSIGNAL));
}

static void shutdown_write(struct xipc_channel* channel) { shutdown(channel->socket, SHUT_WR); }

static void prepare_to_sleep(struct xipc_channel* channel, bool to_read, bool to_write,
                             struct xipc_sleep_plan* plan) {
  if (!channel->connected) {
    /* Nothing signals room in a backlog. */
    plan->retry_soon = true;
    return;
  }
  /* The kernel does not know of what we hold. */
  plan->ready = to_read && (channel->begin < channel->end || channel->ending.ended);
  if (to_read) plan->waits[plan->count++] = (struct xipc_wait){channel->socket, false};
  if (to_write) plan->waits[plan->count++] = (struct xipc_wait){channel->socket, true};
}

static bool peer_gone(struct xipc_channel* channel) {
  /* With no events asked for, poll reports only a hang-up or an error. */
  struct pollfd state = {.fd = channel->socket};
  return poll(&state, 1, 0) > 0;
}

static bool credentials(struct xipc_channel* channel, struct xipc_credentials* out) {
  struct ucred peer;
  socklen_t size = sizeof(peer);
  if (getsockopt(channel->socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return false;
  *out = (struct xipc_credentials){.uid = peer.uid, .gid = peer.gid, .pid = peer.pid};
  return true;
}

const struct xipc_plugin xipc_plugin_table = {
    .version = XIPC_PLUGIN_VERSION,
    .size = sizeof(struct xipc_plugin),
    .listen = open_listener,
    .address = address_of,
    .descriptor = descriptor_of,
    .accept = accept_channel,
    .close_listener = close_listener,
    .dial = dial,
    .read = read_bytes,
    .write = write_bytes,
    .shutdown_write = shutdown_write,
    .prepare_to_sleep = prepare_to_sleep,
    .peer_gone = peer_gone,
    .close_channel = close_channel,
    .can_reach = can_reach,
    .establish = establish,
    .credentials = credentials,
};
