// The limits that the supervisor enforces, on the system's own tools.
#include "platform/supervision/supervised_process.hpp"

#include "platform/files.hpp"
#include "support/support.hpp"

namespace wg::test {
namespace {

ProcessOutcome::Kind run_supervised(const ProcessSpec& spec) {
  return SupervisedProcess(spec)
      .wait_for_exit(Deadline{}.limit_duration(std::chrono::seconds(20)),
                     [](bool, std::string_view) {})
      .kind;
}

TEST(SupervisedProcess, IsKilledAtItsResidentLimit) {
  EXPECT_EQ(run_supervised({.command = {"/bin/sh", "-c", "exec tail /dev/zero"},
                            .resident_limit_bytes = 32 << 20}),
            ProcessOutcome::Kind::memory_limit);
}

TEST(SupervisedProcess, IsKilledAtItsDiskLimit) {
  const TemporaryDirectory directory;
  EXPECT_EQ(
      run_supervised(
          {.command = {"/bin/sh", "-c",
                       "i=0; while [ $i -lt 200 ]; do : > $((i+=1)); done; sleep 20"},
           .working_directory = directory.get_path(),
           .sandbox = SandboxPolicy{.readable_directories = {"/usr", "/bin", "/lib", "/lib64"},
                                    .writable_directories = {directory.get_path()},
                                    .memory_limit_bytes = 1 << 30,
                                    .file_size_limit_bytes = 1 << 20,
                                    .profile = SandboxProfile::toolchain,
                                    .is_landlock_optional = true},
           .disk_limit_bytes = 1 << 20}),
      ProcessOutcome::Kind::disk_limit);
}

TEST(SupervisedProcess, ReportsACommandThatCannotStart) {
  EXPECT_TRUE(get_error_message([] {
                run_supervised({.command = {"/absent"}});
              }).contains("cannot execute /absent"));
}

}  // namespace
}  // namespace wg::test
