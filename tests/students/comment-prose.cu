/* Lab 3. Matrix addition.
   It's not finished! */
// Don't touch.
/// Adds the two matrices.
extern "C" {
__global__
void add(const int* A,
         const int* B, // input.
         int* C, int n)
{
  int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) C[i] = A[i] + B[i];
}
}
