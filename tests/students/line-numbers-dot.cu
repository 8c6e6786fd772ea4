01. __global__
02. void scale(float* out, const float* in, int n) {
03.   int i = blockIdx.x * blockDim.x + threadIdx.x;
04.   if (i < n) out[i] = 2 * in[i];
05. }
