// With an argument, a work-item traps. Without, two calls of one helper each go past their array.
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

int main(int arguments, char **) {
    int *first, *second;
    if (hipMalloc(&first, 256) || hipMalloc(&second, 256) || hipMemset(first, 0, 256) || hipMemset(second, 0, 256))
        return 3;
    if (arguments > 1)
        gives_up<<<1, 64>>>(45);
    counts<1><<<1, 64>>>(first, second);
    return hipDeviceSynchronize();
}
