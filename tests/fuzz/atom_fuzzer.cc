// Reads an input as a frame's payload: checks it, unpacks it into typed structs, and takes it
// through text and back.

#include "interfaces/finder_xif.hh"
#include "interfaces/test_xrls_xif.hh"
#include "interfaces/xipc_inspect_xif.hh"
#include "libxipc/wire/frame.hh"
#include "libxipc/wire/text.hh"
#include "tests/fuzz/require.hh"

namespace xipc::fuzz {
namespace {

template <typename Struct>
void unpack_as(const PackedArgs& packed) {
  Struct fields{};
  if (const auto unpacked = unpack(packed, fields); !unpacked) {
    require(unpacked.error().code == ErrorCode::bad_args && !unpacked.error().note.empty(),
            "arguments that do not match get a 101 with a reason");
    return;
  }
  const Args repacked(pack(fields));
  Struct again{};
  require(ArgsView::check(repacked.view().packed()).ok(), "packed fields are well formed");
  require(unpack(repacked.view().packed(), again) && Args(pack(again)) == repacked,
          "fields survive packing and unpacking");
}

/// The bytes may differ, as one value can have several forms. Its text has only one.
void go_through_text(const ArgsView& args) {
  const std::string text = to_text(args);
  const auto parsed = parse_args(text);
  require(parsed && parsed->size() == args.size(), "the text of atoms can be read back");
  require(to_text(*parsed) == text, "atoms survive being written as text");
}

void read_payload(Bytes payload) {
  PackedArgs packed;
  if (!open_payload(payload, default_max_nesting, packed)) return;
  unpack_as<xif::test_xrls_v0_1::AddXrl9Args>(packed);
  unpack_as<xif::test_xrls_v0_1::AddXrlxArgs>(packed);
  unpack_as<xif::finder_v0_2::ResolveXrlMethod::ReplyView>(packed);
  unpack_as<xif::finder_v0_2::GetIpv6PermittedNetsReply>(packed);
  unpack_as<xif::xipc_inspect_v0_1::GetMethodPageReply>(packed);
  if (const auto args = ArgsView::check(packed)) go_through_text(*args);
}

}  // namespace
}  // namespace xipc::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  xipc::fuzz::read_payload({data, size});
  return 0;
}
