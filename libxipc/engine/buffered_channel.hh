#pragma once

#include <cstdint>
#include <memory>

#include "libxipc/base/buffer.hh"
#include "libxipc/engine/channel.hh"

namespace xipc {

/// A channel, with the bytes that wait to be written to it, and those that were read and not used.
class BufferedChannel {
 public:
  explicit BufferedChannel(std::unique_ptr<Channel> channel) : channel_(std::move(channel)) {}

  /// Requires that it has not been closed.
  [[nodiscard]] Channel& channel() const { return *channel_; }
  [[nodiscard]] bool is_closed() const { return !channel_; }

  /// For appending to.
  Buffer& output() { return output_; }

  /// Writes what the channel takes. Once a write has ended, all output is discarded.
  Transfer write();

  /// Reads once, and shows `consume` all the input that there is. That returns how much it has
  /// used, and may close the channel. `scratch` spares a connection a buffer of its own.
  template <typename Consume>
  Transfer read(Buffer& scratch, Consume consume) {
    // Memory for a large message grows with the bytes that arrive, not with the size announced.
    if (input_.size() > small_leftover) {
      const Transfer got = read_into_input();
      if (got.bytes != 0) consume_input(consume);
      return got;
    }
    Bytes input;
    const Transfer got = read_into_scratch(scratch, input);
    if (got.bytes != 0) input_.append(input.subspan(consume(input)));
    return got;
  }

  /// As read(), with only the input that was left over.
  template <typename Consume>
  void consume_input(Consume consume) {
    input_.consume(consume(input_.bytes()));
  }

  /// Reads on, up to `most` bytes, and returns all the input.
  Bytes read_ahead(std::size_t most);

  /// Frees all the output after the first `size` bytes.
  void cut_output(std::size_t size);

  /// A quiet connection holds no buffer, and a trickle does not keep one that a burst made large.
  void trim(bool is_quiet);

  /// Destroys the channel.
  void close() { channel_.reset(); }

  [[nodiscard]] Bytes unsent_output() const { return output_.bytes(); }
  [[nodiscard]] std::size_t unsent() const { return output_.size(); }
  [[nodiscard]] std::size_t unused_input() const { return input_.size(); }
  [[nodiscard]] std::uint64_t bytes_in() const { return bytes_in_; }
  [[nodiscard]] std::uint64_t bytes_out() const { return bytes_out_; }
  /// Whether the last write left something unsent.
  [[nodiscard]] bool is_write_blocked() const { return is_write_blocked_; }
  /// Whether a tick would find nothing to time, and no memory worth freeing.
  [[nodiscard]] bool is_at_rest() const;

 private:
  static constexpr std::size_t page = 4096;
  /// Up to this much of an unfinished message is copied in front of the next read.
  static constexpr std::size_t small_leftover = page;

  Transfer read_into_input();
  /// If anything was read, moves the leftover in front of it, and sets `input` to both.
  Transfer read_into_scratch(Buffer& scratch, Bytes& input);

  std::unique_ptr<Channel> channel_;
  Buffer output_;
  Buffer input_;
  std::uint64_t bytes_in_ = 0;
  std::uint64_t bytes_out_ = 0;
  std::uint64_t bytes_at_last_trim_ = 0;
  bool is_write_blocked_ = false;
  bool has_write_ended_ = false;
};

}  // namespace xipc
