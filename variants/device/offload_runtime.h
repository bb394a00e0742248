/* What the offload backend needs of OpenMP. It is compiled as the kernels are, so it calls their runtime,
 * which need not be the program's own. */
#include <omp.h>

int runtime_version(void)
{
    return _OPENMP;
}

/* OpenMP numbers the host after the devices. */
int runtime_devices(void)
{
    return omp_get_num_devices();
}

/* A runtime that cannot use the device may run the region on the host, and say nothing. */
int runtime_leaves_host(int device)
{
    int on_host = 1;
#pragma omp target device(device) map(from : on_host)
    on_host = omp_is_initial_device();
    return !on_host;
}

void *runtime_allocate(int device, __SIZE_TYPE__ bytes)
{
    return omp_target_alloc(bytes, device);
}

void runtime_free(int device, void *memory)
{
    omp_target_free(memory, device);
}

int runtime_copy(int device, void *memory, void *host, __SIZE_TYPE__ bytes, int to_device)
{
    return to_device ? omp_target_memcpy(memory, host, bytes, 0, 0, device, omp_get_initial_device())
                     : omp_target_memcpy(host, memory, bytes, 0, 0, omp_get_initial_device(), device);
}
