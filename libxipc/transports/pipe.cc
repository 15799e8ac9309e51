// A descriptor that crosses a socket shares its flags with the sender's, so a peer could clear
// O_NONBLOCK and make us hang. Each side therefore opens its ends afresh through /proc.
//
// The writer opens its end for reading too. The pipe then never lacks a reader, so there is no
// SIGPIPE, and the peer's death shows on the control socket. That end cannot be closed while an
// owner may be waiting on it, so a half-close is a signal on the control socket.

#include "libxipc/transports/pipe.hh"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "libxipc/transports/handover.hh"
#include "libxipc/transports/pipe_writer.hh"

namespace xipc {
namespace {

constexpr std::string_view pipe_greeting = "xipc pipe 1\n";

struct Pipe {
  Descriptor read_end;
  Descriptor write_end;
};

Result<Pipe> make_pipe() {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return system_failure("cannot make a pipe", errno);
  Pipe pipe{Descriptor(ends[0]), Descriptor(ends[1])};
  // A caller of another user must be able to reopen it. Only a holder has a path to it.
  if (::fchmod(ends[0], 0666) != 0) return system_failure("cannot share a pipe", errno);
  return pipe;
}

/// Reopening uses our rights and not the sender's. So it must not reach a named FIFO, or give
/// access that the sender did not have.
bool is_pipe_end(const Descriptor& end, int access) {
  struct stat file{};
  struct statfs system{};
  return (::fcntl(end.get(), F_GETFL) & (O_ACCMODE | O_PATH)) == access &&
         ::fstat(end.get(), &file) == 0 && S_ISFIFO(file.st_mode) &&
         ::fstatfs(end.get(), &system) == 0 && system.f_type == PIPEFS_MAGIC;
}

Result<Descriptor> reopen(const Descriptor& end, int access) {
  const std::string path = "/proc/self/fd/" + std::to_string(end.get());
  Descriptor own(::open(path.c_str(), access | O_NONBLOCK | O_CLOEXEC));
  if (!own) return system_failure("cannot reopen a pipe through /proc/self/fd", errno);
  return own;
}

class PipeChannel final : public Channel {
 public:
  explicit PipeChannel(ControlSocket control) : control_(std::move(control)) {}

  Result<void> offer() {
    auto requests = make_pipe();
    if (!requests) return requests.error();
    auto replies = make_pipe();
    if (!replies) return replies.error();
    if (auto opened = open_ends(requests->read_end, replies->write_end); !opened) return opened;
    return control_.send(pipe_greeting,
                         std::array{std::move(replies->read_end), std::move(requests->write_end)});
  }

  Result<bool> establish() override {
    if (in_) return true;
    std::array<Descriptor, 2> ends;
    if (auto got = control_.receive(pipe_greeting, ends); !got || !*got) return got;
    if (!is_pipe_end(ends[0], O_RDONLY) || !is_pipe_end(ends[1], O_WRONLY)) {
      return transport_failed("the target handed over something other than two ends of pipes");
    }
    if (const auto opened = open_ends(ends[0], ends[1]); !opened) return opened.error();
    return true;
  }

  [[nodiscard]] std::size_t cheap_batch() const override { return 18; }

  Transfer read(std::span<std::uint8_t> into) override {
    if (into.empty()) return {};
    Transfer got = transfer_of(::read(in_.get(), into.data(), into.size()));
    if (got.bytes == 0 && nothing_more_comes()) got.ended = true;
    return got;
  }

  Transfer write(Bytes bytes) override {
    if (cannot_write()) return {.ended = true, .error = EPIPE};
    if (bytes.empty()) return {};
    return writer_.write(out_.get(), bytes);
  }

  void shutdown_write() override {
    if (!std::exchange(finished_, true)) control_.signal();
  }

  SleepPlan prepare_to_sleep(Interest interest) override {
    if (!in_) return control_.plan_to_receive();
    if ((interest.read && nothing_more_comes()) || (interest.write && cannot_write())) {
      return {.ready = true};
    }
    SleepPlan plan;
    if (interest.read) plan.wait_readable(in_.get());
    if (interest.write) plan.wait_writable(out_.get());
    if (interest.read || interest.write) plan.wait_readable(control_.descriptor());
    return plan;
  }

  void woken() override {
    if (in_ && control_.take_signals()) peer_finished_ = true;
  }

  bool peer_gone() override { return in_ && control_.check_closed(); }

  [[nodiscard]] std::optional<Credentials> credentials() const override {
    return control_.credentials();
  }
  [[nodiscard]] Result<Origin> origin(SocketTable& table) const override {
    return control_.origin(table);
  }

 private:
  Result<void> open_ends(const Descriptor& read_end, const Descriptor& write_end) {
    auto in = reopen(read_end, O_RDONLY);
    if (!in) return in.error();
    auto out = reopen(write_end, O_RDWR);
    if (!out) return out.error();
    in_ = std::move(*in);
    out_ = std::move(*out);
    return {};
  }

  [[nodiscard]] bool nothing_more_comes() const { return peer_finished_ || control_.closed(); }
  [[nodiscard]] bool cannot_write() const { return finished_ || control_.closed(); }

  /// Both are empty until the handover.
  Descriptor in_;
  Descriptor out_;
  PipeWriter writer_;
  /// Closed first, so that a peer that sees its pipe end finds the socket closed too.
  ControlSocket control_;
  bool finished_ = false;
  bool peer_finished_ = false;
};

}  // namespace

std::shared_ptr<const Family> make_pipe_family() {
  return make_handover_family(handover_of<PipeChannel>("pipe", 30));
}

}  // namespace xipc
