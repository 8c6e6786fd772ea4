#include <math.h>
#define SOFTENING 1e-9f
typedef struct { float x, y, z, vx, vy, vz; } Body;
__global__ void bodyForce(Body* p, float dt, int n) {
  int i = blockDim.x * blockIdx.x + threadIdx.x;
  if (i < n) {
    float Fx = 0.0f, Fy = 0.0f, Fz = 0.0f;
    for (int j = 0; j < n; j++) {
      float dx = p[j].x - p[i].x, dy = p[j].y - p[i].y, dz = p[j].z - p[i].z;
      float inv = rsqrtf(dx * dx + dy * dy + dz * dz + SOFTENING);
      Fx += dx * inv; Fy += dy * inv; Fz += dz * inv;
    }
    p[i].vx += dt * Fx; p[i].vy += dt * Fy; p[i].vz += dt * Fz;
  }
}
int main(const int argc, const char** argv) {
  int nBodies = 3000;
  if (argc > 1) nBodies = atoi(argv[1]);
  int bytes = nBodies * sizeof(Body);
  float* d_buf; cudaMalloc(&d_buf, bytes);
  Body* d_p = (Body*)d_buf;
  int nBlocks = (nBodies + 255) / 256;
  for (int iter = 1; iter <= 10; iter++) bodyForce<<<nBlocks, 256>>>(d_p, 0.01f, nBodies);
}
