/* An OpenCL host that misbehaves in the way that its argument names. */

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <assert.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define ITEMS 4096
#define BYTES (ITEMS * sizeof(int))

static const char *source =
    "#define ID get_global_id(0)\n"
    "kernel void parent(global int *x, ulong n) { x[ID] += n; }"
    "kernel void child(global int *x, ulong n) { x[ID] += n; }"
    "kernel void speaks(global int *x, ulong n) { if (ID == 0) printf(\"said %lu\\n\", n); }"
    "kernel void endless(global int *x, ulong n) { for (;;) atomic_inc(x); }"
    "kernel void overruns(global int *x, ulong n) { x[ID - n] = x[ID] = x[ID + n] = 1; }"
    "kernel void strays(global int *x, ulong n) { ((global int *)n)[ID] = 1; }";

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_mem buffer;

static void open_device(void) {
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    queue = clCreateCommandQueue(context, device, 0, NULL);
    program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    assert(clBuildProgram(program, 0, NULL, "", NULL, NULL) == CL_SUCCESS);
    buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, BYTES, calloc(1, BYTES), NULL);
}

static void launch_after(cl_event *gate, const char *name, cl_ulong n) {
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    size_t items = ITEMS;
    clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
    clSetKernelArg(kernel, 1, sizeof n, &n);
    cl_int status =
        clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, gate != NULL, gate, NULL);
    assert(status == CL_SUCCESS);
}

static void launch(const char *name, cl_ulong n) { launch_after(NULL, name, n); }

static void expect(int value) {
    static int values[ITEMS];
    clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, BYTES, values, 0, NULL, NULL);
    for (int i = 0; i < ITEMS; i++)
        assert(values[i] == value);
}

static void wait_for_child(void) {
    int status;
    assert(wait(&status) > 0 && status == 0);
}

static void release_buffer(void) { clReleaseMemObject(buffer); }

static void launch_at_exit(void) { launch("parent", 1); }

static void *launch_endless(void *unused) {
    launch("endless", 0);
    return NULL;
}

/* Parent and child each add to a buffer that holds `start`, at the same time. */
static void work_side_by_side(int is_child, int start) {
    for (int i = 0; i < 3; i++)
        launch(is_child ? "child" : "parent", is_child ? 100 : 1);
    expect(start + (is_child ? 300 : 3));
    if (!is_child)
        wait_for_child();
}

static void fork_first(void) {
    int is_child = fork() == 0;
    open_device();
    work_side_by_side(is_child, 0);
}

static void fork_worker(void) {
    int is_child = fork() == 0;
    if (is_child) {
        /* As a daemon does. The numbers of gsim's files now belong to another. */
        int own = open("own.txt", O_WRONLY | O_CREAT, 0600);
        for (int number = 3; number < 32; number++)
            dup2(own, number);
    }
    work_side_by_side(is_child, 1);
}

static void fork_idler(void) {
    atexit(release_buffer);
    if (fork() == 0)
        exit(0);
    wait_for_child();
    assert(system("true") == 0);
    launch("parent", 1);
    expect(2);
}

/* The child inherits a kernel that no thread of its own is running. */
static void fork_while_running(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, launch_endless, NULL);
    cl_event marker;
    cl_int state = CL_COMPLETE;
    /* The endless kernel has been enqueued once a marker stays behind it. */
    while (state == CL_COMPLETE) {
        clEnqueueMarkerWithWaitList(queue, 0, NULL, &marker);
        clGetEventInfo(marker, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
    }
    if (fork() == 0) {
        alarm(30);
        atexit(release_buffer);
        exit(clFinish(queue) != CL_OUT_OF_RESOURCES);
    }
    wait_for_child();
}

static void queue_behind_a_closed_gate(void) {
    cl_event gate = clCreateUserEvent(context, NULL);
    launch_after(&gate, "child", 1);
}

/* The buffer is the middle third of the file `memory`, which outlives a fault. */
static void write_out_of_bounds(void) {
    int file = open("memory", O_RDWR | O_CREAT, 0600);
    assert(ftruncate(file, 3 * BYTES) == 0);
    char *memory = mmap(NULL, 3 * BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, BYTES, memory + BYTES, NULL);
    launch("overruns", ITEMS);
    clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ, 0, BYTES, 0, NULL, NULL, NULL);
    launch("strays", (cl_ulong)memory);
}

int main(int count, char **arguments) {
#define IS(name) (strcmp(arguments[1], name) == 0)
    cl_platform_id platform;
    clGetPlatformIDs(1, &platform, NULL);
    clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL);
    if (IS("fork-first")) {
        fork_first();
        return 0;
    }
    open_device();
    launch("parent", 1);
    if (IS("fork-worker")) {
        fork_worker();
    } else if (IS("fork-idler")) {
        fork_idler();
    } else if (IS("fork-running")) {
        fork_while_running();
    } else if (IS("fork-orphan")) {
        if (fork() == 0)
            launch("endless", 0);
    } else if (IS("exit-queued")) {
        queue_behind_a_closed_gate();
    } else if (IS("crash-queued")) {
        queue_behind_a_closed_gate();
        abort();
    } else if (IS("exit-running")) {
        pthread_t thread;
        pthread_create(&thread, NULL, launch_endless, NULL);
        usleep(300000);
    } else if (IS("exit-handler")) {
        atexit(launch_at_exit);
    } else if (IS("out-of-bounds")) {
        write_out_of_bounds();
    } else {
        assert(IS("printf"));
        launch("speaks", 7);
        launch("speaks", 8);
    }
    return 0;
}
