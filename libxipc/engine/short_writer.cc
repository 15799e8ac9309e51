#include "libxipc/engine/short_writer.hh"

#include <algorithm>
#include <array>

namespace xipc {

bool ShortWriter::write(Buffer& out, std::uint32_t seqno, const Subject& subject,
                        std::uint8_t& hint, const ArgsWriter& args) {
  if (subject.xrl.size() > largest_binding) return false;
  if (args.layout != nullptr) return write_by_layout(out, seqno, subject, hint, args);
  if (args.size > ShortHeader::most_values_size) return false;

  // The labels of such atoms show only once they are written. So they are split in the output's
  // spare room, which becomes the frame unless a binding must go first.
  std::array<std::uint8_t, largest_binding> label_room;  // NOLINT(*-member-init): for speed.
  for (;;) {
    std::uint8_t* const frame = out.prepare(ShortHeader::size + args.size).data();
    args.write_to(frame + ShortHeader::size);
    const auto split = split_atoms({frame + ShortHeader::size, args.size},
                                   std::span(label_room).subspan(subject.xrl.size()));
    if (!split) return false;
    const Bytes labels = Bytes(label_room).subspan(subject.xrl.size(), split->labels_size);
    hint = find(subject.id, labels, hint);
    if (hint != 0) {
      const ShortHeader header{marker_, hint, static_cast<std::uint16_t>(split->values_size),
                               seqno};
      header.store(frame);
      out.commit(header.frame_size());
      return true;
    }
    hint = bind(out, subject, labels);
  }
}

bool ShortWriter::write_by_layout(Buffer& out, std::uint32_t seqno, const Subject& subject,
                                  std::uint8_t& hint, const ArgsWriter& args) {
  const Bytes labels = args.layout->labels;
  if (subject.xrl.size() + labels.size() > largest_binding ||
      args.size - labels.size() > ShortHeader::most_values_size) {
    return false;
  }
  const auto known = std::ranges::find_if(
      bindings_, [&](const Binding& binding) { return binding.serves(subject.id, args.layout); });
  hint = known != bindings_.end() ? static_cast<std::uint8_t>(known - bindings_.begin() + 1)
                                  : find(subject.id, labels, hint);
  if (hint == 0) hint = bind(out, subject, labels);
  bindings_[hint - 1].constant = labels.data();
  return try_write(out, seqno, subject.id, hint, args);
}

/// Zero if there is none.
std::uint8_t ShortWriter::find(std::size_t id, Bytes labels, std::uint8_t hint) const {
  const auto fits = [&](const Binding& binding) {
    return binding.subject_id == id && text_of(binding.labels) == text_of(labels);
  };
  if (hint != 0 && hint <= count_ && fits(bindings_[hint - 1])) return hint;
  const auto found = std::ranges::find_if(bindings_, fits);
  return found == bindings_.end() ? 0 : static_cast<std::uint8_t>(found - bindings_.begin() + 1);
}

std::uint8_t ShortWriter::bind(Buffer& out, const Subject& subject, Bytes labels) {
  if (count_ < most_bindings) {
    bindings_.resize(last_bound_ = ++count_);
  } else {
    last_bound_ = (last_bound_ % most_bindings) + 1;
  }
  bindings_[last_bound_ - 1] = {.subject_id = subject.id, .labels = {labels.begin(), labels.end()}};
  const FrameHeader header{.type = FrameType::bind,
                           .payload_size = static_cast<std::uint32_t>(labels.size()),
                           .note_size = static_cast<std::uint32_t>(subject.xrl.size()),
                           .flags = last_bound_};
  store_bytes(store_bytes(header.store(out.extend(header.frame_size())), bytes_of(subject.xrl)),
              labels);
  return last_bound_;
}

}  // namespace xipc
