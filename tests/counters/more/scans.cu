// Scans, sorts and other kernels that work in shared memory between barriers.

__global__ void scan_doubling(float* out, const float* in, int n) {
  __shared__ float buffer[2][256];
  int t = threadIdx.x, i = blockIdx.x * 256 + t, from = 0;
  buffer[0][t] = i < n ? in[i] : 0;
  __syncthreads();
  for (int step = 1; step < 256; step *= 2) {
    float sum = buffer[from][t];
    if (t >= step) sum += buffer[from][t - step];
    from = 1 - from;
    buffer[from][t] = sum;
    __syncthreads();
  }
  if (i < n) out[i] = buffer[from][t];
}

__global__ void scan_tree(int* out, const int* in, int n) {
  extern __shared__ int tree[];
  int t = threadIdx.x, first = blockIdx.x * n, gap = 1;
  tree[2 * t] = in[first + 2 * t];
  tree[2 * t + 1] = in[first + 2 * t + 1];
  for (int pairs = n / 2; pairs > 0; pairs /= 2, gap *= 2) {
    __syncthreads();
    if (t < pairs) tree[gap * (2 * t + 2) - 1] += tree[gap * (2 * t + 1) - 1];
  }
  if (t == 0) tree[n - 1] = 0;
  for (int pairs = 1; pairs < n; pairs *= 2) {
    gap /= 2;
    __syncthreads();
    if (t < pairs) {
      int left = gap * (2 * t + 1) - 1, right = gap * (2 * t + 2) - 1;
      int held = tree[left];
      tree[left] = tree[right];
      tree[right] += held;
    }
  }
  __syncthreads();
  out[first + 2 * t] = tree[2 * t];
  out[first + 2 * t + 1] = tree[2 * t + 1];
}

__global__ void bitonic_sort(int* keys) {
  __shared__ int held[256];
  unsigned t = threadIdx.x;
  held[t] = keys[blockIdx.x * 256 + t];
  __syncthreads();
  for (unsigned size = 2; size <= 256; size *= 2) {
    for (unsigned gap = size / 2; gap > 0; gap /= 2) {
      unsigned other = t ^ gap;
      if (other > t && (held[t] > held[other]) == ((t & size) == 0)) {
        int key = held[t];
        held[t] = held[other];
        held[other] = key;
      }
      __syncthreads();
    }
  }
  keys[blockIdx.x * 256 + t] = held[t];
}

__global__ void odd_even_sort(float* values, int n) {
  extern __shared__ float row[];
  int t = threadIdx.x;
  for (int i = t; i < n; i += blockDim.x) row[i] = values[blockIdx.x * n + i];
  __syncthreads();
  for (int phase = 0; phase < n; ++phase) {
    int i = 2 * t + phase % 2;
    if (i + 1 < n) {
      float a = row[i], b = row[i + 1];
      row[i] = fminf(a, b);
      row[i + 1] = fmaxf(a, b);
    }
    __syncthreads();
  }
  for (int i = t; i < n; i += blockDim.x) values[blockIdx.x * n + i] = row[i];
}

__global__ void reduce_unrolled(float* out, const float* in) {
  __shared__ float part[256];
  int t = threadIdx.x;
  part[t] = in[blockIdx.x * 512 + t] + in[blockIdx.x * 512 + 256 + t];
  __syncthreads();
  for (int half = 128; half > 16; half /= 2) {
    if (t < half) part[t] += part[t + half];
    __syncthreads();
  }
  if (t < 32) {
    volatile float* last = part;
    for (int half = 16; half > 0; half /= 2) {
      float sum = last[t] + last[t + half];
      __syncwarp();
      last[t] = sum;
      __syncwarp();
    }
    if (t == 0) out[blockIdx.x] = last[0];
  }
}

__global__ void butterflies(float2* data) {
  __shared__ float2 points[128];
  int t = threadIdx.x;
  for (int i = t; i < 128; i += 64) points[__brev(i) >> 25] = data[blockIdx.x * 128 + i];
  for (int half = 1; half < 128; half *= 2) {
    __syncthreads();
    int k = t % half, i = t / half * 2 * half + k;
    float sine, cosine;
    sincospif(-(float)k / half, &sine, &cosine);
    float2 a = points[i], b = points[i + half];
    float2 turned = {b.x * cosine - b.y * sine, b.x * sine + b.y * cosine};
    points[i] = {a.x + turned.x, a.y + turned.y};
    points[i + half] = {a.x - turned.x, a.y - turned.y};
  }
  __syncthreads();
  for (int i = t; i < 128; i += 64) data[blockIdx.x * 128 + i] = points[i];
}

__global__ void largest_index(int* out, const double* in, int n) {
  __shared__ double best[128];
  __shared__ int where[128];
  int t = threadIdx.x, at = 0;
  double most = -1;
  for (int i = blockIdx.x * 128 + t; i < n; i += gridDim.x * 128) {
    if (in[i] > most) most = in[i], at = i;
  }
  best[t] = most;
  where[t] = at;
  for (int half = 64; half > 0; half /= 2) {
    __syncthreads();
    if (t < half && best[t + half] > best[t]) {
      best[t] = best[t + half];
      where[t] = where[t + half];
    }
  }
  if (t == 0) out[blockIdx.x] = where[0];
}

__global__ void double_pairs(double* out, const double* in) {
  __shared__ double held[1024];
  int t = threadIdx.x;
  for (int i = t; i < 512; i += 128) held[2 * i] = in[i], held[2 * i + 1] = in[i + 99];
  __syncthreads();
  out[t] = held[4 * t] * held[4 * t + 1] + held[6 * t + 2] - held[6 * t + 3];
}

__global__ void float2_pairs(float* out, const float2* in) {
  __shared__ float2 held[256];
  int t = threadIdx.x;
  held[2 * t] = in[t];
  held[2 * t + 1] = in[t + 99];
  __syncthreads();
  float2 a = held[4 * (t % 64)], b = held[4 * (t % 64) + 1];
  out[t] = a.x * b.x + a.y * b.y;
}

__global__ void byte_products(int* out, const char* in) {
  __shared__ char held[512];
  int t = threadIdx.x;
  for (int i = t; i < 512; i += 128) held[i] = in[i];
  __syncthreads();
  out[t] = held[4 * t] * held[4 * t + 1] + held[4 * t + 2] * held[4 * t + 3];
}
