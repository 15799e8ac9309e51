// Run by the build, on stock XORP's libraries. The adapter takes the layout of XORP's classes from
// its source folder, which may not be what the build was made from. So the libraries construct each
// class here, and the headers must agree with the result. It then writes, as a source file, what
// the adapter must know of this build and no header tells.

#include <array>
#include <cstdio>

#include "adapter/xorp/list_members.hh"

namespace {

constexpr unsigned char untouched = 0xa5;

void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "XORP's headers do not match its build, in %s; check xorp_source=\n", what);
  std::_Exit(EXIT_FAILURE);
}

/// It is never destroyed, which with the wrong layout would not be safe.
template <typename T, typename... Arguments>
T& construct(const char* name, Arguments&&... arguments) {
  alignas(T) static std::array<unsigned char, sizeof(T) + 4096> memory;
  memory.fill(untouched);
  T& object = *::new (memory.data()) T(std::forward<Arguments>(arguments)...);
  require(std::all_of(memory.begin() + sizeof(T), memory.end(),
                      [](unsigned char byte) { return byte == untouched; }),
          name);
  return object;
}

void check_atoms() {
  const Xrl& xrl = construct<Xrl>("Xrl", "finder://one/two?a:ipv4net=10.0.0.0/8&b:list=:u32=7");
  require(xrl.target() == "one" && xrl.command() == "two", "Xrl");
  require(xrl.args().end() - xrl.args().begin() == 2, "XrlArgs or XrlAtom");
  const XrlAtom& atom = *std::next(xrl.args().begin());
  require(&atom == &xrl.args()[1] && atom.type() == xrlatom_list && atom.name() == "b", "XrlAtom");
  XrlAtomList& list = construct<XrlAtomList>("XrlAtomList", std::string(":u32=7"));
  require(
      xipc::adapter::size_of(list) == 1 && &xipc::adapter::members_of(list).front() == &list.get(0),
      "XrlAtomList");
}

void ignore_event(XorpFd /*descriptor*/, IoEventType /*type*/) {}

void check_selector() {
  SystemClock clock;
  SelectorList& selector = construct<SelectorList>("SelectorList", &clock);
  selector.add_ioevent_cb(STDERR_FILENO, IOT_WRITE, callback(ignore_event));
  require(selector.descriptor_count() == 1, "SelectorList");
}

/// It contacts no finder, since the event loop never runs.
void check_router(EventLoop& loop) {
  XrlRouter& router = construct<XrlRouter>("XrlRouter", loop, "probe", IPv4::LOOPBACK(), 1);
  require(&router.eventloop() == &loop && !router.finalized(), "XrlRouter");
  require(router.class_name() == "probe" && router.instance_name().starts_with("probe-"),
          "XrlRouter");
  router.finalize();
  require(router.finalized(), "XrlRouter");
}

std::string default_family(EventLoop& loop) {
  struct Probe : XrlStdRouter {
    explicit Probe(EventLoop& loop) : XrlStdRouter(loop, "probe", IPv4::LOOPBACK(), 1, false) {}
    [[nodiscard]] std::string family() const { return _listeners.back()->protocol(); }
  };
  return Probe(loop).family();
}

}  // namespace

int main() {
  check_atoms();
  check_selector();
  EventLoop& loop = construct<EventLoop>("EventLoop");
  check_router(loop);
  std::printf("namespace xipc::adapter { extern const char* const stock_family = \"%s\"; }\n",
              default_family(loop).c_str());
  std::fflush(stdout);
  std::_Exit(EXIT_SUCCESS);
}
