// Passes each argument's bytes. <<<...>>> would call its type's copy constructor and destructor,
// which exist only on the GPU.
template <class... Arguments>
void launch_with_bytes(const void* kernel, dim3 grid, dim3 block, size_t shared_bytes,
                       Arguments... arguments) {
  void* addresses[] = {&arguments...};
  check_status(cudaLaunchKernel(kernel, grid, block, addresses, shared_bytes));
}
