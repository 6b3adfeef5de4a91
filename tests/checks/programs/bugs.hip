// A comment marks the line of each bug. With an argument, the program hangs instead.
#include <hip/hip_runtime.h>
#include <vector>

#define KERNEL extern "C" __global__ void
struct Padded { double wide; int narrow; };

// Not __syncthreads, which Debian 12's headers cannot link with the device libraries of ROCm 6.
__device__ __forceinline__ void barrier() {
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

KERNEL overrun(int *x) {
    x[threadIdx.x] = 1;  // BUG overrun out-of-bounds global 100
}
KERNEL writes_freed(int *x) {
    x[threadIdx.x] = 1;  // BUG writes_freed use-after-free global
}
KERNEL reads_freed(int *x, int *y) {
    y[threadIdx.x] = x[threadIdx.x];  // BUG reads_freed use-after-free global
}
KERNEL reads_the_stack(int *x, int *y) {
    y[threadIdx.x] = x[threadIdx.x];  // BUG reads_the_stack host-memory global
}
KERNEL writes_unregistered(int *x) {
    x[threadIdx.x] = 1;  // BUG writes_unregistered host-memory global
}
KERNEL reads_past_the_copy(int *x, int *y) {
    y[threadIdx.x] = x[threadIdx.x];  // BUG reads_past_the_copy uninitialised global 99
}
KERNEL dynamic_group_too_small(int *y) {
    extern __shared__ int tile[];
    tile[threadIdx.x] = 1;  // BUG dynamic_group_too_small out-of-bounds group
    barrier();
    y[threadIdx.x] = tile[0];
}
KERNEL reduction_lacks_a_barrier(int *y) {
    __shared__ int tile[64];
    tile[threadIdx.x] = threadIdx.x + 1;
    barrier();
    tile[threadIdx.x] += tile[63 - threadIdx.x];  // BUG reduction_lacks_a_barrier race group
    barrier();
    y[threadIdx.x] = tile[0];
}

// The rest are right.
KERNEL fills(int *x) { x[threadIdx.x] = 2; }
KERNEL sets_fields(Padded *x) { x[threadIdx.x].wide = 1, x[threadIdx.x].narrow = 2; }
KERNEL copies_padding(Padded *x, Padded *y) { y[threadIdx.x] = x[threadIdx.x]; }
KERNEL prints(int *x) { printf("%d\n", x[threadIdx.x]); }
KERNEL awaits(int *flag) {
    while (!__hip_atomic_load(flag, __ATOMIC_RELAXED, __HIP_MEMORY_SCOPE_AGENT)) {}
}

template <class T = int> T *allocate(int count) {
    T *memory;
    return hipMalloc(&memory, count * sizeof(T)) ? nullptr : memory;
}

int main(int count, char **) {
    int *out = allocate(128), *freed = allocate(64), *partly = allocate(100);
    if (count > 1) {
        (void)hipMemset(out, 0, 4);
        awaits<<<1, 1>>>(out);
        return hipDeviceSynchronize();
    }
    std::vector<int> host(1024), registered(1024);
    Padded *padded = allocate<Padded>(64);
    bool failed = hipFree(freed) || hipMemcpy(partly, host.data(), 99 * 4, hipMemcpyHostToDevice);
    overrun<<<1, 101>>>(allocate(100));
    writes_freed<<<1, 64>>>(freed);
    reads_freed<<<1, 64>>>(freed, out);
    int on_stack[64] = {};
    reads_the_stack<<<1, 64>>>(on_stack, out);
    reads_past_the_copy<<<1, 100>>>(partly, out);
    dynamic_group_too_small<<<1, 128, 256>>>(out);
    reduction_lacks_a_barrier<<<1, 64>>>(out);
    failed |= hipHostRegister(registered.data(), 4096, 0);
    fills<<<1, 64>>>(registered.data());
    failed |= hipDeviceSynchronize() || hipHostUnregister(registered.data());
    writes_unregistered<<<1, 64>>>(registered.data());
    sets_fields<<<1, 64>>>(padded);
    copies_padding<<<1, 64>>>(padded, allocate<Padded>(64));
    prints<<<1, 1>>>(partly);
    return failed || hipDeviceSynchronize() ? 3 : 0;
}
