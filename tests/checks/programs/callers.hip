// With "trap" or "recurse", a work-item does so. Otherwise, two calls of one helper each go past their array.
#include <hip/hip_runtime.h>

__device__ void count(int *bins, int index) {
    atomicAdd(bins + index, 1);
}
template <int SHIFT> __global__ void counts(int *first, int *second) {
    count(first, threadIdx.x + SHIFT);
    count(second, threadIdx.x + SHIFT + (first[0] < 0));
}
__global__ void gives_up(unsigned unlucky) {
    if (threadIdx.x == unlucky)
        __builtin_trap();
}
__device__ __noinline__ int descend(int depth) {
    volatile int room[64];
    room[depth & 63] = depth;
    return depth ? descend(depth - 1) + room[0] : 0;
}
__global__ void recurses(int *result, int depth) {
    *result = descend(depth);
}

int main(int arguments, char **words) {
    int *first, *second;
    if (hipMalloc(&first, 256) || hipMalloc(&second, 256) || hipMemset(first, 0, 256) || hipMemset(second, 0, 256))
        return 3;
    if (arguments > 1 && words[1][0] == 't')
        gives_up<<<1, 64>>>(45);
    else if (arguments > 1)
        recurses<<<1, 1>>>(first, 1000);
    counts<1><<<1, 64>>>(first, second);
    return hipDeviceSynchronize();
}
