#include "support/ptx_cache.hpp"

#include <fstream>
#include <random>

#include "platform/process.hpp"
#include "worker/compile_client.hpp"
#include "worker/protocol.hpp"

namespace wg::test {

KernelCompiler::Backend make_cached_backend(const std::filesystem::path& directory) {
  std::filesystem::create_directories(directory);
  return [directory, compile = make_worker_backend()](const CompileRequest& request) {
    // An entry is two lines: the key, which rules out hash collisions, and the reply.
    const std::string key = get_environment_variable("WARPGLASS_CUDA") +
                            encode_message(WorkerCompileRequest{.request = request});
    const auto path = directory / std::format("{:016x}", std::hash<std::string>()(key));
    std::ifstream entry(path);
    std::string cached_key;
    std::string cached_reply;
    if (std::getline(entry, cached_key) && cached_key + "\n" == key &&
        std::getline(entry, cached_reply))
      return std::get<CompileReply>(decode_message(cached_reply));

    const CompileReply reply = compile(request);
    const std::string temporary_path = std::format("{}.{}", path.string(), std::random_device()());
    if (std::ofstream(temporary_path) << key << encode_message(reply) << std::flush)
      std::filesystem::rename(temporary_path, path);
    return reply;
  };
}

}  // namespace wg::test
