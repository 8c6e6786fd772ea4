// Machines that lack something, or are unusual: each works, or gives one message that says what to
// do.
#include <unistd.h>

#include <csignal>
#include <reproc++/reproc.hpp>

#include "base/text.hpp"
#include "support/gpu_support.hpp"
#include "support/screen_support.hpp"

namespace wg::test {
namespace {

namespace fs = std::filesystem;

// Its header is large enough to be precompiled.
constexpr std::string_view kGroupsKernel =
    "#include <cooperative_groups.h>\n"
    "__global__ void k(float* a, float s) {\n"
    "  int i = cooperative_groups::this_thread_block().thread_rank();\n"
    "  a[i] = s * 1.5f;\n"
    "  if (i == 0) printf(\"%.2f\\n\", a[0]);\n"
    "}\n";

class Environment : public testing::Test {
 protected:
  [[nodiscard]] std::string get_path(const std::string& name) const {
    return directory.get_path() / name;
  }

  [[nodiscard]] std::vector<std::string> make_analyze_command(const std::string& name) const {
    write_file_atomically(get_path(name), kGroupsKernel);
    return {"analyze", get_path(name), "--grid", "1", "--block", "32", "--arg", "s=0.5"};
  }

  // No file may grow past 512 bytes.
  static ProcessResult run_on_full_disk(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(),
                     {"/bin/sh", "-c", R"(ulimit -f 1; exec "$0" "$@")", get_program_path()});
    return run_process(arguments);
  }

  [[nodiscard]] i64 count_files() const {
    return std::ranges::distance(fs::directory_iterator(directory.get_path()));
  }

  TemporaryDirectory directory;
};

TEST_F(Environment, WithNoNvrtcOneLineSaysWhereToGetIt) {
  const ProcessResult result =
      run_warpglass({"analyze"}, {{"WARPGLASS_CUDA", directory.get_path()}});
  EXPECT_EQ(result.status, 2);
  EXPECT_EQ(std::ranges::count(result.output, '\n'), 1) << result.output;
  EXPECT_MENTIONS(result.output, "Start warpglass with ./run");
}

TEST_F(Environment, DoctorNamesAllThatIsMissing) {
  write_file_atomically(get_path("plain"), "");
  const ProcessResult result = run_warpglass({"doctor", "--gpu-via", make_mock_worker_command(0)},
                                             {{"WARPGLASS_CUDA", directory.get_path()},
                                              {"PATH", directory.get_path()},
                                              {"__EGL_VENDOR_LIBRARY_FILENAMES", get_path("none")},
                                              {"XDG_STATE_HOME", get_path("plain")},
                                              {"TMPDIR", get_path("plain")}});
  EXPECT_EQ(result.status, 0);
  for (const char* name : {"toolkit", "gpu", "display", "opengl", "ffmpeg", "state", "temporary"})
    EXPECT_MENTIONS(result.output, std::format("no  {} ", name));
}

TEST_F(Environment, AFullDiskLeavesTheOldFileWhole) {
  for (const auto& [command, name] : {std::pair{"export", "old.cu"}, std::pair{"render", "old.png"},
                                      std::pair{"render", "old.svg"}}) {
    write_file_atomically(get_path(name), "old");
    const ProcessResult result =
        run_on_full_disk({command, "--shape", "64x2", "-o", get_path(name)});
    EXPECT_EQ(result.status, 2);
    EXPECT_MENTIONS(result.output, "free some space");
    EXPECT_EQ(read_text_file(get_path(name), 100), "old");
  }
  EXPECT_EQ(count_files(), 3);
}

TEST_F(Environment, AFullDiskLeavesTheOldRecordingWhole) {
  const auto make_record_command = [&](const char* shape) -> std::vector<std::string> {
    write_file_atomically(get_path("k.cu"), make_doubling_experiment().source);
    return {"record",
            get_path("k.cu"),
            "--gpu-via",
            make_mock_worker_command(),
            "-o",
            get_path("times.json"),
            "--arg",
            "a=[1000]",
            std::format("--arg=n={}", shape)};
  };
  for (const char* n : {"100", "200", "300"})
    ASSERT_EQ(run_warpglass(make_record_command(n)).status, 0);
  const std::string before = read_text_file(get_path("times.json"), 1 << 20);
  EXPECT_MENTIONS(run_on_full_disk(make_record_command("400")).output, "free some space");
  EXPECT_EQ(read_text_file(get_path("times.json"), 1 << 20), before);
}

TEST_F(Environment, OutputThatCannotBeWrittenIsAnError) {
  for (const char* command : {"export", "analyze", "list"}) {
    const ProcessResult result =
        run_process({"/bin/sh", "-c", R"("$0" "$1" >/dev/full)", get_program_path(), command});
    EXPECT_EQ(result.status, 2) << command;
    EXPECT_MENTIONS(result.output, "cannot write the output");
  }
}

TEST_F(Environment, ACompileNeedsNoTemporaryFiles) {
  EXPECT_MENTIONS(run_on_full_disk(make_analyze_command("k.cu")).output, "0.75");
  EXPECT_MENTIONS(
      run_warpglass(make_analyze_command("k.cu"), {{"TMPDIR", get_path("none")}}).output, "0.75");
}

TEST_F(Environment, AReadOnlyFileIsNotReplaced) {
  if (geteuid() == 0) GTEST_SKIP() << "root may write to any file";
  write_file_atomically(get_path("handout"), "old");
  fs::permissions(get_path("handout"), fs::perms::owner_read);
  EXPECT_MENTIONS(get_error_message([&] { write_file_atomically(get_path("handout"), "new"); }),
                  "Permission denied");
}

TEST_F(Environment, WithNowhereToKeepWorkTheScreenSaysSoAndGoesOn) {
  const std::string before = get_environment_variable("XDG_STATE_HOME");
  write_file_atomically(get_path("plain"), "");
  setenv("XDG_STATE_HOME", get_path("plain").c_str(), 1);
  {
    Screen screen;
    screen.session.restore_state();
    EXPECT_TRUE(wait_until([&] {
      screen.session.update_state();
      return screen.session.experiment.notice.contains("save it with Ctrl+S");
    }));
    screen.click_control("mapping down-column");
    EXPECT_MENTIONS(screen.get_snapshot().headline.headline, "1,024 bytes");
  }
  setenv("XDG_STATE_HOME", before.c_str(), 1);
}

TEST_F(Environment, PathsMayHaveSpacesAndAccents) {
  const std::string subdirectory = "Mes données, été (1)";
  fs::create_directory(get_path(subdirectory));
  const Settings variables{{"TMPDIR", get_path(subdirectory)}};
  EXPECT_MENTIONS(
      run_warpglass(make_analyze_command(subdirectory + "/noyau é.cu"), variables).output, "0.75");
  EXPECT_EQ(run_warpglass({"render", "--no-gpu", "--shape", "32x1", "--block", "32", "--size",
                           "320x180", "-o", get_path(subdirectory + "/-vidéo 1.gif")},
                          variables)
                .status,
            0);
  EXPECT_TRUE(fs::exists(get_path(subdirectory + "/-vidéo 1.gif")));
}

TEST_F(Environment, ADecimalCommaChangesNoNumber) {
  const Settings german{{"LOCPATH", directory.get_path()}, {"LC_ALL", "de_DE"}};
  run_process({"localedef", "-i", "de_DE", "-f", "ISO-8859-1", get_path("de_DE")});
  if (run_process({"locale", "decimal_point"}, german).output != ",\n")
    GTEST_SKIP() << "the sources of the de_DE locale are not installed";
  for (const std::vector<std::string>& arguments :
       {make_analyze_command("k.cu"),
        {"export", "--shape", "100x100"},  // small enough that no time limit cuts its sample
        {"time", "--json", "--gpu-via", make_mock_worker_command(0)}})
    EXPECT_EQ(run_warpglass(arguments, german).output, run_warpglass(arguments).output);
}

TEST_F(Environment, WhatAKilledProcessLeftIsRemovedByTheNextAndNothingElseIs) {
  const Settings variables{{"TMPDIR", directory.get_path()}};
  const TemporaryDirectory elsewhere;
  const fs::path slow_kernel = elsewhere.get_path() / "slow.cu";
  write_file_atomically(
      slow_kernel,
      "__global__ void k(volatile int* a) { for (int i = 0; i < 1 << 30; ++i) a[0] = i; }");
  reproc::options options;
  options.redirect.discard = true;
  options.stop = {{reproc::stop::kill, reproc::infinite}, {}, {}};
  reproc::process busy;
  ASSERT_FALSE(
      busy.start(prepend_environment({get_program_path(), "analyze", slow_kernel, "--exact",
                                      "--arg", "a=[1]:zeros", "--grid", "1", "--block", "1024"},
                                     variables),
                 options));
  // Once it has created a scratch directory, the root is locked.
  ASSERT_TRUE(wait_until([&] {
    return std::ranges::distance(fs::recursive_directory_iterator(directory.get_path())) == 2;
  }));
  kill(busy.pid().first, SIGSTOP);
  fs::create_directory(get_path("warpglass-backup"));
  const std::vector<std::string> quick{"analyze", "--shape", "32x1"};
  run_warpglass(quick, variables);
  EXPECT_EQ(count_files(), 2);
  ASSERT_FALSE(busy.kill());
  ASSERT_FALSE(busy.wait(reproc::infinite).second);
  run_warpglass(quick, variables);
  EXPECT_EQ(count_files(), 1);
  EXPECT_TRUE(fs::exists(get_path("warpglass-backup")));
}

}  // namespace
}  // namespace wg::test
