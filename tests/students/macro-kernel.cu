#define GRID_LOOP(i, n) for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < (n); i += blockDim.x * gridDim.x)
#define HD __host__ __device__
#define IDX2C(i,j,ld) (((j)*(ld))+(i))
struct Cx { float re, im; HD Cx(float a = 0, float b = 0) : re{a}, im{b} {} HD Cx operator+(const Cx& o) const { return {re + o.re, im + o.im}; } float mag() const { return 0; } };
HD inline float relu(float x) { return x > 0 ? x : 0; }
__global__ void k(Cx* y, const float* x, int m, int n, int lda) {
  GRID_LOOP(i, m) for (int j = 0; j < n; ++j) y[IDX2C(i, j, lda)] = Cx(relu(x[IDX2C(i, j, lda)])) + Cx(1);
}
