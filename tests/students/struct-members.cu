struct Image { unsigned char* data; int width, height; };
__global__ void invert(Image im) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < im.width && y < im.height) im.data[y * im.width + x] = 255 - im.data[y * im.width + x];
}
int main() {
  Image im;
  im.width = 640;
  im.height = 480;
  cudaMalloc(&im.data, im.width * im.height);
  dim3 block, grid;
  block.x = 32; block.y = 4;
  grid.x = (im.width + block.x - 1) / block.x;
  grid.y = (im.height + block.y - 1) / block.y;
  invert<<<grid, block>>>(im);
}
