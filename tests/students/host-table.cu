#define IMAGES 15
#define PIXELS 4096
__global__ void addImages(float** images, float* sum) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  for (int k = 0; k < IMAGES; k++) sum[i] += images[k][i];
}
int main() {
  float* images[IMAGES]; float* sum;
  for (int k = 0; k < IMAGES; k++) cudaMalloc((void**)&images[k], PIXELS * sizeof(float));
  cudaMalloc((void**)&sum, PIXELS * sizeof(float));
  addImages<<<PIXELS / 256, 256>>>(images, sum);
}
