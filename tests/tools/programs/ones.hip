#include <hip/hip_runtime.h>

#include <cstdio>
#include <numeric>
#include <vector>

extern "C" __global__ void ones(int *out) { out[blockIdx.x * 64 + threadIdx.x] = 1; }

int main() {
  std::vector<int> host(1 << 21);
  int *device;
  if (hipMalloc(&device, 1 << 23) || hipMemcpy(device, host.data(), 1 << 23, hipMemcpyHostToDevice)) return 1;
  ones<<<3, 64>>>(device);
  if (hipMemcpy(host.data(), device, 1 << 23, hipMemcpyDeviceToHost)) return 1;
  printf("sum %d\n", std::accumulate(host.begin(), host.end(), 0));
}
