#include "libxipc/engine/request_writer.hh"

#include <atomic>

namespace xipc {

RequestPrefix::RequestPrefix(std::string_view resolved_xrl) {
  static std::atomic<std::size_t> last_id = 0;
  atom_.add({}, resolved_xrl);
  if (resolved_xrl.size() <= CompactHeader::longest_xrl) id_ = ++last_id;
}

void RequestWriter::write_full(std::uint8_t* out, std::uint32_t seqno, const RequestPrefix& prefix,
                               const ArgsWriter& args) {
  const FrameHeader header{
      .type = FrameType::request,
      .seqno = seqno,
      .payload_size = static_cast<std::uint32_t>(prefix.frame_size(args) - FrameHeader::size)};
  args.write_to(store_bytes(store_args_header(header.store(out), args.count + 1), prefix.bytes()));
  repeatable_id_ = may_be_compact_ && prefix.id_ != 0 ? prefix.id_ : no_id;
}

}  // namespace xipc
