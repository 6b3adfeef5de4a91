// Enough of OpenCL C for nvcc to build the benchmark kernels from the same source.
#include <cuda_runtime.h>

typedef unsigned char uchar;
#define ALONG(vector, axis) ((axis) ? vector.y : vector.x)
#define get_local_id(axis) ALONG(threadIdx, axis)
#define get_local_size(axis) ALONG(blockDim, axis)
#define get_group_id(axis) ALONG(blockIdx, axis)
#define get_global_id(axis) (get_group_id(axis) * get_local_size(axis) + get_local_id(axis))
#define get_global_size(axis) (ALONG(gridDim, axis) * get_local_size(axis))
#define barrier(fences) __syncthreads()
#define atomic_add atomicAdd
#define atomic_inc(place) atomicAdd(place, 1)
