__global__ void visit(cudaPitchedPtr devPitchedPtr, int width, int height, int depth) {
  char* devPtr = (char*)devPitchedPtr.ptr;
  size_t pitch = devPitchedPtr.pitch;
  size_t slicePitch = pitch * height;
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  for (int z = 0; z < depth; ++z) {
    double* row = (double*)(devPtr + z * slicePitch + y * pitch);
    row[x] = z;
  }
}
int main() {
  int width = 100, height = 60, depth = 9;
  cudaExtent extent = make_cudaExtent(width * sizeof(double), height, depth);
  cudaPitchedPtr devPitchedPtr;
  cudaMalloc3D(&devPitchedPtr, extent);
  visit<<<dim3(4, 8), dim3(32, 8)>>>(devPitchedPtr, width, height, depth);
}
