#include "libxipc/engine/buffered_channel.hh"

#include <algorithm>
#include <utility>

namespace xipc {
namespace {

/// The most that one read takes.
constexpr std::size_t read_size = std::size_t{128} << 10;

/// A buffer up to this size is not worth a tick of its own to free.
constexpr std::size_t small_buffer = 1024;

}  // namespace

Transfer BufferedChannel::write() {
  const Transfer written =
      has_write_ended_ ? Transfer{.ended = true} : channel_->write(output_.bytes());
  has_write_ended_ = written.ended;
  output_.consume(written.ended ? output_.size() : written.bytes);
  bytes_out_ += written.bytes;
  is_write_blocked_ = !output_.empty();
  return written;
}

Transfer BufferedChannel::read_into_input() {
  const Transfer got = channel_->read(input_.prepare(read_size).first(read_size));
  input_.commit(got.bytes);
  bytes_in_ += got.bytes;
  return got;
}

Transfer BufferedChannel::read_into_scratch(Buffer& scratch, Bytes& input) {
  // On some processors, the kernel copies its pages several times more slowly to an address just
  // past the start of a page, which is where malloc puts a large block.
  auto room = scratch.prepare(page + small_leftover + read_size);
  room = room.subspan(-reinterpret_cast<std::uintptr_t>(room.data()) % page);
  const Transfer got = channel_->read(room.subspan(small_leftover, read_size));
  if (got.bytes == 0) return got;
  bytes_in_ += got.bytes;
  room = room.subspan(small_leftover - input_.size(), input_.size() + got.bytes);
  store_bytes(room.data(), input_.bytes());
  input_.clear();
  input = room;
  return got;
}

Bytes BufferedChannel::read_ahead(std::size_t most) {
  // An end is left for the ordinary read to find.
  while (input_.size() < most && read_into_input().bytes != 0) {
  }
  return input_.bytes();
}

void BufferedChannel::cut_output(std::size_t size) {
  Buffer kept;
  kept.append(output_.bytes().first(size));
  output_ = std::move(kept);
  is_write_blocked_ = false;
}

void BufferedChannel::trim(bool is_quiet) {
  const std::uint64_t total = bytes_in_ + bytes_out_;
  const std::uint64_t moved = total - std::exchange(bytes_at_last_trim_, total);
  for (Buffer* buffer : {&input_, &output_}) {
    if (is_quiet || buffer->capacity() > read_size + moved) buffer->trim();
  }
}

bool BufferedChannel::is_at_rest() const {
  return input_.empty() && !is_write_blocked_ &&
         std::max(input_.capacity(), output_.capacity()) <= small_buffer;
}

}  // namespace xipc
