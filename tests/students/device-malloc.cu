__global__ void scratch(int* out) {
  int* p = (int*)malloc(out[0] * sizeof(int));
  memset(p, 0, out[0] * sizeof(int));
  out[threadIdx.x] = p[out[1]];
  free(p);
}
