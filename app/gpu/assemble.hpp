// Produces code that the driver can load on a GPU of a given compute capability, such as 90. This
// is machine code, since a driver cannot load PTX newer than itself. Only a GPU newer than the
// toolkit gets PTX, as its driver is newer too. Needs no GPU.
#pragma once

#include "compiler/nvrtc.hpp"

namespace wg {

// The target to compile for, such as compute_90. Throws `no_gpu` if the GPU is too old.
std::string select_arch(int capability);

// Returns the code that nvcc would generate. Recent results are cached.
std::string compile_machine_code(CompileRequest source, int capability,
                                 const CompileFunction& compile);

// Compiles in this process, with no sandbox: only for the program's own kernels.
std::string compile_machine_code(CompileRequest trusted_source, int capability);

// nvJitLink assembles for separate linking, where shared variables have no address yet and loads of
// them are never merged. Use the result only for traces, never for timing or counters.
std::string assemble_ptx(const std::string& ptx, int capability);

// Opens the libraries that the next function needs, which a sandboxed process cannot do.
void load_assembler();

// The registers that ptxas gives each thread of `entry`. Separate linking changes the count of some
// kernels by one or two.
int count_kernel_registers(const std::string& ptx, const std::string& entry, int capability);

}  // namespace wg
