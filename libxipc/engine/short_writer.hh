#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "libxipc/base/buffer.hh"
#include "libxipc/wire/args.hh"
#include "libxipc/wire/short_frame.hh"

namespace xipc {

/// Writes the short frames of one direction, and binds the numbers that they need. When all are
/// taken, they are bound again in turn.
class ShortWriter {
 public:
  /// What a number stands for, beside the labels. All responses share one.
  struct Subject {
    /// Differs for each XRL.
    std::size_t id = 0;
    std::string_view xrl{};
  };

  explicit ShortWriter(ShortHeader::Marker marker) : marker_(marker) {}

  /// The whole of a generated call in the steady state. `hint` may be any number. False, with
  /// nothing done, if it takes write().
  [[gnu::always_inline]] bool try_write(Buffer& out, std::uint32_t seqno, std::size_t id,
                                        std::uint8_t hint, const ArgsWriter& args) const {
    const std::size_t index = hint - 1U;
    if (index >= count_ || !bindings_[index].serves(id, args.layout)) return false;
    const std::size_t size = args.size - args.layout->labels.size();
    if (size > ShortHeader::most_values_size) return false;
    const ShortHeader header{marker_, hint, static_cast<std::uint16_t>(size), seqno};
    std::uint8_t* const values = header.store(out.extend(header.frame_size()));
    if (size != 0) args.layout->store_values(args.source, values, size);
    return true;
  }

  /// Sets `hint` to the number that it has used. False, with nothing done, if only a full frame
  /// can carry these atoms.
  bool write(Buffer& out, std::uint32_t seqno, const Subject& subject, std::uint8_t& hint,
             const ArgsWriter& args);

  [[nodiscard]] bool has_bindings() const { return count_ != 0; }

  /// Each number will be bound anew before it is next used.
  void forget() {
    bindings_.clear();
    count_ = 0;
  }

 private:
  struct Binding {
    [[nodiscard]] bool serves(std::size_t id, const ArgsWriter::Layout* layout) const {
      return layout != nullptr && layout->labels.data() == constant && id == subject_id;
    }

    std::size_t subject_id = 0;
    /// A layout's labels that are known to be these.
    const std::uint8_t* constant = nullptr;
    std::vector<std::uint8_t> labels{};
  };

  bool write_by_layout(Buffer& out, std::uint32_t seqno, const Subject& subject, std::uint8_t& hint,
                       const ArgsWriter& args);
  [[nodiscard]] std::uint8_t find(std::size_t id, Bytes labels, std::uint8_t hint) const;
  std::uint8_t bind(Buffer& out, const Subject& subject, Bytes labels);

  std::vector<Binding> bindings_;
  /// The size of `bindings_`, kept to spare each call a division.
  std::uint8_t count_ = 0;
  std::uint8_t last_bound_ = 0;
  ShortHeader::Marker marker_;
};

}  // namespace xipc
