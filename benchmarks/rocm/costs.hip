// Times HIP's launches and copies, the copies beside the C library's. Prints a name, a tab and a figure on each line.

#include <hip/hip_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <vector>

#define HIP(call) ((call) == hipSuccess || (std::fprintf(stderr, "%s failed\n", #call), std::exit(1), false))

__global__ void count(int *total) { ++*total; }

// The median over rounds, after enough of them for the kernels to reach their final tier.
template <class Action> double microseconds(int repeats, Action action) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> rounds;
  for (auto begin = Clock::now(); rounds.size() < 9 || Clock::now() - begin < std::chrono::seconds(2);) {
    auto start = Clock::now();
    for (int i = 0; i < repeats; i++) {
      action();
      asm volatile("" ::: "memory");  // Or the compiler would keep only the last of the C library's calls.
    }
    HIP(hipDeviceSynchronize());
    rounds.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count() / repeats);
  }
  auto later = rounds.begin() + rounds.size() / 2;
  std::sort(later, rounds.end());
  return later[(rounds.end() - later) / 2];
}

template <class Action> void show(const char *name, int repeats, Action action) {
  std::printf("%s\t%.2f\n", name, microseconds(repeats, action));
}

int main() {
  const size_t size = 64 << 20;
  std::vector<char> source(size, 1), target(size);
  char *first, *second;
  HIP(hipMalloc(&first, size));
  HIP(hipMalloc(&second, size));
  int *total = reinterpret_cast<int *>(first);

  show("launch and synchronize", 1000, [&] { count<<<1, 1>>>(total), HIP(hipDeviceSynchronize()); });
  show("launch in a stream", 10000, [&] { count<<<1, 1>>>(total); });
  show("hipMalloc and hipFree, 1 MB", 100, [&] { void *p; HIP(hipMalloc(&p, 1 << 20)), HIP(hipFree(p)); });
  for (size_t bytes : {size_t(4), size_t(64 << 10), size}) {
    auto copy = [&](const char *name, int repeats, auto action) {
      std::printf("%zu bytes: ", bytes);
      show(name, repeats, action);
    };
    int repeats = bytes == size ? 1 : 100;
    copy("memcpy", repeats, [&] { std::memcpy(target.data(), source.data(), bytes); });
    copy("hipMemcpy to the device", repeats, [&] { HIP(hipMemcpy(first, source.data(), bytes, hipMemcpyDefault)); });
    copy("hipMemcpy on the device", repeats, [&] { HIP(hipMemcpy(second, first, bytes, hipMemcpyDefault)); });
    copy("hipMemcpy to the host", repeats, [&] { HIP(hipMemcpy(target.data(), second, bytes, hipMemcpyDefault)); });
    copy("memset", repeats, [&] { std::memset(target.data(), 2, bytes); });
    copy("hipMemset", repeats, [&] { HIP(hipMemset(first, 2, bytes)); });
  }
  HIP(hipMemcpy(target.data(), second, size, hipMemcpyDefault));
  return target != source;
}
