#include "adapter/xorp/daemon_handler.hh"

#include "adapter/xorp/atom_writer.hh"
#include "adapter/xorp/received_args.hh"

namespace xipc::adapter {
namespace {

/// What a daemon calls with its answer, at once or later.
class Answer final : public XorpCallback2<void, const XrlCmdError&, const XrlArgs*> {
 public:
  void dispatch(const XrlCmdError& error, const XrlArgs* values) override {
    if (const XrlErrorCode code = error.error_code(); code != OKAY) {
      responder.fail({static_cast<ErrorCode>(code), error.note()});
    } else {
      values != nullptr && values->size() != 0 ? responder.reply(writer_of(*values))
                                               : responder.reply();
    }
  }

  RawResponder responder;
};

/// If the exception in flight blames the arguments, why.
std::optional<std::string> fault_of_arguments() {
  try {
    throw;
  } catch (const XrlArgs::XrlAtomNotFound&) {
    return "an argument is missing, or has the wrong name";
  } catch (const XorpException& error) {
    // Lists are checked by the daemons themselves, and policy tags have an exception of their own.
    for (const char* kind : {"XrlAtom::WrongType", "XrlAtom::NoData", "XrlArgs::BadArgs",
                             "BadAtomType", "InvalidIndex", "PolicyTagsError"}) {
      if (error.what() == kind) return error.why();
    }
    return std::nullopt;
  } catch (...) {
    return std::nullopt;
  }
}

/// Daemons assert that there is a tag, and an assertion cannot be caught.
bool is_empty_policy_tags(const XrlAtom& atom) {
  return atom.type() == xrlatom_list && atom.name() == std::string_view("policytags") &&
         atom.has_data() && atom.list().size() == 0;
}

class DaemonHandler {
 public:
  DaemonHandler(const XrlCmdEntry& entry, LoopShare& loop) : entry_(entry), loop_(loop) {}

  void operator()(const PackedArgs& packed, RawResponder&& responder) {
    if (const auto read = args_.read(packed); !read) {
      responder.fail(read.error());
    } else if (std::ranges::any_of(std::as_const(args_), is_empty_policy_tags)) {
      responder.fail(bad_args("policytags must not be empty; 0 means no tag"));
    } else {
      dispatch(std::move(responder));
    }
    args_.trim();
  }

 private:
  void dispatch(RawResponder&& responder) {
    if (answer_.is_empty()) answer_ = XrlRespCallback(new Answer);
    RawResponder& pending = static_cast<Answer&>(*answer_).responder;
    pending = std::move(responder);
    try {
      entry_.dispatch(args_, answer_);
    } catch (...) {
      if (const auto fault = fault_of_arguments()) {
        pending.fail(bad_args(*fault));
      } else {
        pending.fail(command_failed("the handler threw"));
        loop_.throw_after_step(std::current_exception());
      }
    }
    // The callback serves the next call too, unless the daemon has kept it.
    if (pending || !answer_.is_only()) answer_.release();
  }

  XrlCmdEntry entry_;
  LoopShare& loop_;
  ReceivedArgs args_;
  XrlRespCallback answer_;
};

}  // namespace

Handler daemon_handler(const XrlCmdEntry& entry, LoopShare& loop) {
  return DaemonHandler(entry, loop);
}

}  // namespace xipc::adapter
