// A remote GPU through a real sshd, which each test starts on 127.0.0.1 with keys of its own.
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <csignal>
#include <reproc++/reproc.hpp>

#include "base/text.hpp"
#include "support/gpu_support.hpp"

namespace wg::test {
namespace {

namespace fs = std::filesystem;
using State = GpuView::State;

constexpr const char* kSshd = "/usr/sbin/sshd";

int find_free_port() {
  const int probe = socket(AF_INET, SOCK_STREAM, 0);
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  EXPECT_EQ(bind(probe, reinterpret_cast<sockaddr*>(&address), size), 0);
  getsockname(probe, reinterpret_cast<sockaddr*>(&address), &size);
  close(probe);
  return ntohs(address.sin_port);
}

class RemoteGpu : public testing::Test {
 protected:
  void SetUp() override {
    if (!fs::exists(kSshd)) GTEST_SKIP() << "openssh-server is not installed";
    if (geteuid() == 0 && !fs::exists("/run/sshd"))
      GTEST_SKIP() << "as root, sshd needs the directory /run/sshd";
    for (const auto& [name, phrase] :
         {std::pair{"host", ""}, std::pair{"open", ""}, std::pair{"locked", "open sesame"}}) {
      ASSERT_EQ(
          run_process({"ssh-keygen", "-q", "-t", "ed25519", "-N", phrase, "-f", get_path(name)})
              .status,
          0);
    }
    write_file_atomically(get_path("banner"), "Authorised use only\n");
    // As a login script that prints would, then the worker.
    write_file_atomically(
        get_path("login"),
        std::format("echo 'Welcome back'\necho $PPID > {}\n"
                    "[ \"$SSH_ORIGINAL_COMMAND\" = 'warpglass worker' ] && exec {}\n",
                    get_path("session"), make_mock_worker_command()));
    write_file_atomically(
        get_path("config"),
        std::format(
            "ListenAddress 127.0.0.1:{1}\nHostKey {0}/host\nPidFile {0}/pid\nBanner {0}/banner\n"
            "AuthorizedKeysFile {0}/open.pub {0}/locked.pub\nStrictModes "
            "no\nPasswordAuthentication no\n"
            "KbdInteractiveAuthentication no\nForceCommand exec sh {0}/login\n",
            directory_.get_path().string(), port_));
    write_file_atomically(
        get_path("known"),
        std::format("[127.0.0.1]:{} {}", port_, read_text_file(get_path("host.pub"), 4096)));
    reproc::options options;
    options.stop = {{reproc::stop::kill, reproc::infinite}, {}, {}};
    options.redirect.discard = true;
    ASSERT_FALSE(server_.start(
        std::vector<std::string>{kSshd, "-D", "-e", "-f", get_path("config")}, options));
    ASSERT_TRUE(wait_until([&] { return fs::exists(get_path("pid")); }));
  }

  [[nodiscard]] std::string get_path(const char* name) const {
    return directory_.get_path() / name;
  }

  [[nodiscard]] std::string make_via_command(const char* key) const {
    return std::format(
        "ssh -F none -o IdentitiesOnly=yes -o IdentityAgent=none -o UserKnownHostsFile={} -i {} -p "
        "{} 127.0.0.1",
        get_path("known"), get_path(key), port_);
  }

  // The sshd process that serves the latest connection.
  void kill_session() const {
    kill(static_cast<pid_t>(
             parse_integer(trim_whitespace(read_text_file(get_path("session"), 64))).value()),
         SIGKILL);
  }

 private:
  TemporaryDirectory directory_;
  int port_ = find_free_port();
  reproc::process server_;
};

TEST_F(RemoteGpu, ACommandPassesBannersOnAndGetsItsTime) {
  const ProcessResult result =
      run_warpglass({"time", "--gpu-via", make_via_command("open"), "--shape", "64x8"});
  EXPECT_MENTIONS(result.output, "Measured on Mock GPU 0");
  EXPECT_MENTIONS(result.output, "Authorised use only");
}

TEST_F(RemoteGpu, APromptIsAnsweredFromTheViewAndAFaultDoesNotAskAgain) {
  LiveGpu gpu(get_pipeline(), {make_via_command("locked")}, {});
  for (const char* reply : {"wrong", "open sesame"}) {
    ASSERT_TRUE(wait_until([&] { return gpu.get_view()->prompt.contains("passphrase"); }));
    gpu.answer_prompt(reply);
  }
  EXPECT_MENTIONS(
      wait_for_view(gpu, make_profile_request(gpu, {.custom = make_doubling_experiment("crash")}))
          ->message,
      "ILLEGAL_ADDRESS");
  EXPECT_TRUE(
      wait_for_view(gpu, make_profile_request(gpu, {.custom = make_doubling_experiment()}))->time);
}

TEST_F(RemoteGpu, ARefusedLoginSaysWhy) {
  const ProcessResult result = run_warpglass({"time", "--gpu-via", make_via_command("host")});
  EXPECT_EQ(result.status, 3);
  EXPECT_MENTIONS(result.output, "Permission denied");
}

TEST_F(RemoteGpu, ALinkKilledMidRunIsReportedAndCanBeMadeAgain) {
  LiveGpu gpu(get_pipeline(), {make_via_command("open")}, {});
  const ProfileRequest request = make_profile_request(gpu, {.custom = make_doubling_experiment()});
  ASSERT_TRUE(wait_for_view(gpu, request)->time);
  kill_session();
  ASSERT_TRUE(wait_until([&] { return gpu.get_view()->state == State::lost && gpu.is_idle(); }));
  EXPECT_MENTIONS(gpu.get_view()->message, "ended with status 255");
  EXPECT_FALSE(gpu.get_view()->time);
  gpu.connect_device({make_via_command("open")});
  EXPECT_TRUE(wait_for_view(gpu, request)->time);
}

}  // namespace
}  // namespace wg::test
