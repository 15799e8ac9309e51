#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

#include "libxipc/base/letter_case.hh"
#include "libxipc/base/number.hh"
#include "libxipc/base/split.hh"
#include "libxipc/wire/text.hh"

namespace xipc {
namespace {

Result<void> add_atom(Args& args, std::string_view text, unsigned max_nesting, bool in_list);

/// `plus` is what a `+` stands for. In a number it can only be a sign.
Result<std::string> decode_escapes(std::string_view text, char plus) {
  std::string plain;
  plain.reserve(text.size());
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] != '%') {
      plain += text[i] == '+' ? plus : text[i];
      continue;
    }
    const std::string_view digits = text.substr(i + 1, 2);
    const auto byte = parse_integer<std::uint8_t>(digits, 16);
    if (digits.size() != 2 || !byte) {
      return bad_args(fmt::format("{} is not an escape: a percent sign is written %25",
                                  excerpt(text.substr(i, 3))));
    }
    plain += static_cast<char>(*byte);
    i += 2;
  }
  return plain;
}

template <std::integral T>
Result<T> parse_number(std::string_view text) {
  const bool has_plus = text.starts_with('+') && !text.starts_with("+-");
  if (const auto number = parse_integer<T>(text.substr(has_plus ? 1 : 0))) return *number;
  return bad_args(fmt::format("{} is not a whole number from {} to {}", excerpt(text),
                              std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

Result<double> parse_real(std::string_view text) {
  std::string_view rest = text;
  const bool negative = rest.starts_with('-');
  if (negative || rest.starts_with('+')) rest.remove_prefix(1);
  const bool hex = rest.starts_with("0x") || rest.starts_with("0X");
  if (hex) rest.remove_prefix(2);

  double value = 0;
  const char* const begin = rest.data();
  const char* const end = begin + rest.size();
  const auto [stop, error] =
      std::from_chars(begin, end, value, hex ? std::chars_format::hex : std::chars_format::general);
  if (error != std::errc{} || stop != end || rest.starts_with('-')) {
    return bad_args(fmt::format("{} is not a number that fits fp64", excerpt(text)));
  }
  return negative ? -value : value;
}

Result<bool> parse_bool(std::string_view text) {
  constexpr std::array<std::string_view, 6> yes{"true", "t", "1", "yes", "y", "on"};
  constexpr std::array<std::string_view, 6> no{"false", "f", "0", "no", "n", "off"};
  const std::string word = lower_case(text);
  if (std::ranges::find(yes, word) != yes.end()) return true;
  if (std::ranges::find(no, word) != no.end()) return false;
  return bad_args(fmt::format("{} is neither true nor false", excerpt(text)));
}

Result<Args> parse_members(std::string_view text, unsigned max_nesting) {
  if (max_nesting == 0) return bad_args("lists are nested deeper than the limit");
  Args members;
  AtomType first_type = AtomType::none;
  while (!text.empty()) {
    const std::size_t start = members.view().bytes().size();
    if (auto added = add_atom(members, take_until(text, ','), max_nesting - 1, true); !added) {
      return added.error();
    }
    const auto type = static_cast<AtomType>(members.view().bytes()[start] & tag_type_mask);
    if (start == 0) first_type = type;
    if (type != first_type) {
      return bad_args(
          fmt::format("a list cannot mix {} and {}", type_name(first_type), type_name(type)));
    }
  }
  return members;
}

Result<void> add_value(Args& args, std::string_view name, AtomType type, std::string_view text,
                       unsigned max_nesting) {
  const auto add = [&](const auto& parsed) -> Result<void> {
    if (!parsed) return parsed.error();
    args.add(name, *parsed);
    return {};
  };
  switch (type) {
    case AtomType::i32:
      return add(parse_number<std::int32_t>(text));
    case AtomType::u32:
      return add(parse_number<std::uint32_t>(text));
    case AtomType::i64:
      return add(parse_number<std::int64_t>(text));
    case AtomType::u64:
      return add(parse_number<std::uint64_t>(text));
    case AtomType::fp64:
      return add(parse_real(text));
    case AtomType::boolean:
      return add(parse_bool(text));
    case AtomType::ipv4:
      return add(Ipv4::parse(text));
    case AtomType::ipv4net:
      return add(Ipv4Net::parse(text));
    case AtomType::ipv6:
      return add(Ipv6::parse(text));
    case AtomType::ipv6net:
      return add(Ipv6Net::parse(text));
    case AtomType::mac:
      return add(Mac::parse(text));
    case AtomType::txt:
      return add(Result<std::string_view>(text));
    case AtomType::binary:
      return add(Result<Bytes>(bytes_of(text)));
    case AtomType::list:
      return add(parse_members(text, max_nesting));
    case AtomType::none:
      break;
  }
  return bad_args("it has no type");
}

Result<void> naming(std::string_view name, AtomType type, Result<void> result) {
  if (result) return result;
  return bad_args(fmt::format("{}:{}: {}", name, type_name(type), result.error().note));
}

Result<void> check_name(std::string_view name) {
  if (is_atom_name(name)) return {};
  return bad_args(fmt::format("{} is not a name: use only A-Za-z0-9_-", excerpt(name)));
}

Result<void> add_atom(Args& args, std::string_view text, unsigned max_nesting, bool in_list) {
  std::string_view value = text;
  std::string_view label = take_until(value, '=');
  const bool has_value = label.size() != text.size();
  if (label.find(':') == std::string_view::npos) {
    return bad_args(fmt::format("{} has no type: write name:type=value", excerpt(text)));
  }
  const std::string_view name = take_until(label, ':');
  if (auto valid = check_name(name); !valid) return valid;
  const auto type = parse_atom_type(label);
  if (!type) return bad_args(fmt::format("{}: {} is not a type", name, excerpt(label)));

  if (!has_value) {
    args.add(AtomView{*type, name});
    return {};
  }
  const bool is_text = type == AtomType::txt || type == AtomType::binary;
  const bool is_escaped = (type != AtomType::list || in_list) &&
                          std::ranges::any_of(value, [](char c) { return c == '%' || c == '+'; });
  if (!is_escaped) return naming(name, *type, add_value(args, name, *type, value, max_nesting));
  const auto plain = decode_escapes(value, is_text ? ' ' : '+');
  return naming(name, *type,
                plain ? add_value(args, name, *type, *plain, max_nesting) : plain.error());
}

}  // namespace

Result<std::string> unescape(std::string_view text) { return decode_escapes(text, ' '); }

Result<Args> parse_args(std::string_view text, unsigned max_nesting) {
  Args args;
  while (!text.empty()) {
    if (auto added = add_atom(args, take_until(text, '&'), max_nesting, false); !added) {
      return added.error();
    }
  }
  return args;
}

Result<void> add_parsed(Args& args, std::string_view name, AtomType type, std::string_view value) {
  if (auto valid = check_name(name); !valid) return valid;
  return naming(name, type, add_value(args, name, type, value, default_max_nesting));
}

}  // namespace xipc
