/* Finding and describing OpenCL devices. */
#ifndef VARIANTS_BACKENDS_OPENCL_DEVICE_H
#define VARIANTS_BACKENDS_OPENCL_DEVICE_H

#include "variants/backend.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

bool opencl_check(cl_int status, const char *call, struct error *error);
#define OPENCL_CALL(error, name, ...) opencl_check(name(__VA_ARGS__), #name, error)

bool opencl_sees_gpu();
int opencl_list_gpus(struct gpu_id *gpus, int capacity);

/* Devices are numbered across platforms, compute GPUs first. */
bool opencl_find_device(int index, cl_device_id *id, struct error *error);
void opencl_describe_device(cl_device_id id, struct device *device);

#endif
