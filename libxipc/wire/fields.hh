#pragma once

// Packs and unpacks the structs that xrlgen writes. Such a struct lists its members in
// `xrl_fields()`. Atoms that arrive named and in their declared order, as nearly all do, are read
// by inline code that compares constant labels, or in the short form only their address. Anything
// else goes to match_fields(), which is compiled once and can say what is wrong.

#include <array>
#include <span>
#include <string_view>
#include <tuple>
#include <utility>

#include <algorithm>
#include "libxipc/base/api.hh"
#include "libxipc/wire/args.hh"
#include "libxipc/wire/list.hh"

namespace xipc {

template <typename Struct, typename T>
struct Field {
  using Value = T;

  constexpr Field(std::string_view atom_name, T Struct::* pointer)
      : name(atom_name), member(pointer) {}

  std::string_view name;
  T Struct::* member;
};

/// The arguments of a method that takes none.
struct NoArgs {
  static constexpr auto xrl_fields() { return std::tuple{}; }
  friend bool operator==(NoArgs, NoArgs) = default;
};

struct FieldShape {
  std::string_view name;
  AtomType type = AtomType::none;
  /// For a typed list.
  AtomType member_type = AtomType::none;
};

/// An argument that is not known may change what a call means. A returned value cannot.
enum class UnknownAtoms : std::uint8_t { refuse, ignore };

/// Finds each field's value by name, or by position if no atom has a name. Fails with a 101 that
/// names the field and both types.
XIPC_API Result<void> match_fields(const PackedArgs& packed, std::span<const FieldShape> fields,
                                   std::span<Bytes> values,
                                   UnknownAtoms unknown = UnknownAtoms::refuse);

namespace detail {

template <typename Struct>
inline constexpr std::size_t field_count = std::tuple_size_v<decltype(Struct::xrl_fields())>;

/// One field with its name and codec as constants.
template <typename Struct, std::size_t Index>
struct FieldAt {
  static constexpr auto field = std::get<Index>(Struct::xrl_fields());
  using ValueCodec = Codec<typename decltype(field)::Value>;

  static constexpr auto label = [] {
    std::array<std::uint8_t, label_size(field.name)> bytes{
        atom_tag(ValueCodec::type, true), field.name.size() / 256, field.name.size() % 256};
    std::copy(field.name.begin(), field.name.end(), bytes.begin() + 3);
    return bytes;
  }();

  static constexpr FieldShape shape() {
    if constexpr (requires { ValueCodec::member_type; }) {
      return {field.name, ValueCodec::type, ValueCodec::member_type};
    } else {
      return {field.name, ValueCodec::type};
    }
  }

  static std::size_t size(const Struct& from) {
    return label.size() + ValueCodec::size(from.*field.member);
  }

  static std::uint8_t* write(std::uint8_t* out, const Struct& from) {
    return write_value(store_bytes(out, label), from);
  }

  static std::uint8_t* write_value(std::uint8_t* out, const Struct& from) {
    return ValueCodec::write(out, from.*field.member);
  }

  static bool read_value(Reader& in, Struct& into) {
    return ValueCodec::read(in, into.*field.member);
  }

  static bool read(Reader& in, Struct& into) {
    if (in.left() < label.size() || std::memcmp(in.at, label.data(), label.size()) != 0) {
      return false;
    }
    in.at += label.size();
    return read_value(in, into);
  }

  static void read_matched(Bytes value, Struct& into) {
    Reader in = Reader::over(value, ~0U);
    read_value(in, into);
  }
};

template <typename Struct, typename = std::make_index_sequence<field_count<Struct>>>
struct Fields;

template <typename Struct, std::size_t... Index>
struct Fields<Struct, std::index_sequence<Index...>> {
  static std::size_t size([[maybe_unused]] const Struct& from) {
    return (std::size_t{0} + ... + FieldAt<Struct, Index>::size(from));
  }

  static void store([[maybe_unused]] const void* from, [[maybe_unused]] std::uint8_t* out,
                    std::size_t /*size*/) {
    ((out = FieldAt<Struct, Index>::write(out, *static_cast<const Struct*>(from))), ...);
  }

  [[gnu::flatten]] static void store_values([[maybe_unused]] const void* from,
                                            [[maybe_unused]] std::uint8_t* out,
                                            std::size_t /*size*/) {
    ((out = FieldAt<Struct, Index>::write_value(out, *static_cast<const Struct*>(from))), ...);
  }

  /// With a byte to spare, so that even no labels have an address.
  static constexpr auto label_bytes = [] {
    std::array<std::uint8_t, (1 + ... + FieldAt<Struct, Index>::label.size())> bytes{};
    [[maybe_unused]] auto end = bytes.begin();
    ((end = std::ranges::copy(FieldAt<Struct, Index>::label, end).out), ...);
    return bytes;
  }();
  static constexpr ArgsWriter::Layout layout{{label_bytes.data(), label_bytes.size() - 1},
                                             &store_values};

  [[gnu::flatten]] static bool read_values(const Reader& values, [[maybe_unused]] Struct& into) {
    Reader in = values;
    return (FieldAt<Struct, Index>::read_value(in, into) && ...) && in.left() == 0;
  }

  [[gnu::always_inline]] static bool read_in_order(const PackedArgs& packed, Struct& into) {
    if (packed.labels == nullptr) return read_atoms(packed, into);
    return packed.labels->are(layout.labels) && read_values(packed.atoms, into);
  }

  static bool read_atoms(const PackedArgs& packed, [[maybe_unused]] Struct& into) {
    Reader in = packed.atoms;
    return packed.count == sizeof...(Index) && (FieldAt<Struct, Index>::read(in, into) && ...) &&
           in.left() == 0;
  }

  [[gnu::noinline]] static Result<void> read_in_any_order(const PackedArgs& packed,
                                                          [[maybe_unused]] Struct& into,
                                                          UnknownAtoms unknown) {
    static constexpr std::array<FieldShape, sizeof...(Index)> shapes{
        FieldAt<Struct, Index>::shape()...};
    std::array<Bytes, sizeof...(Index)> values{};
    auto matched = match_fields(packed, shapes, values, unknown);
    if (matched) (FieldAt<Struct, Index>::read_matched(values[Index], into), ...);
    return matched;
  }
};

/// Views are equal if what they show is.
template <typename T>
bool same_value(const T& one, const T& other) {
  if constexpr (std::is_same_v<T, ArgsView>) {
    return same_value(one.bytes(), other.bytes());
  } else if constexpr (std::equality_comparable<T>) {
    return one == other;
  } else {
    return std::ranges::equal(one, other, same_value<std::ranges::range_value_t<T>>);
  }
}

template <typename Struct>
bool same_fields(const Struct& one, const Struct& other) {
  return std::apply(
      [&](const auto&... fields) {
        return (same_value(one.*fields.member, other.*fields.member) && ...);
      },
      Struct::xrl_fields());
}

}  // namespace detail

/// The writer borrows `fields`.
template <typename Struct>
ArgsWriter pack(const Struct& fields) {
  using Fields = detail::Fields<Struct>;
  return {detail::field_count<Struct>, Fields::size(fields), &fields, &Fields::store,
          &Fields::layout};
}

/// Views in `into` borrow from `packed`.
template <typename Struct>
[[gnu::always_inline]] inline Result<void> unpack(const PackedArgs& packed, Struct& into,
                                                  UnknownAtoms unknown = UnknownAtoms::refuse) {
  if (detail::Fields<Struct>::read_in_order(packed, into)) [[likely]] {
    return {};
  }
  return detail::Fields<Struct>::read_in_any_order(packed, into, unknown);
}

/// A copy of a handler's arguments whose views stay valid, for a handler that answers later.
template <typename Struct>
class Kept {
 public:
  explicit Kept(const Struct& fields) : atoms_(pack(fields)) {
    unpack(atoms_.view().packed(), fields_).value();
  }
  Kept(Kept&&) noexcept = default;
  Kept& operator=(Kept&&) noexcept = default;
  Kept(const Kept&) = delete;
  Kept& operator=(const Kept&) = delete;
  ~Kept() = default;

  const Struct& operator*() const { return fields_; }
  const Struct* operator->() const { return &fields_; }

 private:
  Args atoms_;
  Struct fields_{};
};

}  // namespace xipc
