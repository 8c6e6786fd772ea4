#include <opencv2/opencv.hpp>
using namespace cv;
__global__ void bgr(uchar* input, uchar* output, int width, int height, int colorWidthStep, int grayWidthStep) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < width && y < height) output[y * grayWidthStep + x] = input[y * colorWidthStep + 3 * x];
}
void convert(const Mat& in, Mat& out) {
  const dim3 block(16, 16);
  const dim3 grid((in.cols + block.x - 1) / block.x, (in.rows + block.y - 1) / block.y);
  bgr<<<grid, block>>>(d_in, d_out, in.cols, in.rows, in.step, out.step);
}
