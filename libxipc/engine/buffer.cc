#include "libxipc/engine/buffer.hh"

#include <algorithm>

namespace xipc {

void Buffer::make_room(std::size_t least) {
  constexpr std::size_t smallest = 256;
  const std::size_t held = size();
  // Sliding down only when that leaves half free keeps the cost of a byte constant.
  if (held + least <= capacity() && held <= capacity() / 2) {
    std::memmove(storage_.get(), front_, held);
  } else {
    const std::size_t grown = std::max({smallest, held + least, 2 * capacity()});
    // NOLINTNEXTLINE(*-avoid-c-arrays)
    auto larger = std::make_unique_for_overwrite<std::uint8_t[]>(grown);
    store_bytes(larger.get(), bytes());
    storage_ = std::move(larger);
    end_ = storage_.get() + grown;
  }
  front_ = storage_.get();
  back_ = front_ + held;
}

}  // namespace xipc
