#include <hip/hip_runtime.h>

__global__ void add_one(float *data) { data[threadIdx.x] += 1; }

int main() {
    float *data;
    if (hipHostMalloc(&data, sizeof *data) != hipSuccess) return 2;
    *data = 41;
    add_one<<<1, 1>>>(data);
    return hipDeviceSynchronize() != hipSuccess || *data != 42;
}
