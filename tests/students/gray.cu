#define CHANNELS 3
__global__ void toGray(unsigned char* Pout, unsigned char* Pin, int width, int height) {
  int col = blockIdx.x * blockDim.x + threadIdx.x;
  int row = blockIdx.y * blockDim.y + threadIdx.y;
  if (col < width && row < height) {
    int at = row * width + col;
    unsigned char r = Pin[at * CHANNELS], g = Pin[at * CHANNELS + 1], b = Pin[at * CHANNELS + 2];
    Pout[at] = 0.21f * r + 0.71f * g + 0.07f * b;
  }
}
