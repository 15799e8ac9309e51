// xipc._core: what the package's Python code is built on. xipc/_core.pyi declares it.

#include <fmt/ranges.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "engine.hh"
#include "libxipc/base/environment.hh"
#include "libxipc/finder/server.hh"
#include "libxipc/version.hh"
#include "tools/signatures/description.hh"
#include "tools/signatures/suggestion.hh"

namespace xipc::python {
namespace {

using tools::MethodInfo;

/// A finder on a free port of loopback.
class Finder {
 public:
  Finder() : live_(std::make_unique<Live>()) {}

  [[nodiscard]] std::uint16_t port() const { return live_->server.addresses().front().port; }
  [[nodiscard]] bool is_open() const { return live_.is_open(); }
  [[nodiscard]] int descriptor() const { return live_->loop.descriptor(); }
  [[nodiscard]] Seconds time_to_step() const {
    return is_open() ? time_until(live_->loop.next_deadline()) : 0.0;
  }
  void step() {
    if (is_open()) live_->loop.step();
  }
  void close() { live_.close(); }

 private:
  struct Live {
    GuestLoop loop;
    finder::Server server{loop.context(), {.addresses = {{.host = "127.0.0.1", .port = 0}}}};
  };

  ProcessBound<Live> live_;
};

std::unique_ptr<Engine> make_engine(const std::string& class_name,
                                    const std::optional<std::string>& finder,
                                    const std::optional<std::string>& families, bool listen,
                                    bool enabled, const Callbacks& callbacks) {
  RouterOptions options = RouterOptions::from_environment();
  if (finder) options.finder.assign(*finder);
  options.families = families.value_or(options.families);
  options.listen = listen;
  options.start_enabled = enabled;
  // As for `xrl`: whoever runs a script wants to be told at once that there is no finder.
  if (!environment_has("XORP_FINDER_CONNECT_TIMEOUT_MS")) options.finder_connect_timeout = {};
  // The interpreter is the slow end, and gains more from whole batches than from polling.
  if (!environment_has("XIPC_SPIN_US")) options.spin_limit = {};
  return std::make_unique<Engine>(class_name, std::move(options), callbacks);
}

template <typename T>
py::class_<T> bind_loop(py::module_& module, const char* name) {
  return py::class_<T>(module, name)
      .def("is_open", &T::is_open)
      .def("descriptor", &T::descriptor)
      .def("time_to_step", &T::time_to_step)
      .def("step", &T::step)
      .def("close", &T::close);
}

void bind_errors(py::module_& module) {
  py::register_local_exception<SetupError>(module, "SetupError");
  module.def("printable", [](const py::bytes& text) { return printable(std::string_view(text)); });
  module.def("may_have_run",
             [](std::uint32_t code) { return Error{ErrorCode{code}}.may_have_run(); });
  module.def("error_text", [](std::uint32_t code, std::string note, std::string method) {
    return Error{ErrorCode{code}, std::move(note), std::move(method)}.to_string();
  });
}

void bind_signatures(py::module_& module) {
  py::class_<tools::Parameter>(module, "Parameter")
      .def_readonly("name", &tools::Parameter::name)
      .def_property_readonly("type", &tools::Parameter::type_text);

  py::class_<tools::Signature>(module, "Signature")
      .def_readonly("arguments", &tools::Signature::arguments)
      .def_readonly("values", &tools::Signature::values)
      .def("__str__", &tools::Signature::to_string);

  py::class_<MethodInfo>(module, "MethodInfo")
      .def(py::init([](const std::string& text) {
        auto method = MethodInfo::parse(text);
        if (!method) throw py::value_error(printable(method.error().note));
        return std::move(*method);
      }))
      .def_property_readonly("name",
                             [](const MethodInfo& method) { return to_python(method.name); })
      .def_readonly("signature", &MethodInfo::signature)
      .def_property_readonly("doc", [](const MethodInfo& method) {
        return to_python(fmt::format("{}", fmt::join(method.doc, "\n")));
      });

  py::class_<tools::XrlsReading>(module, "XrlsFiles")
      .def(py::init(&tools::read_xrls_files))
      .def("faults",
           [](const tools::XrlsReading& reading) {
             std::vector<std::string> faults;
             std::ranges::transform(reading.faults, std::back_inserter(faults), printable);
             return faults;
           })
      .def("completed", [](const tools::XrlsReading& reading, const std::string& class_name,
                           std::vector<MethodInfo> methods) {
        tools::complete_from(reading.files, class_name, methods);
        return methods;
      });

  module.def("class_in", [](const std::string& name) { return to_python(class_in(name)); });
  module.def("means_no_such_method",
             [](std::uint32_t code) { return tools::means_no_such_method({ErrorCode{code}}); });
  module.def("described_methods", &tools::described_methods);
  module.def("registered_methods", &tools::registered_methods);
  module.def("suggestion", [](const std::string& typed, const std::vector<std::string>& names) {
    return printable(tools::suggestion(typed, names));
  });
  module.def("methods_named", [](const std::vector<MethodInfo>& methods, const std::string& name) {
    return tools::methods_named(methods, name);
  });
  module.def("choose_method", &tools::choose_method, py::return_value_policy::copy);
}

void bind_engine(py::module_& module) {
  py::class_<Callbacks>(module, "Callbacks")
      .def(py::init<py::object, py::object, py::object, py::object>());
  py::class_<Fields>(module, "Fields")
      .def(py::init<std::vector<tools::Parameter>, const std::vector<py::str>&>());
  py::class_<Method, std::shared_ptr<Method>>(module, "Method")
      .def(py::init<std::string, Fields, Fields>());
  const py::class_<Client> client(module, "Client");

  bind_loop<Finder>(module, "Finder").def(py::init<>()).def("port", &Finder::port);

  bind_loop<Engine>(module, "Engine")
      .def(py::init(&make_engine))
      .def("is_owner", &Engine::is_owner)
      .def("check", &Engine::check)
      .def("check_owner", &Engine::check_owner)
      .def("has_deliveries", &Engine::has_deliveries)
      .def("is_in_handler", &Engine::is_in_handler)
      .def("deliver", &Engine::deliver)
      .def("instance_name", &Engine::instance_name)
      .def("client", &Engine::client)
      .def("call", &Engine::call)
      .def("wait_for_room", &Engine::wait_for_room)
      .def("wait_until_ready", &Engine::wait_until_ready)
      .def("wait_for_target", &Engine::wait_for_target)
      .def("shutdown", &Engine::shutdown)
      .def("cancel", &Engine::cancel)
      .def("watch", &Engine::watch)
      .def("serve", &Engine::serve)
      .def("unsubscribe", &Engine::unsubscribe)
      .def("reply", &Engine::reply)
      .def("fail", [](Engine& engine, Id call, std::uint32_t code,
                      std::string note) { engine.fail(call, {ErrorCode{code}, std::move(note)}); })
      .def("on_given_up", &Engine::on_given_up)
      .def("set_enabled", &Engine::set_enabled)
      .def("set_status", [](Engine& engine, std::uint8_t status, std::string reason) {
        engine.set_status(ProcessStatus{status}, std::move(reason));
      });
}

}  // namespace
}  // namespace xipc::python

PYBIND11_MODULE(_core, module) {
  module.attr("VERSION") = XIPC_VERSION;
  xipc::python::bind_errors(module);
  xipc::python::bind_signatures(module);
  xipc::python::bind_engine(module);
}
