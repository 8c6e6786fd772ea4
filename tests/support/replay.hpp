// Stores the compiler's replies for one source, so that modified copies of it need no compiler.
#pragma once

#include "support/support.hpp"

namespace wg::test {

struct Replay {
  Experiment complete;
  CompileReply plain;
  CompileReply debug;

  // Throws as Pipeline::prepare does.
  static Replay record_compilation(const Experiment& experiment) {
    static const KernelCompiler::Backend kRealBackend = make_test_backend();
    Replay replay;
    Pipeline recording([&](const CompileRequest& request) {
      return (request.debug ? replay.debug : replay.plain) = kRealBackend(request);
    });
    replay.complete = recording.prepare_launch(experiment)->experiment;
    return replay;
  }

  [[nodiscard]] KernelCompiler::Backend make_backend() const {
    return [this](const CompileRequest& request) { return request.debug ? debug : plain; };
  }

  // As if the compiler had not known these names.
  void fail_on_names(const std::vector<std::string>& names) {
    plain = {};
    for (const std::string& name : names) {
      plain.log +=
          std::format("{}(3): error: identifier \"{}\" is undefined\n", ptx::kSourceName, name);
    }
  }
};

}  // namespace wg::test
