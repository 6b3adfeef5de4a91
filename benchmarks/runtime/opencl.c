/* Times an empty kernel on the first OpenCL platform. */
#define CL_TARGET_OPENCL_VERSION 200
#include "timing.h"
#include <CL/cl.h>

enum { BATCH = 1000 };

static void run_batch(cl_command_queue queue, cl_kernel kernel, int count) {
    size_t one = 1;
    while (count--)
        if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL)) exit(1);
    if (clFinish(queue)) exit(1);
}

int main(void) {
    const char *source = "kernel void empty() {}";
    cl_platform_id platform;
    cl_device_id device;
    if (clGetPlatformIDs(1, &platform, NULL) || clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU, 1, &device, NULL)) return 1;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    if (clBuildProgram(program, 1, &device, "", NULL, NULL)) return 1;
    cl_kernel kernel = clCreateKernel(program, "empty", NULL);
    run_batch(queue, kernel, BATCH);
    TIME("empty kernel, round trip", run_batch(queue, kernel, 1));
    TIME_EACH("empty kernel, in a stream", BATCH, run_batch(queue, kernel, BATCH));
}
