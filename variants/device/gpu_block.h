/* What CUDA and OpenCL each call an entry point, a block's threads and its shared memory. */
#ifndef VARIANTS_DEVICE_GPU_BLOCK_H
#define VARIANTS_DEVICE_GPU_BLOCK_H

#if defined(BACKEND_CUDA)
#define ENTRY extern "C" __global__ void __launch_bounds__(BLOCK, MIN_BLOCKS)
#define DECLARE_SHARED __shared__
#define SHARED
#define BLOCK_BARRIER() __syncthreads()
#define THREAD_INDEX threadIdx.x
#define BLOCK_INDEX blockIdx.x
#elif defined(BACKEND_OPENCL)
#define ENTRY __kernel __attribute__((reqd_work_group_size(BLOCK, 1, 1))) void
#define DECLARE_SHARED __local
#define SHARED __local
#define BLOCK_BARRIER() barrier(CLK_LOCAL_MEM_FENCE)
#define THREAD_INDEX get_local_id(0)
#define BLOCK_INDEX get_group_id(0)
#endif

#endif
