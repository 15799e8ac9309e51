// Reads an input as an XRL in text form, and as text to be escaped.

#include "libxipc/wire/text.hh"
#include "libxipc/wire/xrl.hh"
#include "tests/fuzz/require.hh"

namespace xipc::fuzz {
namespace {

void read_xrl(std::string_view text) {
  const auto xrl = Xrl::parse(text);
  if (!xrl) {
    require(xrl.error().code == ErrorCode::bad_args && !xrl.error().note.empty(),
            "a bad XRL gets a 101 with a reason");
    return;
  }
  require(ArgsView::check(xrl->args.view().packed()).ok(), "parsed atoms are well formed");
  const auto again = Xrl::parse(xrl->to_string());
  require(again && *again == *xrl, "an XRL survives being written and read");

  for (const AtomView& atom : xrl->args) {
    if (!atom.has_value()) continue;
    Args copy;
    require(add_parsed(copy, atom.name, atom.type, value_text(atom)) && copy == Args().add(atom),
            "a value survives being written as plain text");
  }
}

void escape_and_unescape(std::string_view text) {
  const auto plain = unescape(escape(text));
  require(plain && *plain == text, "any text survives escaping");
}

}  // namespace
}  // namespace xipc::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text = xipc::text_of({data, size});
  xipc::fuzz::read_xrl(text);
  xipc::fuzz::escape_and_unescape(text);
  return 0;
}
