/* Complex scalars in double precision that stay where the vectors are, and the arithmetic on them. An
 * algorithm that computes its coefficients in this way need not wait for a reduction. The host and the device
 * both compile this file. */
#ifndef CORE_DEVICE_SCALARS_H
#define CORE_DEVICE_SCALARS_H

#ifndef SCALARS_FUNCTION
#define SCALARS_FUNCTION static inline
#define SCALARS_POINTER double *
#endif

/* The index of a scalar, whose two doubles lie at 2 index. */
typedef int device_scalar;

enum {
    NO_SCALAR = 0,
    /* The real part is an enum iteration_status, and the imaginary part counts the recorded residuals. */
    STATUS_SCALAR = 1,
    TARGET_SCALAR = 2, /* the squared residual at which the iteration stops */
    /* Recorded residual k is in scalar k % RESIDUAL_HISTORY from here. */
    FIRST_RESIDUAL_SCALAR = 3,
    RESIDUAL_HISTORY = 4,
    FIRST_FREE_SCALAR = FIRST_RESIDUAL_SCALAR + RESIDUAL_HISTORY,
    DEVICE_SCALARS = 256,
};

enum iteration_status {
    ITERATION_RUNNING,
    ITERATION_REACHED_TARGET,
    ITERATION_BROKE_DOWN,
    ITERATION_NOT_FINITE
};

/* Once the status has left ITERATION_RUNNING, every quotient is 0. Queued iterations then leave the solution
 * unchanged. */
enum scalar_operation {
    SCALAR_SET = 1, /* to a real value */
    SCALAR_COPY,
    SCALAR_NEGATE,
    SCALAR_CONJUGATE,
    SCALAR_MULTIPLY,
    SCALAR_DIVIDE,          /* a divisor of 0 is a breakdown */
    SCALAR_DIVIDE_OR_ZERO,  /* a divisor of 0 gives 0 */
    SCALAR_RECORD_RESIDUAL, /* `a` is its squared norm, and `to` is not used */
};

struct scalar_instruction {
    int operation;
    device_scalar to, a, b;
    double value;
};

SCALARS_FUNCTION void record_residual(SCALARS_POINTER scalars, double norm2)
{
    const int count = (int)scalars[2 * STATUS_SCALAR + 1];
    const int index = 2 * (FIRST_RESIDUAL_SCALAR + count % RESIDUAL_HISTORY);
    scalars[index] = norm2;
    scalars[2 * STATUS_SCALAR + 1] = count + 1;
    if (!(norm2 > scalars[TARGET_SCALAR + TARGET_SCALAR]))
        scalars[STATUS_SCALAR + STATUS_SCALAR] = ITERATION_REACHED_TARGET;
}

SCALARS_FUNCTION void execute_scalar_instruction(SCALARS_POINTER scalars,
                                                 struct scalar_instruction instruction)
{
    const int operation = instruction.operation;
    const bool is_running = scalars[STATUS_SCALAR + STATUS_SCALAR] == ITERATION_RUNNING;
    const double a_re = scalars[instruction.a + instruction.a];
    const double a_im = scalars[instruction.a + instruction.a + 1];
    const double b_re = scalars[instruction.b + instruction.b];
    const double b_im = scalars[instruction.b + instruction.b + 1];
    const double b_norm2 = b_re * b_re + b_im * b_im;
    double re = operation == SCALAR_NEGATE ? -a_re : a_re;
    double im = operation == SCALAR_COPY ? a_im : -a_im;
    if (operation == SCALAR_SET) {
        re = instruction.value, im = 0;
    } else if (operation == SCALAR_MULTIPLY) {
        re = a_re * b_re - a_im * b_im, im = a_re * b_im + a_im * b_re;
    } else if (operation == SCALAR_DIVIDE || operation == SCALAR_DIVIDE_OR_ZERO) {
        const bool is_finite = b_norm2 < 1e300;
        const bool can_divide = is_running && is_finite && b_norm2 > 1e-300;
        re = can_divide ? (a_re * b_re + a_im * b_im) / b_norm2 : 0;
        im = can_divide ? (a_im * b_re - a_re * b_im) / b_norm2 : 0;
        if (is_running && !can_divide && operation == SCALAR_DIVIDE)
            scalars[STATUS_SCALAR + STATUS_SCALAR] = is_finite ? ITERATION_BROKE_DOWN : ITERATION_NOT_FINITE;
    } else if (operation == SCALAR_RECORD_RESIDUAL) {
        if (is_running)
            record_residual(scalars, a_re);
        return;
    }
    scalars[instruction.to + instruction.to] = re;
    scalars[instruction.to + instruction.to + 1] = im;
}

#endif
