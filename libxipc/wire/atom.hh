#pragma once

#include <cstddef>
#include <iterator>
#include <optional>
#include <string_view>

#include "libxipc/base/api.hh"
#include "libxipc/base/result.hh"
#include "libxipc/wire/codec.hh"
#include "libxipc/wire/labels.hh"

namespace xipc {

/// One checked atom, borrowed from the bytes that hold it.
struct AtomView {
  AtomType type = AtomType::none;
  std::string_view name{};
  /// The value as it travels. Empty for an atom that has none.
  Bytes value{};

  [[nodiscard]] bool has_value() const { return !value.empty(); }

  /// The value, if it is a T.
  template <AtomValue T>
  [[nodiscard]] std::optional<T> get() const {
    T decoded{};
    Reader in = Reader::over(value, ~0U);
    if (type != Codec<T>::type || !Codec<T>::read(in, decoded)) return std::nullopt;
    return decoded;
  }
};

/// Atoms as a peer sent them, not checked yet. Read them with unpack() or ArgsView::check().
struct XIPC_API PackedArgs {
  std::uint32_t count = 0;
  Reader atoms{};
  /// If it is set, `atoms` has only the values that go with these.
  const BoundLabels* labels = nullptr;

  /// With the labels.
  [[nodiscard]] std::size_t size() const {
    return labels == nullptr ? atoms.left() : atoms.left() + labels->bytes.size();
  }

  /// The same, as whole atoms. They are borrowed for as long as these are.
  [[nodiscard]] PackedArgs labelled() const { return labels == nullptr ? *this : joined(); }

 private:
  [[nodiscard]] PackedArgs joined() const;
};

/// Checked atoms, borrowed: the arguments of a call, or the members of a list of any type.
class XIPC_API ArgsView {
 public:
  class Iterator {
   public:
    using value_type = AtomView;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    explicit Iterator(Bytes atoms) : rest_(Reader::over(atoms, ~0U)) { ++*this; }

    const AtomView& operator*() const { return atom_; }
    const AtomView* operator->() const { return &atom_; }
    Iterator& operator++();
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return atom_.type == AtomType::none; }

   private:
    Reader rest_;
    AtomView atom_;
  };

  ArgsView() = default;

  /// Fails with 101 and the cause unless `received` is exactly its count of well-formed atoms.
  static Result<ArgsView> check(const PackedArgs& received);

  [[nodiscard]] std::uint32_t size() const { return count_; }
  [[nodiscard]] bool empty() const { return count_ == 0; }
  [[nodiscard]] Iterator begin() const { return Iterator(atoms_); }
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

  [[nodiscard]] std::optional<AtomView> find(std::string_view name) const;

  /// The value of the atom with this name. Fails with 101 if it is missing or is not a T.
  template <AtomValue T>
  Result<T> get(std::string_view name) const {
    if (const auto atom = find(name)) {
      if (auto value = atom->get<T>()) return std::move(*value);
    }
    return not_found(name, Codec<T>::type);
  }

  [[nodiscard]] Bytes bytes() const { return atoms_; }
  [[nodiscard]] PackedArgs packed() const { return {count_, Reader::over(atoms_, ~0U)}; }

 private:
  friend class Args;
  friend struct Codec<ArgsView>;

  ArgsView(Bytes atoms, std::uint32_t count) : atoms_(atoms), count_(count) {}
  [[nodiscard]] Error not_found(std::string_view name, AtomType wanted) const;

  Bytes atoms_;
  std::uint32_t count_ = 0;
};

template <>
struct XIPC_API Codec<ArgsView> {
  static constexpr AtomType type = AtomType::list;
  static std::size_t size(const ArgsView& value) { return 4 + value.bytes().size(); }
  static std::uint8_t* write(std::uint8_t* out, const ArgsView& value) {
    return store_bytes(store_big_endian(out, value.size()), value.bytes());
  }
  static bool read(Reader& in, ArgsView& value) {
    const std::uint8_t* const end = end_of_list(in.at, in.end, in.max_nesting);
    if (end == nullptr) return false;
    value = ArgsView({in.at + 4, end}, load_big_endian<std::uint32_t>(in.at));
    in.at = end;
    return true;
  }

 private:
  /// Null if it is malformed. It takes no Reader, so that its callers can keep theirs in registers.
  static const std::uint8_t* end_of_list(const std::uint8_t* at, const std::uint8_t* end,
                                         unsigned max_nesting);
};

/// Steps over the value of an atom that has this tag. False if that is malformed.
bool skip_value_of(std::uint8_t tag, Reader& in);

/// Whether an atom may have this name: up to 65,535 of `A-Za-z0-9_-`.
XIPC_API bool is_atom_name(std::string_view name);

}  // namespace xipc
