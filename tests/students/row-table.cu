#define ROWS 64
#define COLS 100
__global__ void fill(float** m, int rows, int cols) {
  int c = blockIdx.x * blockDim.x + threadIdx.x, r = blockIdx.y * blockDim.y + threadIdx.y;
  if (r < rows && c < cols) m[r][c] = r + c;
}
int main() {
  float* h_rows[ROWS]; float** d_rows;
  for (int i = 0; i < ROWS; i++) cudaMalloc(&h_rows[i], COLS * sizeof(float));
  cudaMalloc(&d_rows, ROWS * sizeof(float*));
  cudaMemcpy(d_rows, h_rows, sizeof h_rows, cudaMemcpyHostToDevice);
  fill<<<dim3(4, 8), dim3(32, 8)>>>(d_rows, ROWS, COLS);
}
