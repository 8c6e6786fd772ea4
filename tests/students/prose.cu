Hi all, I'm new to CUDA and my kernel is slow. Here it is:

__global__ void copy(float* out, const float* in, int w, int h) {
  int r = blockIdx.x * blockDim.x + threadIdx.x;
  int c = blockIdx.y * blockDim.y + threadIdx.y;
  if (r < h && c < w) out[r * w + c] = in[r * w + c];
}

I call it like this:

dim3 block(16, 16);
dim3 grid(64, 64);
copy<<<grid, block>>>(d_out, d_in, 1024, 1024);

Any idea why? Thanks!
