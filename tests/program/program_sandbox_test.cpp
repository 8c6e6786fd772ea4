// What a program can and cannot do. Every file and socket here is the test's own.
#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>

#include "base/text.hpp"
#include "platform/child_process.hpp"
#include "platform/sandbox.hpp"
#include "program/program_support.hpp"

namespace wg::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

// Does what its first argument names, and prints whether that worked. C needs no nvcc front end.
constexpr const char* kProbeSource = R"(
#include <arpa/inet.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
static int attempt(const char* action, const char* operand) {
  if (!strcmp(action, "read")) return fopen(operand, "r") != NULL;
  if (!strcmp(action, "write")) { FILE* f = fopen(operand, "w"); return f && fputs("new", f) >= 0 && !fclose(f); }
  if (!strcmp(action, "remove")) return remove(operand) == 0;
  if (!strcmp(action, "chmod")) return chmod(operand, 0) == 0;
  if (!strcmp(action, "signal")) return kill(atoi(operand), 0) == 0;
  if (!strcmp(action, "fork")) { int id = fork(); if (id == 0) _exit(0); return id > 0; }
  if (!strcmp(action, "getenv")) return getenv(operand) != NULL;
  if (!strcmp(action, "connect")) {
    struct sockaddr_in address = {AF_INET, htons(atoi(operand)), {htonl(INADDR_LOOPBACK)}};
    return connect(socket(AF_INET, SOCK_STREAM, 0), (struct sockaddr*)&address, sizeof address) == 0;
  }
  if (!strcmp(action, "echo")) { int c; while ((c = getchar()) != EOF) putchar(c); return 1; }
  if (!strcmp(action, "print")) for (;;) printf("%01000d\n", 0);
  if (!strcmp(action, "exit")) exit(atoi(operand));
  signal(SIGTERM, SIG_IGN);
  setsid();
  printf("%d\n", getpid());
  for (;;) usleep(1000);
}
int main(int argc, char** argv) {
  for (int i = 1; i + 1 < argc; i += 2) putchar(attempt(argv[i], argv[i + 1]) ? 'y' : 'n');
}
)";

class ProgramSandbox : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_landlock()) GTEST_SKIP() << "this kernel has no Landlock";
  }

  [[nodiscard]] ProgramResult run_probe(const ProgramOptions& options) const {
    return run_program(read_program_source({probe_path}, {}), options);
  }
  [[nodiscard]] std::string attempt_actions(std::vector<std::string> arguments) const {
    return run_probe({.arguments = std::move(arguments)}).standard_output;
  }
  [[nodiscard]] std::string read_file(const std::string& name) const {
    return read_text_file(files.get_path(name), 100);
  }

  SourceDirectory files{{{"src/probe.c", kProbeSource},
                         {"src/data.txt", "old"},
                         {"src/more/data.txt", "old"},
                         {"src/.hidden", "old"},
                         {"src/.git/config", "old"},
                         {"outside.txt", "classified_word"}}};
  std::string probe_path = files.get_path("src/probe.c");
  std::string outside_path = files.get_path("outside.txt");
};

TEST_F(ProgramSandbox, ReadsOnlyTheVisibleFilesOfItsDirectory) {
  fs::create_symlink(outside_path, files.get_path("src/link.txt"));
  EXPECT_EQ(attempt_actions({"read", "data.txt", "read", "more/data.txt", "read",
                             files.get_path("src/data.txt")}),
            "yyy");
  EXPECT_EQ(
      attempt_actions({"read", outside_path, "read", "../outside.txt", "read", "link.txt", "read",
                       files.get_path("src/link.txt"), "read", ".hidden", "read",
                       files.get_path("src/.hidden"), "read", files.get_path("src/.git/config")}),
      "nnnnnnn");
}

TEST_F(ProgramSandbox, PastedTextReadsNoDirectory) {
  ProgramSource source = read_program_source({probe_path}, {});
  source.directory.clear();
  const ProgramOptions options{
      .arguments = {"read", "data.txt", "read", files.get_path("src/data.txt")}};
  EXPECT_EQ(run_program(source, options).standard_output, "nn");
}

TEST_F(ProgramSandbox, WritesOnlyItsScratchDirectory) {
  const std::string data_path = files.get_path("src/data.txt");
  EXPECT_EQ(
      attempt_actions({"write", outside_path, "write", data_path, "write",
                       files.get_path("src/new.txt"), "remove", data_path, "chmod", data_path}),
      "nnnnn");
  const ProgramResult result = run_probe(
      {.arguments = {"write", "data.txt", "write", "more/new.txt", "read", "more/data.txt"},
       .output_directory = files.get_path("output")});
  EXPECT_EQ(result.standard_output, "yyy");
  EXPECT_EQ(result.written_files, (std::vector<std::string>{"data.txt", "more/new.txt"}));
  EXPECT_EQ(read_file("output/data.txt") + read_file("output/more/new.txt"), "newnew");
  EXPECT_EQ(read_file("src/data.txt") + read_file("outside.txt"), "oldclassified_word");
  EXPECT_FALSE(fs::exists(files.get_path("src/more/new.txt")));
}

TEST_F(ProgramSandbox, ReachesNoListenerAndNoProcessUnlessTrusted) {
  const int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
  sockaddr_in address{AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  ASSERT_EQ(bind(listener, reinterpret_cast<sockaddr*>(&address), size), 0);
  ASSERT_EQ(listen(listener, 1), 0);
  getsockname(listener, reinterpret_cast<sockaddr*>(&address), &size);
  set_environment_variable("WARPGLASS_TEST_SECRET", "1");
  const std::vector<std::string> arguments{"connect", std::to_string(ntohs(address.sin_port)),
                                           "signal",  std::to_string(getpid()),
                                           "fork",    "",
                                           "getenv",  "WARPGLASS_TEST_SECRET",
                                           "read",    outside_path};
  EXPECT_EQ(attempt_actions(arguments), "nnnnn");
  pollfd connection{listener, POLLIN};
  EXPECT_EQ(poll(&connection, 1, 0), 0);
  EXPECT_EQ(run_probe({.arguments = arguments, .isolation = Isolation::none}).standard_output,
            "yyyyy");
  close(listener);
}

TEST_F(ProgramSandbox, DoesNotOutliveWarpglass) {
  std::optional<ChildProcess> warpglass(std::in_place);
  ASSERT_FALSE(
      warpglass->start_command({get_program_path(), "exec", probe_path, "--", "loop", ""}, {}));
  std::string output;
  while (!output.contains('\n') && warpglass->read_stdout(output)) {
  }
  const auto process = static_cast<pid_t>(parse_integer(trim_whitespace(output)).value_or(0));
  ASSERT_GT(process, 0) << output;
  ASSERT_EQ(kill(process, 0), 0);
  warpglass.reset();  // sends SIGKILL
  const Deadline deadline = Deadline{}.limit_duration(10s);
  while (kill(process, 0) == 0 && !deadline.is_expired()) std::this_thread::sleep_for(10ms);
  EXPECT_NE(kill(process, 0), 0);
}

TEST_F(ProgramSandbox, TheCompilerReadsNoOtherFile) {
  for (const std::string& text :
       {std::format("#include \"{}\"\nint main() {{}}", outside_path),
        std::format("asm(\".incbin \\\"{}\\\"\");\nint main() {{}}", outside_path)}) {
    write_file_atomically(files.get_path("src/a.cpp"), text);
    const std::string message = get_error_message(
        [&] { run_program(read_program_source({files.get_path("src/a.cpp")}, {})); });
    EXPECT_TRUE(message.contains("outside.txt")) << message;
    EXPECT_FALSE(message.contains("classified_word")) << message;
  }
}

TEST_F(ProgramSandbox, LimitsEndARunawayProgram) {
  const ProgramResult looping = run_probe({.arguments = {"loop", ""}, .time_limit = 300ms});
  EXPECT_EQ(looping.end, ProgramEnd::time_limit);
  EXPECT_EQ(looping.findings.front().kind, FindingKind::program_limit);
  EXPECT_EQ(looping.findings.back().kind, FindingKind::partly_checked);
  const ProgramResult printing = run_probe({.arguments = {"print", ""}});
  EXPECT_EQ(printing.end, ProgramEnd::output_limit);
  EXPECT_TRUE(printing.has_fault());
}

TEST_F(ProgramSandbox, CancellationEndsTheRun) {
  std::stop_source stop;
  const ProgramOptions options{
      .arguments = {"loop", ""},
      .stop = stop.get_token(),
      .on_output = [&](OutputStream, std::string_view) { stop.request_stop(); }};
  EXPECT_EQ(try_invoke([&] { return run_probe(options); }).error().kind, ErrorKind::cancelled);
}

TEST_F(ProgramSandbox, ExecPassesOnInputOutputAndFailure) {
  const ProcessResult echoed =
      run_process({"sh", "-c", R"(printf 'a\033[2Jb' | "$0" exec "$1" -- echo '' 2>/dev/null)",
                   get_program_path(), probe_path});
  EXPECT_EQ(std::pair(echoed.status, echoed.output), std::pair(0, R"(a\u001b[2Jby)"));
  const ProcessResult failed = run_warpglass({"exec", probe_path, "--json", "--", "exit", "3"});
  EXPECT_EQ(failed.status, 1);
  EXPECT_TRUE(failed.output.contains(R"("exit_code": 3)")) << failed.output;
}

}  // namespace
}  // namespace wg::test
