/* An ordinary OpenCL program, which knows nothing of gsim: it squares some numbers.
 *
 *     cc examples/program/program.c -o program -lOpenCL
 *     gsim run -- ./program 4096
 */

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

static const char *source =
    "kernel void square(global uint *x) { x[get_global_id(0)] *= x[get_global_id(0)]; }";

static void check(cl_int status, const char *step) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s failed with %d\n", step, status);
        exit(1);
    }
}

int main(int argc, char **argv) {
    size_t count = argc > 1 ? strtoul(argv[1], NULL, 10) : 65536;
    size_t bytes = count * sizeof(cl_uint);
    cl_uint *numbers = malloc(bytes);
    for (size_t i = 0; i < count; i++)
        numbers[i] = i;

    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    check(clGetPlatformIDs(1, &platform, NULL), "finding a platform");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL), "finding a device");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    check(clBuildProgram(program, 0, NULL, "", NULL, NULL), "building");
    cl_kernel kernel = clCreateKernel(program, "square", NULL);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, numbers, &status);
    check(status, "allocating");

    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, NULL, 0, NULL, NULL), "launching");
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, bytes, numbers, 0, NULL, NULL), "reading");

    size_t wrong = 0;
    for (size_t i = 0; i < count; i++)
        wrong += numbers[i] != (cl_uint)(i * i);
    printf("%zu of %zu squares are wrong\n", wrong, count);
    return wrong > 0;
}
