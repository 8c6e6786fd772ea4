1  __global__ void scale(float* out, const float* in, int n) {
2      int i = blockIdx.x * blockDim.x + threadIdx.x;
3
4      if (i < n)
5          out[i] = 2 * in[i];
6  }
