#include "worker/compile_client.hpp"

#include "base/limits.hpp"
#include "base/text.hpp"
#include "platform/files.hpp"
#include "worker/connection.hpp"

namespace wg {
namespace {

class CompileClient {
 public:
  explicit CompileClient(Precompile precompile) : precompile_(precompile) {}

  CompileReply compile_source(const CompileRequest& request, const std::stop_token& shutdown) {
    if (!connection_ || !connection_->is_alive()) {
      connection_.reset();
      // Precompiled headers are valid only in the process that created them, and are optional.
      if (precompile_ == Precompile::yes)
        std::ignore = try_invoke([&] { temp_directory_.emplace(); });
      connection_.emplace(ConnectionOptions{.title = "the compiler"}, shutdown);
    }
    const WorkerCompileRequest worker_request{
        request, temp_directory_ ? temp_directory_->get_path().string() : ""};
    WorkerConnection& connection = *connection_;
    Result<CompileReply> reply = try_invoke([&] {
      return connection.send_request<CompileReply>(worker_request, limits::kCompileTimeout,
                                                   shutdown);
    });
    if (reply) return *std::move(reply);
    if (!is_one_of(reply.error().kind, {ErrorKind::worker_lost, ErrorKind::deadline}))
      throw Error(reply.error());
    throw_error(ErrorKind::compile_error,
                "{}. A compile may take {} s and {}; look for a runaway template or macro",
                reply.error().message, limits::kCompileTimeout.count(),
                format_bytes(limits::kMaxCompileMemoryBytes));
  }

 private:
  Precompile precompile_;
  std::optional<TemporaryDirectory> temp_directory_;
  std::optional<WorkerConnection> connection_;
};

}  // namespace

KernelCompiler::Backend make_worker_backend(std::stop_token shutdown, Precompile precompile) {
  return [client = std::make_shared<CompileClient>(precompile),
          shutdown_token = std::move(shutdown)](const CompileRequest& request) {
    return client->compile_source(request, shutdown_token);
  };
}

}  // namespace wg
