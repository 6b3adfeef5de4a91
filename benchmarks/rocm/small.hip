// A small whole program. With an argument it only starts HIP, and prints the CPU time that this took its own thread.

#include <hip/hip_runtime.h>

#include <cstdio>
#include <ctime>
#include <vector>

#define HIP(call) ((call) == hipSuccess || (std::fprintf(stderr, "%s failed\n", #call), std::exit(1), false))

__global__ void saxpy(float a, const float *x, float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  y[i] += a * x[i];
}

int main(int argc, char **) {
  if (argc > 1) {
    hipStream_t stream;
    HIP(hipStreamCreate(&stream));  // HIP compiles its copy kernels for the first stream.
    timespec spent;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &spent);
    std::printf("%f\n", spent.tv_sec + spent.tv_nsec * 1e-9);
    return 0;
  }
  const int n = 1 << 16, bytes = n * sizeof(float);
  std::vector<float> values(n, 3);
  float *x, *y;
  HIP(hipMalloc(&x, bytes));
  HIP(hipMalloc(&y, bytes));
  HIP(hipMemcpy(x, values.data(), bytes, hipMemcpyDefault));
  HIP(hipMemset(y, 0, bytes));
  saxpy<<<n / 256, 256>>>(2, x, y);
  HIP(hipMemcpy(values.data(), y, bytes, hipMemcpyDefault));
  return values != std::vector<float>(n, 6);
}
