/* The halo of one field of a bound kernel: its buffer, its pack kernel and its messages. */
#ifndef VARIANTS_LAUNCH_HALO_EXCHANGE_H
#define VARIANTS_LAUNCH_HALO_EXCHANGE_H

#include "core/text.h"
#include "variants/fields/device_field.h"

/* All zero is one that is not prepared. */
struct exchange {
    struct halo_shape shape; /* with no faces if the field needs none */
    struct buffer halo_buffer;
    struct program *program;   /* NULL where the kernel itself uses the halo buffer */
    struct digest source;      /* of the program */
    struct host_buffer staged; /* the host's copy of the halo buffer */

    /* Bit sets of faces, during an exchange. */
    unsigned pending_faces, active_requests;
};

/* For field `index` of the plan. Reuses earlier buffers and programs. All ranks succeed or none. */
bool exchange_prepare(struct exchange *exchange, const struct plan *plan, int index, struct error *error);
void exchange_free(struct exchange *exchange, const struct device *device);

struct transfer_order {
    const struct buffer *field;
    unsigned faces;
    int parity;     /* that is sent, if only one is */
    bool returning; /* from ghosts to their owners */
};

/* Packs the faces and starts as many messages as the variant allows. */
bool exchange_begin(struct exchange *exchange, const struct plan *plan, struct transfer_order order,
                    struct error *error);

/* Sends the rest, waits for them all, and unpacks. */
bool exchange_end(struct exchange *exchange, const struct plan *plan, struct transfer_order order,
                  struct error *error);

#endif
