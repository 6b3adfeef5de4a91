// A HIP program that tries one feature, named by its argument, and checks the result on the host.

#include <hip/hip_runtime.h>
// Older versions of this header rely on the one above.
#include <hip/hip_cooperative_groups.h>

#include <cassert>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <vector>

#if HIP_VERSION_MAJOR < 6 && __clang_major__ > 15
// Debian 12's headers call this for a barrier, and the device libraries of ROCm 6 no longer define it.
extern "C" __device__ void __atomic_work_item_fence(__cl_mem_fence_flags, __memory_order, __memory_scope) {
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "agent");
}
#endif

#define EXPECT(condition) ((condition) || (std::printf("line %d: %s\n", __LINE__, #condition), std::exit(1), false))
#define HIP(call) EXPECT((call) == hipSuccess)

template <class T> struct Buffer {
  T *data;
  size_t size;
  explicit Buffer(const std::vector<T> &values) : size(values.size()) {
    HIP(hipMalloc(&data, size * sizeof(T)));
    HIP(hipMemcpy(data, values.data(), size * sizeof(T), hipMemcpyHostToDevice));
  }
  explicit Buffer(size_t size) : size(size) {
    HIP(hipMalloc(&data, size * sizeof(T)));
    HIP(hipMemset(data, 0, size * sizeof(T)));
  }
  ~Buffer() { HIP(hipFree(data)); }
  std::vector<T> read() const {
    std::vector<T> values(size);
    HIP(hipMemcpy(values.data(), data, size * sizeof(T), hipMemcpyDeviceToHost));
    return values;
  }
};

std::vector<int> counting(int n) {
  std::vector<int> values(n);
  for (int i = 0; i < n; i++) values[i] = i;
  return values;
}

__device__ int item() { return blockIdx.x * blockDim.x + threadIdx.x; }

__constant__ int factor;
__device__ int offsets[2] = {5, 7};
__device__ int *second_offset = &offsets[1];

__global__ void scale(int *x, int n) {
  if (item() < n) x[item()] = x[item()] * factor + *second_offset;
}

void variables() {
  const int n = 100003, three = 3;
  Buffer<int> x(counting(n));
  HIP(hipMemcpyToSymbol(HIP_SYMBOL(factor), &three, sizeof three));
  scale<<<(n + 255) / 256, 256>>>(x.data, n);
  auto result = x.read();
  for (int i = 0; i < n; i++) EXPECT(result[i] == 3 * i + 7);
}

__global__ void evaluate(double *y) { y[item()] = sin(item() * 0.37) + expf(item() * 0.01f) / sqrtf(item() + 1); }

void mathematics() {
  Buffer<double> y(256);
  evaluate<<<2, 128>>>(y.data);
  auto result = y.read();
  for (int i = 0; i < 256; i++)
    EXPECT(std::abs(result[i] - std::sin(i * 0.37) - std::exp(i * 0.01) / std::sqrt(i + 1)) < 1e-6);
}

__global__ void reverse_and_sum(int *x, int *total) {
  extern __shared__ int tile[];
  tile[threadIdx.x] = x[item()];
  __syncthreads();
  int value = x[item()] = tile[blockDim.x - 1 - threadIdx.x];
  for (int distance = warpSize / 2; distance; distance /= 2) value += __shfl_down(value, distance);
  if (threadIdx.x % warpSize == 0) atomicAdd(total, value);
}

void dynamic_lds() {
  Buffer<int> x(counting(3 * 192)), total(1);
  reverse_and_sum<<<3, 192, 192 * sizeof(int)>>>(x.data, total.data);
  auto result = x.read();
  for (int i = 0; i < 3 * 192; i++) EXPECT(result[i] == i / 192 * 192 + 191 - i % 192);
  EXPECT(total.read()[0] == 576 * 575 / 2);
}

__host__ __device__ __noinline__ int fibonacci(int n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }
__host__ __device__ __noinline__ int negate(int n) { return -n; }
__device__ int (*functions[2])(int) = {fibonacci, negate};

__global__ void call(int *x) { x[item()] = functions[item() % 2](item() % 13); }

void stacks() {
  Buffer<int> x(80);
  call<<<2, 40>>>(x.data);
  auto result = x.read();
  for (int i = 0; i < 80; i++) EXPECT(result[i] == (i % 2 ? negate : fibonacci)(i % 13));
}

__global__ void greet() { printf("item %d says %s %.2f\n", item(), "hello", item() / 4.0); }

void print() { greet<<<2, 35>>>(); }

__global__ void allocate(int **blocks) {
  int *block = blocks[item()] = static_cast<int *>(malloc((item() + 1) * sizeof(int)));
  for (int i = 0; i <= item(); i++) block[i] = item();
}

__global__ void add_and_free(int **blocks, int *sums) {
  for (int i = 0; i <= item(); i++) sums[item()] += blocks[item()][i];
  free(blocks[item()]);
}

void heap() {
  Buffer<int *> blocks(70);
  Buffer<int> sums(70);
  allocate<<<2, 35>>>(blocks.data);
  add_and_free<<<2, 35>>>(blocks.data, sums.data);
  auto result = sums.read();
  for (int i = 0; i < 70; i++) EXPECT(result[i] == i * (i + 1));
}

__global__ void insist(int forbidden) { assert(item() != forbidden); }

void assertion() { insist<<<1, 64>>>(41); }

__global__ void rotate(int *x) {
  auto grid = cooperative_groups::this_grid();
  for (int round = 0; round < 3; round++) {
    int next = x[(item() + blockDim.x) % grid.size()];
    grid.sync();
    x[item()] = next;
    grid.sync();
  }
}

void cooperative() {
  const int n = 40 * 64;
  Buffer<int> x(counting(n));
  void *arguments[] = {&x.data};
  HIP(hipLaunchCooperativeKernel(reinterpret_cast<void *>(rotate), 40, 64, arguments, 0, nullptr));
  auto result = x.read();
  for (int i = 0; i < n; i++) EXPECT(result[i] == (i + 3 * 64) % n);
}

void two_gpus() {
  int count = 0;
  HIP(hipGetDeviceCount(&count));
  EXPECT(count == 2);
  Buffer<int> first(counting(1000));
  for (int device = 0, value = 2; device < 2; device++, value++) {
    HIP(hipSetDevice(device));
    HIP(hipMemcpyToSymbol(HIP_SYMBOL(factor), &value, sizeof value));
  }
  Buffer<int> second(1000);
  HIP(hipDeviceSynchronize());  // Its memset is not ordered with the other device's copy.
  HIP(hipSetDevice(0));
  scale<<<4, 250>>>(first.data, 1000);
  HIP(hipMemcpyPeer(second.data, 1, first.data, 0, 1000 * sizeof(int)));
  HIP(hipDeviceSynchronize());
  HIP(hipSetDevice(1));
  scale<<<4, 250>>>(second.data, 1000);
  auto result = second.read();
  for (int i = 0; i < 1000; i++) EXPECT(result[i] == (i * 2 + 7) * 3 + 7);
}

__global__ void number(char *rows, size_t pitch) { rows[blockIdx.x * pitch + threadIdx.x] = item(); }

void pitched() {
  char *rows, result[5][20];
  size_t pitch;
  HIP(hipMallocPitch(reinterpret_cast<void **>(&rows), &pitch, 20, 5));
  number<<<5, 20>>>(rows, pitch);
  HIP(hipMemcpy2D(result, 20, rows, pitch, 20, 5, hipMemcpyDeviceToHost));
  for (int i = 0; i < 100; i++) EXPECT(result[i / 20][i % 20] == i);
}

__global__ void damaged() { asm volatile(".long 0xbfff1234"); }

void unknown_instruction() { damaged<<<1, 1>>>(); }

int main(int argc, char **argv) {
#define FEATURE(name) {#name, name}
  const struct {
    const char *name;
    void (*run)();
  } features[] = {FEATURE(variables), FEATURE(mathematics), FEATURE(dynamic_lds), FEATURE(stacks),
                  FEATURE(print),     FEATURE(heap),        FEATURE(assertion),   FEATURE(cooperative),
                  FEATURE(two_gpus),  FEATURE(pitched),     FEATURE(unknown_instruction)};
  for (int i = 1; i < argc; i++)
    for (auto &feature : features)
      if (!std::strcmp(argv[i], feature.name)) {
        feature.run();
        HIP(hipGetLastError());
        HIP(hipDeviceSynchronize());
        std::printf("%s passed\n", feature.name);
      }
}
