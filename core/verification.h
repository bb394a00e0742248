#ifndef CORE_VERIFICATION_H
#define CORE_VERIFICATION_H

#include <stdint.h>

/* How a stochastic kernel's result compares with the reference's. */
struct verification {
    double difference;  /* the largest of any real; NaN if there is one */
    int64_t borderline; /* sites that pass only with a borderline decision reversed, or as ill-conditioned */
};

#endif
