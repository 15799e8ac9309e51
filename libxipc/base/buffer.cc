#include "libxipc/base/buffer.hh"

#include <algorithm>
#include <new>
#include <tuple>

namespace xipc {

void Buffer::make_room(std::size_t least) {
  constexpr std::size_t smallest = 256;
  const std::size_t held = size();
  if (front_ != storage_.get()) std::memmove(storage_.get(), front_, held);
  front_ = storage_.get();
  back_ = front_ + held;
  // Making do with the slide only when it leaves half free keeps the cost of a byte constant.
  if (held + least <= capacity() && held <= capacity() / 2) return;

  const std::size_t grown = std::max({smallest, held + least, 2 * capacity()});
  auto* const larger = static_cast<std::uint8_t*>(std::realloc(storage_.get(), grown));
  if (larger == nullptr) throw std::bad_alloc();
  std::ignore = storage_.release();
  storage_.reset(larger);
  front_ = larger;
  back_ = larger + held;
  end_ = larger + grown;
}

}  // namespace xipc
