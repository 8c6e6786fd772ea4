#include <iostream>
#include <string>
class Vec3 {
 public:
  __host__ __device__ Vec3() {}
  __host__ __device__ Vec3(float a, float b, float c) : x(a), y(b), z(c) {}
  __host__ __device__ Vec3 operator*(float s) const { return Vec3(x * s, y * s, z * s); }
  void print() const { std::cout << x << " " << y << std::endl; }
  std::string name() const;
  friend std::ostream& operator<<(std::ostream& os, const Vec3& v);
  float x, y, z;
};
std::ostream& operator<<(std::ostream& os, const Vec3& v) { return os << v.x; }
__global__ void render(Vec3* fb, int max_x, int max_y) {
  int i = threadIdx.x + blockIdx.x * blockDim.x;
  int j = threadIdx.y + blockIdx.y * blockDim.y;
  if (i >= max_x || j >= max_y) return;
  fb[j * max_x + i] = Vec3(float(i) / max_x, float(j) / max_y, 0.2f) * 2;
}
