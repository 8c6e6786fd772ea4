// Linked into a user's program in place of cudart. It forwards every CUDA call to the server in the
// warpglass process (app/runtime), which decodes the arguments, so a new call needs no change here.
// Compiled by the toolkit's host compiler as C++17. get_shim_source defines WG_FOR_EACH_CALL and
// prepends protocol.hpp and heap_blocks.cpp.
#include <cuda_runtime_api.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <ucontext.h>
#include <unistd.h>
#include <unwind.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <initializer_list>

extern "C" {
extern char _end[];
extern void* __libc_stack_end;
// Both are defined by the server.
cudaError_t __wgGetDeviceAttributes(int* values, char* name, size_t* memory_bytes, int device);
cudaError_t __wgGetFunctionAttributes(cudaFuncAttributes* attributes, size_t bytes, const void*);
}

namespace {

using namespace wg::protocol;

constexpr int kProgramStoppedStatus = 1;

pthread_mutex_t call_mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_once_t start_once = PTHREAD_ONCE_INIT;
int memory_file = -1;
char* staging = nullptr;
u64 mapped_begin = ~u64{0};  // the range of all pinned and managed allocations
u64 mapped_end = 0;
u64 thread_count = 0;

thread_local sigjmp_buf* fault_recovery = nullptr;
thread_local bool is_in_call = false;
thread_local bool is_in_callback = false;

// 0 for the main thread. A pthread_t is no identifier, since it is reused.
u64 get_thread_index() {
  thread_local const u64 index = __atomic_fetch_add(&thread_count, 1, __ATOMIC_RELAXED);
  return index;
}

// One system call, so that the message of a signal handler cannot split another thread's.
template <class Payload>
void send_message(MessageKind kind, const Payload& payload) {
  char bytes[sizeof kind + sizeof payload];
  std::memcpy(bytes, &kind, sizeof kind);
  std::memcpy(bytes + sizeof kind, &payload, sizeof payload);
  while (send(kSocketDescriptor, bytes, sizeof bytes, MSG_NOSIGNAL) != sizeof bytes) {
    if (errno != EINTR) _exit(kProgramStoppedStatus);
  }
}

Command receive_command() {
  static char buffer[64 * sizeof(Command)];
  static size_t begin = 0;
  static size_t end = 0;
  while (end - begin < sizeof(Command)) {
    std::memmove(buffer, buffer + begin, end - begin);
    end -= begin;
    begin = 0;
    const ssize_t count = read(kSocketDescriptor, buffer + end, sizeof buffer - end);
    if (count > 0)
      end += count;
    else if (count == 0 || errno != EINTR)
      _exit(kProgramStoppedStatus);
  }
  Command command;
  std::memcpy(&command, buffer + begin, sizeof command);
  begin += sizeof command;
  return command;
}

void capture_backtrace(Backtrace& backtrace) {
  _Unwind_Backtrace(
      [](_Unwind_Context* context, void* data) {
        Backtrace& frames = *static_cast<Backtrace*>(data);
        int is_exact = 0;
        const u64 address = _Unwind_GetIPInfo(context, &is_exact);
        if (address != 0) frames.addresses[frames.frame_count++] = address - (is_exact ? 0 : 1);
        return frames.frame_count < kMaxFrameCount ? _URC_NO_REASON : _URC_END_OF_STACK;
      },
      &backtrace);
}

// Returns false if `action` touched an invalid address.
template <class Action>
bool try_access(const Action& action) {
  sigjmp_buf recovery;
  if (sigsetjmp(recovery, 0) != 0) {
    fault_recovery = nullptr;
    return false;
  }
  fault_recovery = &recovery;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  action();
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  fault_recovery = nullptr;
  return true;
}

[[noreturn]] void terminate_program(int signal_number) {
  if (ftrylockfile(stdout) == 0) fflush_unlocked(stdout);
  if (signal_number != 0) {
    signal(signal_number, SIG_DFL);
    raise(signal_number);
  }
  _exit(kProgramStoppedStatus);
}

void handle_signal(int signal_number, siginfo_t* info, void* context) {
  const bool is_access = signal_number == SIGSEGV || signal_number == SIGBUS;
  if (is_access && fault_recovery != nullptr) siglongjmp(*fault_recovery, 1);
  const int saved_errno = errno;
  const greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  constexpr greg_t kPageFaultIsWrite = 2;
  SignalMessage message{};
  message.signal = signal_number;
  message.address = is_access ? reinterpret_cast<u64>(info->si_addr) : 0;
  // A general protection fault, from a non-canonical address, reports no address.
  if (is_access && info->si_code == SI_KERNEL) message.address = ~u64{0};
  message.is_write = (registers[REG_ERR] & kPageFaultIsWrite) != 0;
  message.is_in_call = is_in_call && !is_in_callback;
  message.stack_pointer = registers[REG_RSP];
  try_access([&] { capture_backtrace(message.backtrace); });  // the stack may be corrupt

  if (signal_number == SIGSEGV && info->si_code == SEGV_ACCERR && message.address >= mapped_begin &&
      message.address < mapped_end && message.address != static_cast<u64>(registers[REG_RIP]) &&
      mprotect(reinterpret_cast<void*>(message.address / kPageBytes * kPageBytes), kPageBytes,
               PROT_READ | (message.is_write ? PROT_WRITE : 0)) == 0) {
    send_message(MessageKind::host_access, message);
    errno = saved_errno;
    return;
  }
  if (ftrylockfile(stdout) == 0) fflush_unlocked(stdout);
  send_message(MessageKind::crash, message);
  terminate_program(signal_number);
}

void install_signal_handlers() {
  static char handler_stack[128 << 10];  // so that a stack overflow is reported too
  const stack_t stack{handler_stack, 0, sizeof handler_stack};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_sigaction = handle_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT})
    sigaction(number, &action, nullptr);
}

int receive_descriptor() {
  char byte = 0;
  iovec data{&byte, 1};
  alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))];
  msghdr message{nullptr, 0, &data, 1, control, sizeof control, 0};
  int descriptor = -1;
  if (recvmsg(kSocketDescriptor, &message, 0) == 1 && CMSG_FIRSTHDR(&message) != nullptr)
    std::memcpy(&descriptor, CMSG_DATA(CMSG_FIRSTHDR(&message)), sizeof descriptor);
  return descriptor;
}

void connect_to_server() {
  const int control_file = receive_descriptor();
  memory_file = receive_descriptor();
  void* control = mmap(nullptr, kControlBytes, PROT_READ | PROT_WRITE, MAP_SHARED, control_file, 0);
  if (control == MAP_FAILED) {
    std::fputs("This program runs only under `warpglass exec`.\n", stderr);
    _exit(kProgramStoppedStatus);
  }
  staging = static_cast<char*>(control);
  // As on a terminal, so that stdout stays in order with stderr and survives a time limit.
  setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  get_thread_index();
  install_signal_handlers();
  send_message(MessageKind::start,
               StartMessage{CUDART_VERSION, reinterpret_cast<u64>(control),
                            reinterpret_cast<u64>(_end), reinterpret_cast<u64>(__libc_stack_end)});
}

[[gnu::constructor(101)]] void start_shim() { pthread_once(&start_once, connect_to_server); }
[[gnu::destructor(101)]] void report_exit() { send_message(MessageKind::exit, ExitMessage{}); }

void copy_rows(const Command& command) {
  for (u64 row = 0; row < command.row_count; ++row) {
    char* program = reinterpret_cast<char*>(command.address + row * command.pitch_bytes);
    char* staged = staging + command.value + row * command.bytes;
    if (command.kind == CommandKind::read)
      std::memcpy(staged, program, command.bytes);
    else
      std::memcpy(program, staged, command.bytes);
  }
}

bool map_allocation(const Command& command) {
  void* address = reinterpret_cast<void*>(command.address);
  void* mapped = mmap(address, command.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory_file,
                      static_cast<off_t>(command.address));
  if (mapped != address) {
    if (mapped != MAP_FAILED) munmap(mapped, command.bytes);
    return false;
  }
  if (command.address < mapped_begin) mapped_begin = command.address;
  if (command.address + command.bytes > mapped_end) mapped_end = command.address + command.bytes;
  return true;
}

[[gnu::noinline]] bool move_pages(const Command& command) {
  void* address = reinterpret_cast<void*>(command.address);
  void* copy = mmap(nullptr, command.bytes, PROT_READ | PROT_WRITE, MAP_SHARED, memory_file,
                    static_cast<off_t>(command.address));
  if (copy == MAP_FAILED) return false;
  bool is_moved = false;
  try_access([&] {
    std::memcpy(copy, address, command.bytes);
    is_moved = mremap(copy, command.bytes, command.bytes, MREMAP_MAYMOVE | MREMAP_FIXED, address) ==
               address;
  });
  if (!is_moved) munmap(copy, command.bytes);
  return is_moved;
}

// The pages may hold the caller's frames, so the padding keeps those of `move_pages` off them.
[[gnu::noinline]] bool share_pages(const Command& command) {
  char padding[2 * kPageBytes];
  const bool is_moved = move_pages(command);
  asm volatile("" : : "r"(padding) : "memory");
  return is_moved;
}

void send_reply(bool has_succeeded) {
  send_message(MessageKind::reply, ReplyMessage{has_succeeded ? 0U : 1U});
}

// Returns the call's result.
u64 execute_commands() {
  constexpr int kProtections[] = {PROT_NONE, PROT_READ, PROT_READ | PROT_WRITE};  // by Access
  for (;;) {
    const Command command = receive_command();
    void* address = reinterpret_cast<void*>(command.address);
    switch (command.kind) {
      case CommandKind::finish: return command.value;
      case CommandKind::read: send_reply(try_access([&] { copy_rows(command); })); break;
      case CommandKind::write: copy_rows(command); break;
      case CommandKind::print:
        std::fwrite(staging + command.value, 1, command.bytes,
                    command.address == STDERR_FILENO ? stderr : stdout);
        break;
      case CommandKind::map: send_reply(map_allocation(command)); break;
      case CommandKind::share: send_reply(share_pages(command)); break;
      case CommandKind::unmap: munmap(address, command.bytes); break;
      case CommandKind::protect:
        mprotect(address, command.bytes, kProtections[command.value]);
        break;
      case CommandKind::invoke:
        is_in_callback = true;
        reinterpret_cast<void (*)(u64, u64, u64)>(address)(command.bytes, command.row_count,
                                                           command.pitch_bytes);
        is_in_callback = false;
        send_reply(true);
        break;
      case CommandKind::acknowledge: send_reply(true); break;
      case CommandKind::terminate: terminate_program(static_cast<int>(command.value));
    }
  }
}

struct LaunchConfiguration {
  dim3 grid;
  dim3 block;
  size_t shared_bytes;
  cudaStream_t stream;
  Backtrace backtrace;
};
// A launch's arguments may themselves contain launches.
constexpr unsigned kMaxConfigurationCount = 16;
thread_local LaunchConfiguration configurations[kMaxConfigurationCount];
thread_local unsigned configuration_count = 0;
// The stack at <<<>>>. At the launch itself, nvcc's stub would pass for the kernel's definition.
thread_local const Backtrace* launch_backtrace = nullptr;

}  // namespace

extern "C" {

// `stack` is the address of the caller's first argument on the stack.
[[gnu::used]] u64 __wgForwardCall(const char* name, const u64* registers, const char* stack) {
  if (is_in_callback) return cudaErrorNotPermitted;
  start_shim();
  const int saved_errno = errno;
  CallMessage message{};
  std::strncpy(message.name, name, kMaxNameBytes - 1);
  message.thread = get_thread_index();
  std::memcpy(message.registers, registers, sizeof message.registers);
  for (int index = 0; index < kArgumentRegisterCount; ++index)
    message.block_bytes[index] = find_block_bytes(registers[index]);
  if (launch_backtrace != nullptr)
    message.backtrace = *launch_backtrace;
  else
    capture_backtrace(message.backtrace);
  launch_backtrace = nullptr;
  message.stack_address = reinterpret_cast<u64>(stack);
  message.stack_bytes = kStackCopyBytes;
  if (!try_access([&] { std::memcpy(message.stack, stack, kStackCopyBytes); }))
    message.stack_bytes = 0;

  pthread_mutex_lock(&call_mutex);
  send_message(MessageKind::call, message);
  is_in_call = true;
  const u64 result = execute_commands();
  is_in_call = false;
  pthread_mutex_unlock(&call_mutex);
  errno = saved_errno;
  return result;
}

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream) {
  LaunchConfiguration& top = configurations[configuration_count++ % kMaxConfigurationCount];
  top = {grid, block, shared_bytes, stream, {}};
  capture_backtrace(top.backtrace);
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* shared_bytes,
                                       cudaStream_t* stream) {
  if (configuration_count == 0) return cudaErrorMissingConfiguration;
  const LaunchConfiguration& top = configurations[--configuration_count % kMaxConfigurationCount];
  *grid = top.grid;
  *block = top.block;
  *shared_bytes = top.shared_bytes;
  *stream = top.stream;
  launch_backtrace = &top.backtrace;
  return cudaSuccess;
}

// The sizes and layouts of the next two structs depend on the toolkit's version.

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  return __wgGetFunctionAttributes(attributes, sizeof *attributes, function);
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  if (properties == nullptr) return cudaErrorInvalidValue;
  constexpr int kAttributeCount = 256;
  int values[kAttributeCount];
  cudaDeviceProp result{};
  const cudaError_t error =
      __wgGetDeviceAttributes(values, result.name, &result.totalGlobalMem, device);
  if (error != cudaSuccess) return error;
  std::memcpy(&result.uuid, "warpglass device", sizeof result.uuid);
#define WG_SET(field, attribute) result.field = values[cudaDevAttr##attribute]
  WG_SET(sharedMemPerBlock, MaxSharedMemoryPerBlock);
  WG_SET(regsPerBlock, MaxRegistersPerBlock);
  WG_SET(warpSize, WarpSize);
  WG_SET(memPitch, MaxPitch);
  WG_SET(maxThreadsPerBlock, MaxThreadsPerBlock);
  WG_SET(maxThreadsDim[0], MaxBlockDimX);
  WG_SET(maxThreadsDim[1], MaxBlockDimY);
  WG_SET(maxThreadsDim[2], MaxBlockDimZ);
  WG_SET(maxGridSize[0], MaxGridDimX);
  WG_SET(maxGridSize[1], MaxGridDimY);
  WG_SET(maxGridSize[2], MaxGridDimZ);
  WG_SET(totalConstMem, TotalConstantMemory);
  WG_SET(major, ComputeCapabilityMajor);
  WG_SET(minor, ComputeCapabilityMinor);
  WG_SET(textureAlignment, TextureAlignment);
  WG_SET(texturePitchAlignment, TexturePitchAlignment);
  WG_SET(multiProcessorCount, MultiProcessorCount);
  WG_SET(canMapHostMemory, CanMapHostMemory);
  WG_SET(maxTexture1D, MaxTexture1DWidth);
  WG_SET(maxTexture2D[0], MaxTexture2DWidth);
  WG_SET(maxTexture2D[1], MaxTexture2DHeight);
  WG_SET(maxTexture3D[0], MaxTexture3DWidth);
  WG_SET(maxTexture3D[1], MaxTexture3DHeight);
  WG_SET(maxTexture3D[2], MaxTexture3DDepth);
  WG_SET(maxTexture1DLayered[0], MaxTexture1DLayeredWidth);
  WG_SET(maxTexture1DLayered[1], MaxTexture1DLayeredLayers);
  WG_SET(maxTexture2DLayered[0], MaxTexture2DLayeredWidth);
  WG_SET(maxTexture2DLayered[1], MaxTexture2DLayeredHeight);
  WG_SET(maxTexture2DLayered[2], MaxTexture2DLayeredLayers);
  WG_SET(surfaceAlignment, SurfaceAlignment);
  WG_SET(concurrentKernels, ConcurrentKernels);
  WG_SET(ECCEnabled, EccEnabled);
  WG_SET(pciBusID, PciBusId);
  WG_SET(asyncEngineCount, AsyncEngineCount);
  WG_SET(unifiedAddressing, UnifiedAddressing);
  WG_SET(memoryBusWidth, GlobalMemoryBusWidth);
  WG_SET(l2CacheSize, L2CacheSize);
  WG_SET(persistingL2CacheMaxSize, MaxPersistingL2CacheSize);
  WG_SET(maxThreadsPerMultiProcessor, MaxThreadsPerMultiProcessor);
  WG_SET(streamPrioritiesSupported, StreamPrioritiesSupported);
  WG_SET(globalL1CacheSupported, GlobalL1CacheSupported);
  WG_SET(localL1CacheSupported, LocalL1CacheSupported);
  WG_SET(sharedMemPerMultiprocessor, MaxSharedMemoryPerMultiprocessor);
  WG_SET(regsPerMultiprocessor, MaxRegistersPerMultiprocessor);
  WG_SET(managedMemory, ManagedMemory);
  WG_SET(concurrentManagedAccess, ConcurrentManagedAccess);
  WG_SET(computePreemptionSupported, ComputePreemptionSupported);
  WG_SET(cooperativeLaunch, CooperativeLaunch);
  WG_SET(sharedMemPerBlockOptin, MaxSharedMemoryPerBlockOptin);
  WG_SET(maxBlocksPerMultiProcessor, MaxBlocksPerMultiprocessor);
  WG_SET(accessPolicyMaxWindowSize, MaxAccessPolicyWindowSize);
  WG_SET(reservedSharedMemPerBlock, ReservedSharedMemoryPerBlock);
  WG_SET(hostRegisterSupported, HostRegisterSupported);
  WG_SET(memoryPoolsSupported, MemoryPoolsSupported);
#if CUDART_VERSION < 13000
  WG_SET(clockRate, ClockRate);
  WG_SET(memoryClockRate, MemoryClockRate);
  WG_SET(deviceOverlap, GpuOverlap);
  WG_SET(maxTexture1DLinear, MaxTexture1DLinearWidth);
  WG_SET(singleToDoublePrecisionPerfRatio, SingleToDoublePrecisionPerfRatio);
#endif
#undef WG_SET
  *properties = result;
  return cudaSuccess;
}

}  // extern "C"

// Saves the argument registers for __wgForwardCall; %r10 holds the call's name.
asm(R"(
  .pushsection .text
  .type __wgEnterCall, @function
__wgEnterCall:
  .cfi_startproc
  sub $56, %rsp
  .cfi_adjust_cfa_offset 56
  mov %rdi, 0(%rsp)
  mov %rsi, 8(%rsp)
  mov %rdx, 16(%rsp)
  mov %rcx, 24(%rsp)
  mov %r8, 32(%rsp)
  mov %r9, 40(%rsp)
  mov %r10, %rdi
  mov %rsp, %rsi
  lea 64(%rsp), %rdx
  call __wgForwardCall@PLT
  add $56, %rsp
  .cfi_adjust_cfa_offset -56
  ret
  .cfi_endproc
  .popsection
)");

// Weak, so that a program may define a function of the same name.
#define WG_DEFINE_CALL(name)                             \
  asm(".pushsection .rodata\n1: .asciz \"" name          \
      "\"\n.popsection\n.pushsection .text\n"            \
      ".weak " name "\n.type " name ", @function\n" name \
      ":\n  lea 1b(%rip), %r10\n"                        \
      "  jmp __wgEnterCall\n.popsection");
WG_FOR_EACH_CALL(WG_DEFINE_CALL)
