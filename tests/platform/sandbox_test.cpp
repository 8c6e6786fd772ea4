// The sandbox, alone and around the compiler. Every file and socket here is the test's own.
#include "platform/sandbox.hpp"

#include <fcntl.h>
#include <seccomp.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "base/text.hpp"
#include "platform/files.hpp"
#include "support/gpu_support.hpp"
#include "worker/compile_client.hpp"
#include "worker/gpu_client.hpp"

namespace wg::test {
namespace {

namespace fs = std::filesystem;

// Makes this thread and its child processes see a kernel without Landlock.
void disable_landlock() {
  scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
  seccomp_rule_add_array(filter, SCMP_ACT_ERRNO(ENOSYS),
                         seccomp_syscall_resolve_name("landlock_create_ruleset"), 0, nullptr);
  seccomp_load(filter);
  seccomp_release(filter);
  ASSERT_FALSE(has_landlock());
}

bool can_open(const fs::path& path, int flags) { return open(path.c_str(), flags, 0600) >= 0; }

class Sandbox : public testing::Test {
 protected:
  Sandbox() {
    for (const char* name : {"readable", "readable-not", "writable"}) {
      fs::create_directory(root / name);
      write_file_atomically(root / name / "file.h", "classified_word\n");
    }
  }

  // Returns a bit for each check that failed in a sandboxed child process.
  [[nodiscard]] int run_checks(bool guard_paths) const {
    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child == 0) {
      if (guard_paths) disable_landlock();
      enter_sandbox({{root / "readable"}, {root / "writable"}, 1LL << 40, 1 << 20, guard_paths});
      rlimit file_size{};
      getrlimit(RLIMIT_FSIZE, &file_size);
      const std::array results = {
          can_open(root / "readable/file.h", O_RDONLY),
          can_open(root / "writable/new.h", O_WRONLY | O_CREAT),
          !can_open(root / "readable/file.h", O_WRONLY) &&
              !can_open(root / "readable/new.h", O_RDONLY | O_CREAT) &&
              unlink((root / "readable/file.h").c_str()) != 0,
          !can_open(secret, O_RDONLY) &&
              !can_open(root / "readable/../readable-not/file.h", O_RDONLY),
          symlink(secret.c_str(), (root / "writable/link").c_str()) != 0,
          socket(AF_INET, SOCK_STREAM, 0) < 0 && socket(AF_UNIX, SOCK_STREAM, 0) < 0,
          kill(parent, 0) != 0 && fork() < 0,
          file_size.rlim_max == 1 << 20};
      int failures = 0;
      for (std::size_t index = 0; index < results.size(); ++index)
        failures |= results[index] ? 0 : 1 << index;
      std::_Exit(failures);
    }
    int status = 0;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  // The requests go straight to the worker, so no step that reads the text can be what stops them.
  void expect_compiler_is_confined() const {
    const auto compile = make_worker_backend();
    const auto get_output = [&](const std::string& text) {
      const CompileReply reply =
          compile({.text = replace_all(text, "@", secret.string()) + "\n__global__ void k() {}",
                   .arch = "compute_75"});
      return reply.log + reply.ptx;
    };
    EXPECT_MENTIONS(get_output("#include <cuda_fp16.h>"), ".entry");
    for (const char* text :
         {"#include \"@\"", "%:include \"@\"", "#inc\\\nlude \"@\"",
          "#define NAME \"@\"\n#include NAME", "#include <../../../../../../../../../../..@>",
          "const char text[] = {\n#embed \"@\"\n};", "#line 1 \"@\"\nint error = ;"}) {
      const std::string output = get_output(text);
      EXPECT_MENTIONS(output, "error");
      EXPECT_FALSE(output.contains("classified_word")) << text << "\n" << output;
    }
    EXPECT_MENTIONS(get_output("#if __has_include(\"@\")\n#error visible\n#endif"), ".entry");
  }

  TemporaryDirectory scratch;
  fs::path root = scratch.get_path();
  fs::path secret = root / "readable-not/file.h";
};

TEST_F(Sandbox, LandlockAndSeccompConfineAProcess) {
  if (!has_landlock()) GTEST_SKIP() << "this kernel has no Landlock";
  EXPECT_EQ(run_checks(false), 0);
}

TEST_F(Sandbox, ThePathGuardConfinesAProcessWithoutLandlock) { EXPECT_EQ(run_checks(true), 0); }

TEST_F(Sandbox, RefusesToRunWithNeitherLandlockNorThePathGuard) {
  std::jthread([] {
    disable_landlock();
    EXPECT_MENTIONS(get_error_message([] { enter_sandbox({}); }), "no Landlock");
  }).join();
}

TEST_F(Sandbox, TheCompilerReadsOnlyTheToolkit) { expect_compiler_is_confined(); }

TEST_F(Sandbox, TheCompilerReadsOnlyTheToolkitWithoutLandlock) {
  std::jthread([&] {
    disable_landlock();
    expect_compiler_is_confined();
  }).join();
}

TEST_F(Sandbox, TheGpuWorkersCompilerIsConfinedToo) {
  GpuClient gpu({make_mock_worker_command()});
  const std::string message = get_error_message([&] {
    gpu.send_request<Placement>(
        LoadRequest{.source = {.text = std::format("%:include \"{}\"\n", secret.string()),
                               .arch = "compute_75"}});
  });
  EXPECT_MENTIONS(message, "does not compile for this GPU");
  EXPECT_FALSE(message.contains("classified_word")) << message;
}

TEST(Toolkit, OneBeforeCuda126IsRefusedByVersion) {
  const TemporaryDirectory root;
  fs::create_directory(root.get_path() / "lib64");
  for (const char* name : {"libnvrtc.so.12", "libnvrtc-builtins.so.12.4"})
    write_file_atomically(root.get_path() / "lib64" / name, "");
  const ProcessResult result = run_warpglass({"analyze"}, {{"WARPGLASS_CUDA", root.get_path()}});
  EXPECT_EQ(result.status, 2);
  EXPECT_MENTIONS(result.output,
                  std::format("CUDA 12.4 in {} is too old", root.get_path().string()));
}

}  // namespace
}  // namespace wg::test
