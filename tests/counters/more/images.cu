// Convolutions, stencils and images.

__constant__ float weights[25];

__global__ void convolve_1d(float* out, const float* in, int n) {
  __shared__ float window[128 + 8];
  int t = threadIdx.x, i = blockIdx.x * 128 + t;
  window[t + 4] = i < n ? in[i] : 0;
  if (t < 4) {
    window[t] = i >= 4 ? in[i - 4] : 0;
    window[t + 132] = i + 128 < n ? in[i + 128] : 0;
  }
  __syncthreads();
  float sum = 0;
  for (int k = 0; k < 9; ++k) sum += weights[k] * window[t + k];
  if (i < n) out[i] = sum;
}

__global__ void convolve_2d(float* out, const float* in, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  float sum = 0;
  for (int dy = -2; dy <= 2; ++dy) {
    for (int dx = -2; dx <= 2; ++dx) {
      int col = x + dx, row = y + dy;
      if (col >= 0 && col < width && row >= 0 && row < height) {
        sum += weights[(dy + 2) * 5 + dx + 2] * in[row * width + col];
      }
    }
  }
  out[y * width + x] = sum;
}

__global__ void to_grey(unsigned char* grey, const unsigned char* rgb, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  int i = y * width + x;
  grey[i] = (54 * rgb[3 * i] + 183 * rgb[3 * i + 1] + 19 * rgb[3 * i + 2]) >> 8;
}

struct Image {
  uchar4* pixels;
  size_t pitch;
  int width, height;

  __device__ uchar4& at(int x, int y) const {
    x = min(max(x, 0), width - 1);
    y = min(max(y, 0), height - 1);
    return ((uchar4*)((char*)pixels + y * pitch))[x];
  }
};

__global__ void edges(Image out, Image in) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= in.width || y >= in.height) return;
  uchar4 left = in.at(x - 1, y), right = in.at(x + 1, y), up = in.at(x, y - 1);
  out.at(x, y) = make_uchar4(abs(left.x - right.x), abs(left.y - up.y), in.at(x, y + 1).z, 255);
}

__global__ void life(char* next, const char* cells, int size) {
  __shared__ char tile[18][18];
  int t = threadIdx.y * 16 + threadIdx.x;
  for (int i = t; i < 18 * 18; i += 256) {
    int x = (blockIdx.x * 16 + i % 18 + size - 1) % size;
    int y = (blockIdx.y * 16 + i / 18 + size - 1) % size;
    tile[i / 18][i % 18] = cells[y * size + x];
  }
  __syncthreads();
  int alive = 0;
  for (int dy = 0; dy < 3; ++dy) {
    for (int dx = 0; dx < 3; ++dx) alive += tile[threadIdx.y + dy][threadIdx.x + dx];
  }
  bool stays = alive == 4 && tile[threadIdx.y + 1][threadIdx.x + 1];
  next[(blockIdx.y * 16 + threadIdx.y) * size + blockIdx.x * 16 + threadIdx.x] = alive == 3 || stays;
}

__global__ void heat_3d(double* out, const double* in, int n) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 1 || y < 1 || x >= n - 1 || y >= n - 1) return;
  int i = y * n + x;
  double below = in[i], here = in[i + n * n];
  for (int z = 1; z < n - 1; ++z) {
    i += n * n;
    double above = in[i + n * n];
    out[i] = here + 0.1 * (in[i - 1] + in[i + 1] + in[i - n] + in[i + n] + below + above - 6 * here);
    below = here;
    here = above;
  }
}

__global__ void median_of_nine(short* out, const short* in, int width, int height) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < 1 || y < 1 || x >= width - 1 || y >= height - 1) return;
  short sorted[9];
  for (int k = 0; k < 9; ++k) {
    short value = in[(y + k / 3 - 1) * width + x + k % 3 - 1];
    int at = k;
    for (; at > 0 && sorted[at - 1] > value; --at) sorted[at] = sorted[at - 1];
    sorted[at] = value;
  }
  out[y * width + x] = sorted[4];
}

__global__ void escape_time(int* out, int width, int height, int most) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= width || y >= height) return;
  float cr = 3.0f * x / width - 2, ci = 2.0f * y / height - 1, re = 0, im = 0;
  int steps = 0;
  for (; steps < most && re * re + im * im < 4; ++steps) {
    float next = re * re - im * im + cr;
    im = 2 * re * im + ci;
    re = next;
  }
  out[y * width + x] = steps;
}
