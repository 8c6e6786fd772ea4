#include <future>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "support/gpu_support.hpp"
#include "worker/compile_client.hpp"

namespace wg::test {
namespace {

using namespace std::chrono_literals;

// A shell script in a worker's place. GREET stands for a correct greeting.
ConnectionOptions make_script_options(const std::string& script) {
  return {.command = {"/bin/sh", "-c", script},
          .environment = {{"GREET", encode_message(Handshake{})}}};
}

Diagnostic get_request_error(const std::string& script, const Message& request = HealthRequest{},
                             std::chrono::seconds time = 60s) {
  return try_invoke([&] {
           WorkerConnection(make_script_options(script)).send_request<GpuHealth>(request, time);
         })
      .error_or(Diagnostic{});
}

TEST(Protocol, ALaunchCrossesUnchanged) {
  const Launch launch =
      prepare_launch(make_catalogue_experiment({{"layout", "row-pointers"}, {"shape", "33x5"}}))
          ->launch;
  EXPECT_EQ(
      std::get<LoadRequest>(decode_message(encode_message(LoadRequest{.launch = launch}))).launch,
      launch);
}

TEST(Protocol, EveryByteCrossesUnchanged) {
  ByteBuffer bytes;
  for (int value = 0; value < 256; ++value) bytes.data.push_back(value);
  EXPECT_EQ(std::get<ByteBuffer>(decode_message(encode_message(bytes))).data, bytes.data);
}

TEST(Protocol, DamagedMessagesAreRefused) {
  for (const char* line : {"", "7", "{", R"({"what":{}})", R"({"open":{}})",
                           R"({"open":{"device":"x"}})", R"({"bytes":"zz"})"}) {
    EXPECT_EQ(try_invoke([&] { decode_message(line); }).error_or(Diagnostic{}).kind,
              ErrorKind::protocol)
        << line;
  }
}

TEST(WorkerConnection, ABannerIsPassedOnAndSkipped) {
  std::string messages;
  ConnectionOptions options = make_script_options(
      R"(printf 'Welcome\n\033[1m{ no line end '; printf %s "$GREET"; cat >/dev/null)");
  options.on_log_line = [&](const std::string& message) { messages += message; };
  EXPECT_TRUE(WorkerConnection(options).is_alive());
  EXPECT_EQ(messages, "Welcome");
}

TEST(WorkerConnection, AnotherVersionIsNamed) {
  const Diagnostic diagnostic =
      get_request_error(R"(echo '{"warpglass":{"version":"9.9","protocol":77}}'; cat >/dev/null)");
  EXPECT_EQ(diagnostic.kind, ErrorKind::version);
  EXPECT_MENTIONS(diagnostic.message, "9.9 (protocol 77)");
}

TEST(WorkerConnection, AWorkerThatEndsReportsItsStandardError) {
  const Diagnostic diagnostic = get_request_error("echo 'warpglass: not found' >&2; exit 127");
  EXPECT_EQ(diagnostic.kind, ErrorKind::worker_lost);
  EXPECT_MENTIONS(diagnostic.message, "status 127: warpglass: not found");
}

TEST(WorkerConnection, WritingToADeadWorkerIsAnError) {
  const TraceRequest large{.ptx = std::string(1 << 20, 'x')};
  EXPECT_EQ(get_request_error(R"(printf %s "$GREET"; head -c 9 >/dev/null)", large).kind,
            ErrorKind::worker_lost);
}

TEST(WorkerConnection, ASilentWorkerIsStoppedAtTheDeadline) {
  EXPECT_EQ(get_request_error(R"(printf %s "$GREET"; exec sleep 600)", HealthRequest{}, 1s).kind,
            ErrorKind::deadline);
}

TEST(WorkerConnection, AMalformedReplyClosesTheConnection) {
  EXPECT_EQ(get_request_error(R"(printf %s "$GREET"; echo nonsense; cat >/dev/null)").kind,
            ErrorKind::protocol);
  EXPECT_EQ(get_request_error(R"(printf %s "$GREET$GREET"; cat >/dev/null)").kind,
            ErrorKind::protocol);
}

TEST(WorkerConnection, AnEndlessLineIsCutOff) {
  const auto script = std::format(R"(printf %s "$GREET"; head -c {} /dev/zero; cat >/dev/null)",
                                  limits::kMaxMessageBytes + 1);
  EXPECT_MENTIONS(get_request_error(script).message, "over the limit");
}

TEST(Worker, EndsWhenItsInputCloses) {
  const ProcessResult result =
      run_process({"/bin/sh", "-c", "true | \"$0\" worker", get_program_path()});
  EXPECT_EQ(result.status, 0);
  EXPECT_EQ(result.output, encode_message(Handshake{}));
}

TEST(Worker, GoesOnAfterAnInvalidRequest) {
  WorkerConnection connection({});
  EXPECT_EQ(get_error_message([&] { connection.send_request<TimeSamples>(TimingRequest{}, 60s); }),
            "no GPU is open");
  EXPECT_EQ(get_error_message([&] { connection.send_request<TimeSamples>(TimeSamples{}, 60s); }),
            "the message is not a request");
  const WorkerCompileRequest compile_request{
      {.text = "__global__ void k() {}", .arch = "compute_75"}};
  EXPECT_MENTIONS(connection.send_request<CompileReply>(compile_request, 60s).ptx, ".entry");
}

TEST(Worker, IsFoundByACommandThatPassesThePathOn) {
  const LocalMock mock;
  EXPECT_EQ(GpuClient({"env"}).get_info().name, "Mock GPU 0");
}

// Meanwhile a shell script starts in place of each worker. {0} stands for the real program.
class WorkerScript {
 public:
  explicit WorkerScript(const std::string& text) {
    write_file_atomically(path_,
                          "#!/bin/sh\n" + replace_all(text, "{0}", get_program_path().string()));
    std::filesystem::permissions(path_, std::filesystem::perms::owner_all);
    setenv("WARPGLASS_PROGRAM", path_.c_str(), 1);
  }
  ~WorkerScript() { setenv("WARPGLASS_PROGRAM", get_program_path().c_str(), 1); }
  WorkerScript(const WorkerScript&) = delete;
  WorkerScript& operator=(const WorkerScript&) = delete;

  [[nodiscard]] std::string get_path() const { return path_; }

 private:
  TemporaryDirectory directory_;
  std::filesystem::path path_ = directory_.get_path() / "worker";
};

TEST(Compiler, IsReplacedAfterItDies) {
  // The first worker that this script starts ends without an answer.
  const WorkerScript script(
      "mkdir \"$0.ran\" 2>/dev/null && exec '{0}' worker </dev/null\nexec '{0}' worker\n");
  const auto compile = make_worker_backend();
  const CompileRequest request{.text = "__global__ void k() {}", .arch = "compute_75"};
  EXPECT_MENTIONS(get_error_message([&] { compile(request); }), "the compiler ended");
  EXPECT_MENTIONS(compile(request).ptx, ".entry");
}

TEST(Compiler, IsNotWaitedForOnceThePipelineCloses) {
  // This worker takes the request and never answers.
  const WorkerScript script(
      "'{0}' worker </dev/null\nread -r ask\ntouch \"$0.asked\"\nread -r end\n");
  Pipeline closing;
  auto ended = std::async(std::launch::async, [&] {
    return get_error_message([&] { closing.prepare_launch(make_doubling_experiment()); });
  });
  EXPECT_TRUE(wait_until([&] { return std::filesystem::exists(script.get_path() + ".asked"); }));
  closing.shut_down();
  EXPECT_EQ(ended.get(), "the compiler was stopped");
}

}  // namespace
}  // namespace wg::test
