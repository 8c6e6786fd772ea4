#include "compiler/program/build_program.hpp"

#include <atomic>
#include <fstream>

#include "base/limits.hpp"
#include "base/text.hpp"
#include "base/threads.hpp"
#include "compiler/kernel.hpp"
#include "compiler/program/bare_statements.hpp"
#include "compiler/program/build_cache.hpp"
#include "compiler/program/build_errors.hpp"
#include "platform/supervision/supervised_process.hpp"

namespace wg {
namespace {

namespace fs = std::filesystem;
using Command = std::vector<std::string>;

// Part of every cache key. Increment it when the commands or the debug information change.
constexpr int kBuildFormat = 2;
constexpr const char* kExecutableName = "program";
constexpr const char* kDebugInfoName = "debug-info.json";
constexpr std::size_t kMaxLogBytes = 1 << 20;

void append_key_part(std::string& key, std::string_view part) {
  key += std::format("{}:{}\n", part.size(), part);
}

std::string make_shim_key(const Toolchain& toolchain, const BuildOptions& options) {
  return std::format("{} {} {:x}\n{}", WG_VERSION, kBuildFormat,
                     std::hash<std::string>()(options.shim_source), toolchain.compute_identity());
}

// An unconfined compiler can read files that the key does not hold, so its products are kept apart.
std::string make_program_key(std::string key, const ProgramSource& source, bool is_confined) {
  append_key_part(
      key, std::format("{} {} {} {}", is_confined, source.arch, source.standard, source.defines));
  for (int index = 0; index < std::ssize(source.files); ++index) {
    const ProgramFile& file = source.files[index];
    append_key_part(key, std::format("{:?} {} {}", source.get_relative_path(index),
                                     file.headers.include_directories, file.headers.files.size()));
    append_key_part(key, file.text);
    for (const auto& [path, text] : file.headers.files) {
      append_key_part(key, path);
      append_key_part(key, text);
    }
  }
  return key;
}

// nvcc passes its arguments through a shell.
void check_argument(std::string_view text, std::string_view description) {
  if (contains_any(text, {"$", "`", "\n", std::string_view("\0", 1)}) || text.starts_with('-'))
    throw_invalid_input("nvcc cannot take the {} '{}'", description, text);
}

bool is_cuda_file(const ProgramFile& file) {
  return !is_one_of(fs::path(file.path).extension().native(), {".c", ".cc", ".cpp", ".cxx"}) ||
         contains_any(file.text, {"__global__", "<<<"});
}

// From compute_90 on, a `thread_group` has a branch for clusters, which the emulator refuses even
// where it is never taken.
std::string select_arch(const ProgramSource& source) {
  if (!source.arch.empty()) return source.arch;
  return source.mentions_any({"thread_group", "tiled_partition("}) ? "compute_89"
                                                                   : std::string(kProgramArch);
}

void write_build_input(const fs::path& path, std::string_view text) {
  fs::create_directories(path.parent_path());
  std::ofstream file(path, std::ios::binary);
  if (!(file << text << std::flush))
    throw_invalid_input("cannot write {}; set TMPDIR to a directory with free space",
                        path.string());
}

// Relocatable device code registers itself through a function that nvlink would generate, and whose
// name is in `object`. This one registers it as any other module.
std::string make_registration_source(const fs::path& object) {
  const std::string bytes = read_build_product(object);
  const std::size_t name = std::min(bytes.find("__cudaRegisterLinkedBinary_"), bytes.size());
  return std::format(R"(extern "C" void** __cudaRegisterFatBinary(void*);
extern "C" void __cudaRegisterFatBinaryEnd(void**);
extern "C" void {}(void (*register_symbols)(void**), void* binary) {{
  void** handle = __cudaRegisterFatBinary(binary);
  register_symbols(handle);
  __cudaRegisterFatBinaryEnd(handle);
}})",
                     bytes.c_str() + name);
}

struct ToolResult {
  bool has_succeeded = false;
  std::string output;
  std::string log;
};

// The build directory holds source/ (a copy of the user's files) and the products.
class ProgramBuilder {
 public:
  ProgramBuilder(const ProgramSource& source, const Toolchain& toolchain,
                 const BuildOptions& options, const fs::path& directory)
      : source_(source),
        toolchain_(toolchain),
        options_(options),
        directory_(fs::canonical(directory)),
        deadline_(Deadline{options.stop}.limit_duration(limits::kProgramBuildTimeout)),
        uses_openmp_(source.mentions_any({"omp.h", "pragma omp"})) {}

  void build_executable(const std::string& shim_key) {
    write_sources();
    std::vector<Command> commands;
    std::vector<fs::path> objects;
    for (int file = 0; file < std::ssize(source_.files); ++file) {
      objects.push_back(directory_ / std::format("file{}.o", file));
      commands.push_back(
          make_compile_command(source_.get_relative_path(file), file, objects.back()));
    }
    const fs::path shim_object = prepare_shim(shim_key);
    std::vector<ToolResult> results = run_compiles(commands);
    if (std::ranges::count_if(source_.files, is_cuda_file) > 1 &&
        std::ranges::any_of(results, needs_device_linking))
      compile_as_one_unit(objects, results);
    for (const ToolResult& result : results) check_result(result);
    objects.insert(objects.begin(), shim_object);
    link_objects(objects);
    inspect_executable();
  }

 private:
  // Paths may start with `..`, so the first file lies as deep below source/ as they climb.
  void write_sources() {
    Settings texts;
    std::vector<fs::path> paths;
    for (int index = 0; index < std::ssize(source_.files); ++index) {
      const ProgramFile& file = source_.files[index];
      for (const auto& [header, text] : file.headers.files)
        texts[source_.get_relative_path(index, header)] = text;
      for (const std::string& include : file.headers.include_directories)
        paths.emplace_back(source_.get_relative_path(index, include));
    }
    for (int index = 0; index < std::ssize(source_.files); ++index)
      texts[source_.get_relative_path(index)] = source_.files[index].text;
    if (const std::string& text = source_.files[0].text;
        source_.files.size() == 1 && count_main_functions(text, source_.defines) == 0) {
      texts[source_.get_relative_path(0)] =
          wrap_bare_statements(text, source_.defines).value_or(text);
    }
    paths.append_range(texts | std::views::keys);
    i64 depth = 0;
    for (const fs::path& path : paths)
      depth = std::max<i64>(depth, std::ranges::count(path, fs::path("..")));
    source_directory_ = directory_ / "source";
    for (; depth > 0; --depth) source_directory_ /= "_";
    fs::create_directories(source_directory_);
    for (const auto& [path, text] : texts) {
      if (fs::path(path).is_relative()) write_build_input(source_directory_ / path, text);
    }
  }

  // In a step of its own, so that no compile of the user's text can alter what is cached.
  fs::path prepare_shim(const std::string& key) {
    fs::path object = directory_ / "shim.o";
    if (const std::optional<fs::path> cached = find_cached_build(key)) {
      fs::copy_file(*cached / object.filename(), object);
      return object;
    }
    write_build_input(directory_ / "shim.cpp", options_.shim_source);
    const ToolResult result =
        run_tool({toolchain_.host_compiler, "-std=c++17", "-O1", "-c", "-I",
                  toolchain_.include_directory, directory_ / "shim.cpp", "-o", object});
    if (!result.has_succeeded) {
      throw_error(ErrorKind::no_toolkit, "the runtime's shim does not compile with {}: {:.1000}",
                  toolchain_.describe_version(), result.log);
    }
    store_cached_build(key, {object});
    return object;
  }

  // With `file` -1, the include directories are those of all files.
  [[nodiscard]] Command make_compile_command(const std::string& path, int file,
                                             const fs::path& object) const {
    const std::string arch = select_arch(source_);
    check_argument(arch, "architecture");
    Command command{toolchain_.nvcc,
                    "-ccbin",
                    toolchain_.host_compiler,
                    "-arch=" + arch,
                    "-code=" + arch,
                    "-lineinfo",
                    "-g",
                    "--no-compress",

                    "--expt-relaxed-constexpr",
                    "-Wno-deprecated-gpu-targets",
                    "-c",
                    "-o",
                    object};
    if (file < 0 || is_cuda_file(source_.files[file])) command.push_back("-x=cu");
    if (uses_openmp_) command.push_back("-Xcompiler=-fopenmp");
    if (!source_.standard.empty() && !path.ends_with(".c")) {
      check_argument(source_.standard, "standard");
      command.push_back("-std=" + source_.standard);
    }
    for (const auto& [name, value] : source_.defines) {
      check_argument(std::format("{}={}", name, value), "macro");
      // nvcc splits an option's value at commas, and removes quotes.
      std::string escaped = value;
      for (const std::string character : {"\\", ",", "\""})
        escaped = replace_all(escaped, character, std::format("\\{}", character));
      command.push_back(std::format("-D{}={}", name, escaped));
    }
    const int owner = std::max(file, 0);
    for (const std::string& include : source_.files[owner].headers.include_directories) {
      const std::string relative_path = source_.get_relative_path(owner, include);
      check_argument(relative_path, "directory");
      command.push_back("-I" + relative_path);
    }
    check_argument(path, "file name");
    command.push_back(path);
    return command;
  }

  // Warning 20044: an `extern __device__` variable is treated as a definition.
  static bool needs_device_linking(const ToolResult& result) {
    return contains_any(result.log, {"Unresolved extern function", "#20044-D"});
  }

  // Where device code refers to another file's, all CUDA files become one translation unit, which
  // gives one PTX module.
  void compile_as_one_unit(std::vector<fs::path>& objects, std::vector<ToolResult>& results) {
    std::string text;
    for (auto file = static_cast<int>(source_.files.size()) - 1; file >= 0; --file) {
      if (!is_cuda_file(source_.files[file])) continue;
      text.insert(0, std::format("#include \"{}\"\n", source_.get_relative_path(file)));
      objects.erase(objects.begin() + file);
      results.erase(results.begin() + file);
    }
    const std::string name = "warpglass-all-files.cu";
    write_build_input(source_directory_ / name, text);
    const fs::path object = directory_ / "all-files.o";
    Command command = make_compile_command(name, -1, object);
    command.push_back("-rdc=true");  // without it, `extern __device__` is a definition
    check_result(run_nvcc(command));
    write_build_input(directory_ / "registration.cpp", make_registration_source(object));
    objects.insert(objects.end(), {object, directory_ / "registration.cpp"});
  }

  // Without PIE, return addresses are those of the debug information.
  void link_objects(const std::vector<fs::path>& objects) {
    Command command{toolchain_.host_compiler, "-no-pie", "-o", directory_ / kExecutableName};
    command.append_range(objects);
    command.insert(command.end(), {"-pthread", "-Wl,--as-needed", "-ldl", "-lrt"});
    if (uses_openmp_) command.push_back("-fopenmp");
    check_result(run_tool(command));
    fs::permissions(directory_ / kExecutableName, fs::perms::owner_all);
  }

  void inspect_executable() {
    const ToolResult result = run_process(
        {.command = {get_helper_executable_path(), std::string(kInspectCommand),
                     directory_ / kExecutableName, directory_ / "source/", source_directory_}});
    if (!result.has_succeeded)
      throw_error(ErrorKind::unsupported, "the program's debug information cannot be read: {}",
                  result.log);
    write_build_input(directory_ / kDebugInfoName, result.output);
  }

  void check_result(const ToolResult& result) const {
    if (!result.has_succeeded)
      throw CompileFailure(parse_build_errors(result.log, source_, source_directory_));
  }

  [[nodiscard]] std::vector<ToolResult> run_compiles(const std::vector<Command>& commands) const {
    std::vector<ToolResult> results(commands.size());
    std::atomic<std::size_t> next_index = 0;
    run_on_threads(std::min(get_core_count(), std::ssize(commands)), [&] {
      for (std::size_t index = 0; (index = next_index++) < commands.size();)
        results[index] = run_nvcc(commands[index]);
    });
    return results;
  }

  // `__device__` lambdas are enabled only when nvcc asks, since that slows every compile by a
  // third.
  [[nodiscard]] ToolResult run_nvcc(Command command) const {
    ToolResult result = run_tool(command);
    if (result.has_succeeded || !result.log.contains("extended-lambda")) return result;
    command.push_back("--extended-lambda");
    return run_tool(command);
  }

  [[nodiscard]] ToolResult run_tool(const Command& command) const {
    ProcessSpec spec{.command = command,
                     .environment = {{"TMPDIR", directory_},
                                     {"LC_ALL", "C"},
                                     {"PATH", toolchain_.host_compiler.parent_path().string() +
                                                  ":/usr/bin:/bin"}},
                     .working_directory = source_directory_};
    if (options_.is_sandboxed) {
      spec.sandbox = {.readable_directories = toolchain_.list_directories(),
                      .writable_directories = {directory_},
                      .memory_limit_bytes = limits::kMaxCompileMemoryBytes,
                      .file_size_limit_bytes = limits::kMaxCompileFileBytes,
                      .profile = SandboxProfile::toolchain,
                      .readable_files = {"/etc/ld.so.cache", "/etc/ld.so.conf", "/dev/urandom"},
                      .is_landlock_optional = options_.is_landlock_optional};
    }
    return run_process(spec);
  }

  [[nodiscard]] ToolResult run_process(const ProcessSpec& spec) const {
    ToolResult result;
    const ProcessOutcome outcome = SupervisedProcess(spec).wait_for_exit(
        deadline_, [&](bool is_stderr, std::string_view bytes) {
          if (is_stderr && result.log.size() < kMaxLogBytes) result.log += bytes;
          if (!is_stderr && std::ssize(result.output) < limits::kMaxMessageBytes)
            result.output += bytes;
        });
    if (options_.stop.stop_requested())
      throw_error(ErrorKind::cancelled, "the build was cancelled");
    if (outcome.kind == ProcessOutcome::Kind::killed) {
      throw_error(ErrorKind::compile_error,
                  "a build may take {} s; look for a runaway template or macro",
                  limits::kProgramBuildTimeout.count());
    }
    result.has_succeeded = outcome.kind == ProcessOutcome::Kind::exited && outcome.code == 0;
    return result;
  }

  const ProgramSource& source_;
  const Toolchain& toolchain_;
  const BuildOptions& options_;
  fs::path directory_;
  fs::path source_directory_;  // of the first file
  Deadline deadline_;
  bool uses_openmp_;
};

BuiltProgram load_products(const fs::path& directory) {
  return {directory / kExecutableName,
          decode_host_debug_info(read_build_product(directory / kDebugInfoName))};
}

}  // namespace

BuiltProgram build_program(const ProgramSource& source, const Toolchain& toolchain,
                           const BuildOptions& options) {
  const std::string shim_key = make_shim_key(toolchain, options);
  const std::string key = make_program_key(shim_key, source, options.is_sandboxed);
  if (const std::optional<fs::path> cached = find_cached_build(key)) {
    if (Result<BuiltProgram> program = try_invoke([&] { return load_products(*cached); }))
      return *std::move(program);
  }
  const auto directory = std::make_shared<const TemporaryDirectory>();
  const fs::path& path = directory->get_path();
  ProgramBuilder(source, toolchain, options, path).build_executable(shim_key);
  store_cached_build(key, {path / kExecutableName, path / kDebugInfoName});
  BuiltProgram program = load_products(path);
  program.build_directory = directory;
  return program;
}

}  // namespace wg
