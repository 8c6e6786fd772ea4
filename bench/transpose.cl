// The catalogue's tiled transpose in OpenCL, for Oclgrind.
__kernel void transpose(__global float* out, __global const float* in, int side) {
  __local float tile[32][32];
  int x = get_local_id(0), y = get_local_id(1);
  int left = get_group_id(0) * 32, top = get_group_id(1) * 32;
  for (int row = y; row < 32; row += 8) tile[row][x] = in[(top + row) * side + left + x];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int row = y; row < 32; row += 8) out[(left + row) * side + top + x] = tile[x][row];
}
