/* The kernels' compression of group elements, for the host. */
#ifndef VARIANTS_FIELDS_HOST_COMPRESSION_H
#define VARIANTS_FIELDS_HOST_COMPRESSION_H

/* `count` is a value of the recon axis. */
void compress_element(const double *element, int colors, int count, double *kept);
void expand_element(const double *kept, int colors, int count, double *element);

#endif
