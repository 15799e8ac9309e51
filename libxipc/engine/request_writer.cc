#include "libxipc/engine/request_writer.hh"

#include <atomic>

namespace xipc {

RequestPrefix::RequestPrefix(std::string_view resolved_xrl) {
  static std::atomic<std::size_t> last_id = 0;
  atom_.add({}, resolved_xrl);
  id_ = ++last_id;
}

void RequestWriter::write_any(Buffer& out, std::uint32_t seqno, const RequestPrefix& prefix,
                              const ArgsWriter& args) {
  if (may_be_short_) {
    constexpr std::size_t tag_and_length = 5;
    const std::string_view xrl = text_of(prefix.bytes().subspan(tag_and_length));
    if (short_.write(out, seqno, {prefix.id_, xrl}, prefix.hint_, args)) return;
  }
  const FrameHeader header{
      .type = FrameType::request,
      .seqno = seqno,
      .payload_size = static_cast<std::uint32_t>(prefix.frame_size(args) - FrameHeader::size)};
  args.write_to(
      store_bytes(store_args_header(header.store(out.extend(header.frame_size())), args.count + 1),
                  prefix.bytes()));
}

}  // namespace xipc
