/* The short vectors that CUDA and OpenCL have built in, for the accessors that name them. */
#ifndef VARIANTS_DEVICE_OFFLOAD_TYPES_H
#define VARIANTS_DEVICE_OFFLOAD_TYPES_H

typedef struct {
    float x, y;
} float2;

typedef struct {
    float x, y, z, w;
} float4;

typedef struct {
    double x, y;
} double2;

#endif
