/* What the transfer kernel and its callers share. */
#ifndef KERNELS_BLAS_DEVICE_TRANSFER_H
#define KERNELS_BLAS_DEVICE_TRANSFER_H

/* In and out are seen from the field that is not stored as on the host. */
enum transfer_kind { TRANSFER_COPY_IN, TRANSFER_ADD_IN, TRANSFER_COPY_OUT };

#endif
