// Kernels whose time is in the SM, in single and double precision, and some that cannot fill it.
__global__ void attract(float4* forces, const float4* bodies, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 own = bodies[i], force = {};
  for (int j = 0; j < n; ++j) {
    float4 other = bodies[j];
    float dx = other.x - own.x, dy = other.y - own.y, dz = other.z - own.z;
    float inverse = rsqrtf(dx * dx + dy * dy + dz * dz + 1e-3f);
    float scale = other.w * inverse * inverse * inverse;
    force.x += dx * scale;
    force.y += dy * scale;
    force.z += dz * scale;
  }
  forces[i] = force;
}
__global__ void mandelbrot(int* out, int n, int limit) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y, k = 0;
  float cr = 3.0f * x / n - 2, ci = 3.0f * y / n - 1.5f, zr = 0, zi = 0;
  for (; k < limit && zr * zr + zi * zi < 4; ++k) {
    float next = zr * zr - zi * zi + cr;
    zi = 2 * zr * zi + ci;
    zr = next;
  }
  out[y * n + x] = k;
}
__global__ void waves(float* out, const float* in, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float x = in[i], sum = 0;
  for (int k = 1; k <= count; ++k) sum += __sinf(k * x) * __expf(-x * k);
  out[i] = sum;
}
__global__ void newton_double(double* out, const double* in, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  double a = in[i] + 1, x = a;
  for (int k = 0; k < steps; ++k) x = 0.5 * (x + a / x);
  out[i] = x;
}
__global__ void logistic_double(double* out, const double* in, int steps) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  double x = in[i];
  for (int k = 0; k < steps; ++k) x = 3.7 * x * (1 - x);
  out[i] = x;
}
__global__ void xorshift(unsigned* out, int rounds) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x, x = i + 1;
  for (int k = 0; k < rounds; ++k) {
    x ^= x << 13;
    x ^= x >> 17;
    x ^= x << 5;
  }
  out[i] = x;
}
__global__ void daxpy(double* y, const double* x, int n) {
  for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
    y[i] += 0.5 * x[i];
}
// A launch's dynamic shared memory is unused, and only limits the blocks on an SM.
__global__ void triad(float* out, const float* a, const float* b) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = a[i] + 3 * b[i];
}
__global__ void copy_8_in_flight(float* __restrict__ out, const float* __restrict__ in) {
  int first = blockIdx.x * blockDim.x * 8 + threadIdx.x;
  for (int k = 0; k < 8; ++k) out[first + k * blockDim.x] = in[first + k * blockDim.x];
}
struct Particle {
  float position[3], velocity[3], mass, charge;
};
__global__ void move_particles(Particle* particles) {
  Particle& p = particles[blockIdx.x * blockDim.x + threadIdx.x];
  for (int k = 0; k < 3; ++k) p.position[k] += 0.01f * p.velocity[k];
}
