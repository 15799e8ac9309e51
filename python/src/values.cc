#include "values.hh"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <string>
#include <utility>

#include "python_calls.hh"
#include "tools/signatures/suggestion.hh"

namespace xipc::python {
namespace {

using tools::Parameter;

/// What is looked up once. It is never released, since the interpreter may be gone by then.
struct Known {
  static py::handle imported(const char* module, const char* name) {
    return py::object(py::module_::import(module).attr(name)).release();
  }

  py::handle ipv4 = imported("ipaddress", "IPv4Address");
  py::handle ipv6 = imported("ipaddress", "IPv6Address");
  py::handle ipv4net = imported("ipaddress", "IPv4Network");
  py::handle ipv6net = imported("ipaddress", "IPv6Network");
  py::handle error = imported("xipc._errors", "Error");
  py::handle list = imported("xipc._values", "List");
  py::handle reply = imported("xipc._values", "Reply");

  py::handle network_address = PyUnicode_InternFromString("network_address");
  py::handle packed = PyUnicode_InternFromString("packed");
  py::handle prefixlen = PyUnicode_InternFromString("prefixlen");
  py::handle scope_id = PyUnicode_InternFromString("scope_id");
};

const Known& known() {
  // A static's own guard could deadlock, because an import may let another thread take the GIL.
  static const Known* instance = nullptr;
  if (instance == nullptr) instance = new Known;
  return *instance;
}

/// One value on its way into an atom.
class Encoder {
 public:
  /// `list` is the encoder of the list that holds the value, at `index`.
  Encoder(py::handle value, const Parameter& parameter, const Encoder* list = nullptr,
          std::size_t index = 0)
      : value_(value), parameter_(parameter), list_(list), index_(index) {}

  void add_to(Args& args) const {
    const auto add = [&](const auto& value) { args.add(parameter_.name, value); };
    // clang-format off
    switch (parameter_.type) {
      case AtomType::i32: add(integer<std::int32_t>()); break;
      case AtomType::u32: add(integer<std::uint32_t>()); break;
      case AtomType::i64: add(integer<std::int64_t>()); break;
      case AtomType::u64: add(integer<std::uint64_t>()); break;
      case AtomType::fp64: add(real()); break;
      case AtomType::boolean: add(truth()); break;
      case AtomType::txt: add(std::string_view(text())); break;
      case AtomType::binary: add(bytes_of(std::string_view(binary()))); break;
      case AtomType::ipv4: add(address<Ipv4>(instance_of(known().ipv4))); break;
      case AtomType::ipv6: add(address<Ipv6>(instance_of(known().ipv6))); break;
      case AtomType::ipv4net: add(network<Ipv4>(instance_of(known().ipv4net))); break;
      case AtomType::ipv6net: add(network<Ipv6>(instance_of(known().ipv6net))); break;
      case AtomType::mac: add(mac()); break;
      case AtomType::list: add(members()); break;
      case AtomType::none: refuse("it has no type");
    }
    // clang-format on
  }

 private:
  [[nodiscard]] std::string place() const {
    return list_ == nullptr ? parameter_.name : fmt::format("{}[{}]", list_->place(), index_);
  }

  [[nodiscard]] unsigned depth() const { return list_ == nullptr ? 0 : list_->depth() + 1; }

  [[noreturn]] void refuse(std::string_view reason) const {
    throw py::value_error(
        fmt::format("{} does not fit {}: {}", place(), parameter_.type_text(), printable(reason)));
  }

  void require(bool has_right_type, std::string_view wanted) const {
    if (has_right_type) return;
    throw py::type_error(fmt::format("{} is declared {}, so it must be {}, not {}", place(),
                                     parameter_.type_text(), wanted,
                                     Py_TYPE(value_.ptr())->tp_name));
  }

  /// Takes the result of a call into Python, and reports a bad value under this one's name.
  py::object converted(PyObject* result) const {
    if (result != nullptr || PyErr_ExceptionMatches(PyExc_ValueError) == 0) return owned(result);
    const py::error_already_set failure;
    refuse(std::string(py::str(failure.value())));
  }

  [[nodiscard]] bool is_integer() const {
    return PyIndex_Check(value_.ptr()) != 0 && !py::isinstance<py::bool_>(value_);
  }

  template <typename T>
  [[nodiscard]] T integer() const {
    require(is_integer(), "an int");
    py::detail::make_caster<T> number;
    if (!number.load(converted(enter_python(PyNumber_Index, value_)), false)) {
      refuse(fmt::format("the range is {} to {}", std::numeric_limits<T>::min(),
                         std::numeric_limits<T>::max()));
    }
    return static_cast<T&>(number);
  }

  [[nodiscard]] double real() const {
    require(py::isinstance<py::float_>(value_) || is_integer(), "a float");
    py::detail::make_caster<double> number;
    if (!number.load(value_, true)) refuse("it is too large");
    return static_cast<double&>(number);
  }

  [[nodiscard]] bool truth() const {
    require(py::isinstance<py::bool_>(value_), "a bool");
    return value_.ptr() == Py_True;
  }

  [[nodiscard]] py::bytes text() const {
    require(py::isinstance<py::str>(value_), "a str");
    return converted(PyUnicode_AsEncodedString(value_.ptr(), "utf-8", "surrogateescape"));
  }

  [[nodiscard]] py::bytes binary() const {
    require(py::isinstance<py::bytes>(value_) || py::isinstance<py::bytearray>(value_) ||
                py::isinstance<py::memoryview>(value_),
            "bytes");
    return converted(PyBytes_FromObject(value_.ptr()));
  }

  [[nodiscard]] Mac mac() const {
    const auto parsed = Mac::parse(std::string_view(text()));
    if (!parsed) refuse(parsed.error().note);
    return *parsed;
  }

  /// The value as an instance of one of `ipaddress`'s classes, which also reads it from text.
  [[nodiscard]] py::object instance_of(py::handle type) const {
    if (py::isinstance(value_, type)) {
      // An interface counts as an address in Python, but its prefix length would be lost.
      if (!py::type::handle_of(value_).is(type) && py::hasattr(value_, "network")) {
        refuse("it is an interface; pass its .ip");
      }
      return py::reinterpret_borrow<py::object>(value_);
    }
    require(py::isinstance<py::str>(value_),
            fmt::format("an {}", reinterpret_cast<PyTypeObject*>(type.ptr())->tp_name));
    return converted(enter_python(PyObject_CallObject, type, py::make_tuple(value_)));
  }

  template <typename A>
  [[nodiscard]] A address(const py::object& instance) const {
    if constexpr (std::is_same_v<A, Ipv4>) {
      return A::from_integer(owned(enter_python(PyNumber_Long, instance)).cast<std::uint32_t>());
    } else {
      if (!attribute(instance, known().scope_id).is_none()) refuse("a zone cannot be sent");
      const py::bytes packed = attribute(instance, known().packed);
      Reader in = Reader::over(bytes_of(std::string_view(packed)));
      A result;
      if (!Codec<A>::read(in, result)) refuse("it is too short");
      return result;
    }
  }

  template <typename A>
  [[nodiscard]] Prefix<A> network(const py::object& instance) const {
    return {address<A>(attribute(instance, known().network_address)),
            attribute(instance, known().prefixlen).cast<unsigned>()};
  }

  [[nodiscard]] AtomType member_type() const {
    if (!py::isinstance(value_, known().list)) return parameter_.member_type;
    const std::string name = py::str(value_.attr("member_type"));
    const auto written = parse_atom_type(name);
    if (!written) refuse(excerpt(name) + " is not a type");
    if (parameter_.member_type != AtomType::none && parameter_.member_type != written) {
      refuse("it is a list of " + name);
    }
    return *written;
  }

  [[nodiscard]] Args members() const {
    require(py::isinstance<py::list>(value_) || py::isinstance<py::tuple>(value_), "a list");
    if (depth() >= default_max_nesting) {
      refuse(fmt::format("lists may be nested {} deep", default_max_nesting));
    }
    const Parameter member{.type = member_type()};
    Args atoms;
    for (const py::handle value : value_) {
      if (member.type == AtomType::none) {
        throw py::type_error(
            fmt::format("the signature does not give the type of the members of {}: name it, as in "
                        "xipc.List(\"u32\", [1, 2])",
                        place()));
      }
      Encoder(value, member, this, atoms.size()).add_to(atoms);
    }
    return atoms;
  }

  py::handle value_;
  const Parameter& parameter_;
  const Encoder* list_;
  std::size_t index_;
};

template <typename T>
T value_of(const AtomView& atom) {
  return atom.get<T>().value_or(T{});
}

py::bytes bytes_object(Bytes bytes) { return {text_of(bytes).data(), bytes.size()}; }

template <typename A>
py::object network_object(py::handle type, const Prefix<A>& network) {
  return call_python(type,
                     py::make_tuple(bytes_object(network.address().octets()), network.length()));
}

py::object decode_atom(const AtomView& atom, AtomType member_type = AtomType::none);

/// Where no signature gives the members' type, the list remembers it, so that it can be sent on.
py::list decode_list(const ArgsView& members, AtomType declared) {
  const bool is_plain = members.empty() || declared != AtomType::none;
  py::list values =
      is_plain ? py::list() : call_python(known().list, type_name(members.begin()->type));
  for (const AtomView& member : members) values.append(decode_atom(member));
  return values;
}

py::object decode_atom(const AtomView& atom, AtomType member_type) {
  // clang-format off
  switch (atom.has_value() ? atom.type : AtomType::none) {
    case AtomType::i32: return py::int_(value_of<std::int32_t>(atom));
    case AtomType::u32: return py::int_(value_of<std::uint32_t>(atom));
    case AtomType::i64: return py::int_(value_of<std::int64_t>(atom));
    case AtomType::u64: return py::int_(value_of<std::uint64_t>(atom));
    case AtomType::fp64: return py::float_(value_of<double>(atom));
    case AtomType::boolean: return py::bool_(value_of<bool>(atom));
    case AtomType::txt: return to_python(value_of<std::string_view>(atom));
    case AtomType::binary: return bytes_object(value_of<Bytes>(atom));
    case AtomType::ipv4: return call_python(known().ipv4, value_of<Ipv4>(atom).to_integer());
    case AtomType::ipv6: return call_python(known().ipv6, bytes_object(atom.value));
    case AtomType::ipv4net: return network_object(known().ipv4net, value_of<Ipv4Net>(atom));
    case AtomType::ipv6net: return network_object(known().ipv6net, value_of<Ipv6Net>(atom));
    case AtomType::mac: return to_python(value_of<Mac>(atom).to_string());
    case AtomType::list: return decode_list(value_of<ArgsView>(atom), member_type);
    case AtomType::none: break;
  }
  // clang-format on
  return py::none();
}

}  // namespace

py::str to_python(std::string_view text) {
  return owned(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "surrogateescape"));
}

py::object to_python(const Error& error) {
  return call_python(known().error, static_cast<std::uint32_t>(error.code), to_python(error.note),
                     to_python(error.method));
}

Fields::Fields(std::vector<Parameter> parameters, const std::vector<py::str>& names)
    : parameters_(std::move(parameters)), names_(names) {
  if (names_.size() != parameters_.size()) throw py::value_error("each parameter needs one name");
}

Args Fields::encode(const py::dict& values) const {
  if (values.size() != names_.size()) refuse_names(values);
  Args atoms;
  for (std::size_t i = 0; i < names_.size(); ++i) {
    const auto value =
        py::reinterpret_borrow<py::object>(PyDict_GetItem(values.ptr(), names_[i].ptr()));
    if (!value) refuse_names(values);
    Encoder(value, parameters_[i]).add_to(atoms);
  }
  return atoms;
}

void Fields::refuse_names(const py::dict& values) const {
  const std::vector<std::string> declared(names_.begin(), names_.end());
  const std::string signature = tools::Signature{.arguments = parameters_}.to_string();
  for (const auto& item : values) {
    const std::string name = py::str(item.first);
    if (std::ranges::find(declared, name) != declared.end()) continue;
    throw py::type_error(fmt::format("there is no {} in {}{}", printable(name), signature,
                                     tools::suggestion(name, declared)));
  }
  std::vector<std::string> missing;
  for (const py::str& name : names_) {
    if (!values.contains(name)) missing.emplace_back(name);
  }
  throw py::type_error(
      fmt::format("no value is given for {} in {}", fmt::join(missing, ", "), signature));
}

Result<Args> Fields::match(const PackedArgs& atoms) const {
  std::vector<FieldShape> shapes;
  shapes.reserve(parameters_.size());
  for (const auto& [name, type, member_type] : parameters_) {
    shapes.push_back({name, type, member_type});
  }
  std::vector<Bytes> values(shapes.size());
  if (const auto matched = match_fields(atoms, shapes, values); !matched) return matched.error();
  Args ordered;
  for (std::size_t i = 0; i < shapes.size(); ++i) {
    ordered.add(AtomView{shapes[i].type, shapes[i].name, values[i]});
  }
  return ordered;
}

py::dict Fields::decode(const ArgsView& atoms) const {
  py::dict values;
  decode_into(values, atoms);
  return values;
}

py::object Fields::decode_reply(const ArgsView& atoms) const {
  if (atoms.empty()) return py::none();
  py::object reply = known().reply();
  decode_into(owned(PyObject_GenericGetDict(reply.ptr(), nullptr)), atoms);
  return reply;
}

void Fields::decode_into(const py::dict& values, const ArgsView& atoms) const {
  std::size_t position = 0;
  for (const AtomView& atom : atoms) {
    std::size_t index = position++;
    const bool is_in_place =
        atom.name.empty() || (index < parameters_.size() && parameters_[index].name == atom.name);
    if (!is_in_place) {
      const auto named = std::ranges::find(parameters_, atom.name, &Parameter::name);
      index = static_cast<std::size_t>(named - parameters_.begin());
    }
    if (index < parameters_.size()) {
      values[names_[index]] = decode_atom(atom, parameters_[index].member_type);
    } else {
      values[to_python(atom.name.empty() ? fmt::format("_{}", index) : atom.name)] =
          decode_atom(atom);
    }
  }
}

}  // namespace xipc::python
