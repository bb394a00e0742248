/* libquarkmark: lattice QCD on the caller's own arrays, through the variants that quarkmark has tuned.
 *
 * No call prints, exits or keeps state outside its handles. One that fails leaves the caller's arrays as they
 * were. Messages name a setting as the command spells its option. Link with `pkg-config --libs quarkmark`. */
#ifndef QUARKMARK_H
#define QUARKMARK_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

const char *qm_version(void);

/* The values are the command's exit codes. */
enum qm_status { QM_OK = 0, QM_BAD_INPUT = 2, QM_FAILED = 3, QM_INCONCLUSIVE = 4, QM_UNAVAILABLE = 5 };

/* Each call's last argument, which may be NULL. The message is one line, and is empty after a success. */
struct qm_error {
    char message[1024];
};

/* Arrays */

struct qm_lattice {
    int extent[4]; /* x, y, z, t */
    int colors;    /* 3 or 2 */
};

/* The values are the sizes of a real number. */
enum qm_precision { QM_SINGLE = 4, QM_DOUBLE = 8 };

enum qm_order {
    QM_LEXICAL,   /* site n = x + Lx (y + Ly (z + Lz t)) is at n */
    QM_EVEN_FIRST /* it is at n / 2 if x + y + z + t is even, else at (n + V) / 2, as in MILC */
};

/* Element i of the site at position p starts at (char *)base + p * site_stride + i * element_stride. An
 * element is a matrix, by rows, or a vector, of complex numbers as (re, im). Links have four a site: x, y, z,
 * t. A stride of 0 means no gaps. What lies in the gaps is never read or written. */
struct qm_array {
    void *base;
    size_t site_stride, element_stride;
    enum qm_precision precision;
    enum qm_order order;
};

/* Gauge files. These need no context, and run on the caller's OpenMP threads. */

struct qm_file;

/* NULL or all zero reads any file that describes itself. */
struct qm_reading {
    int extent[4];      /* for a file that does not state them */
    const char *format; /* for a file that fits both openqcd and ddalphaamg */
    int ignore_checksum;
};

/* NULL or all zero keeps the format (nersc for an array), in double precision where the format has it. */
struct qm_writing {
    const char *format; /* nersc, milc, ildg, scidac, openqcd, ddalphaamg or vogt */
    enum qm_precision precision;
    int force;            /* replace an existing file */
    const char *metadata; /* lines of KEY = value */
};

/* Reads and checks a whole file. */
enum qm_status qm_file_read(const char *path, const struct qm_reading *reading, struct qm_file **file,
                            struct qm_error *error);
void qm_file_free(struct qm_file *file);

struct qm_lattice qm_file_lattice(const struct qm_file *file);

/* Copies the links as they are stored. `lattice` is the array's, and must be the file's too. */
enum qm_status qm_file_links(const struct qm_file *file, const struct qm_lattice *lattice,
                             const struct qm_array *links, struct qm_error *error);

/* The JSON document of `quarkmark gauge info`: checks, observables, metadata and warnings. Release it with
 * free(). */
enum qm_status qm_file_describe(const struct qm_file *file, char **json, struct qm_error *error);

/* A file appears whole or not at all. */
enum qm_status qm_file_write(const char *path, const struct qm_writing *writing,
                             const struct qm_lattice *lattice, const struct qm_array *links,
                             struct qm_error *error);

/* Writes `file` with its descriptive metadata. It then stands for the new file, with the links rounded as
 * that holds them. After a failure it is fit only to be freed. */
enum qm_status qm_file_convert(struct qm_file *file, const char *path, const struct qm_writing *writing,
                               struct qm_error *error);

/* Contexts. One holds a device, and is used by the thread that opened it. */

struct qm_context;

/* NULL or all zero gives the command's defaults, but for the threads. */
struct qm_options {
    const char *backend; /* cpu, cuda, opencl or offload */
    int device;
    int threads;             /* by default, as many as OpenMP would start */
    int pin;                 /* bind the caller's OpenMP threads, one to a processor, for good */
    const char *cc, *cflags; /* for the kernels of the cpu backend */
    const char *results;     /* the folder of recorded bests */
};

enum qm_status qm_open(const struct qm_options *options, struct qm_context **context, struct qm_error *error);
void qm_close(struct qm_context *context);

/* Best variants */

struct qm_variant {
    char axes[256]; /* as in layout:aosoa,recon:12 */
    int tuned;      /* 0 where the default runs: the axes are then the default's, and the figures NaN */
    double seconds; /* of one application */
    double gain;    /* over the default */
};

/* The variant that the calls below would run for this case. */
enum qm_status qm_best_variant(struct qm_context *context, const char *kernel,
                               const struct qm_lattice *lattice, enum qm_precision precision,
                               struct qm_variant *variant, struct qm_error *error);

/* Gauge fixing */

struct qm_fixing {
    int converged, sweeps;
    double functional, theta; /* of the links as the array holds them */
    double seconds, compile_seconds;
};

/* Transforms the links in place. `settings` are options of `quarkmark gauge fix`, as in
 * "to=landau theta=1e-12", and two more:
 *
 *     normal=x|y|z|t           the direction that Coulomb gauge leaves out (default t)
 *     unconverged=refuse|keep  whether a run that stops short fails (default) or stores what it reached
 *
 * `transformation`, if not NULL, receives g(n), one matrix a site. `result` may be NULL, and is filled in for
 * a run that was refused as unconverged too. */
enum qm_status qm_gauge_fix(struct qm_context *context, const char *settings,
                            const struct qm_lattice *lattice, const struct qm_array *links,
                            const struct qm_array *transformation, struct qm_fixing *result,
                            struct qm_error *error);

/* The Wilson-clover equation D x = b, antiperiodic in time */

struct qm_solver;

struct qm_dirac {
    double mass;        /* m0, which is 1 / (2 kappa) - 4 */
    double csw;         /* 0 gives the Wilson operator */
    double tolerance;   /* of |b - D x| / |b|, or 0 for 1e-10 */
    int max_iterations; /* or 0 for 20000 */
};

struct qm_solving {
    int converged, iterations;
    double true_residual; /* by the reference, before x is rounded to its array's precision */
    double seconds;
};

/* Prepares the operator on a copy of the links, which are periodic. `settings` may be NULL, or options of
 * `quarkmark solve` as in "solver=sap-gcr block=4x4x4x4", and unconverged=refuse|keep. Close the solver
 * before its context. */
enum qm_status qm_solver_open(struct qm_context *context, const char *settings, const struct qm_dirac *dirac,
                              const struct qm_lattice *lattice, const struct qm_array *links,
                              struct qm_solver **solver, struct qm_error *error);
void qm_solver_close(struct qm_solver *solver);

/* A site has one element of four spins of three colours. The solve starts from zero, and `solution` may be
 * `source`. `result` is as in qm_gauge_fix. */
enum qm_status qm_solve(struct qm_solver *solver, const struct qm_array *source,
                        const struct qm_array *solution, struct qm_solving *result, struct qm_error *error);

/* The asqtad fermion force */

struct qm_force {
    int terms;
    const struct qm_array *vectors; /* X_k, one for each term: a colour vector on every site, even and odd */
    const double *residues;
    double step;                /* MILC's eps */
    double u0;                  /* the tadpole factor, or 0 where the coefficients are given: */
    const double *coefficients; /* one link, Naik, 3-, 5- and 7-staple, Lepage */
    int packed_momenta;         /* each is MILC's anti_hermitmat of 10 reals, not a whole matrix */
};

/* Adds to the momenta, four a site, what MILC's eo_fermion_force_multi adds. The links are without staggered
 * phases, and their precision is that of the arithmetic. The context keeps its work space for the next call.
 */
enum qm_status qm_fermion_force(struct qm_context *context, const struct qm_force *force,
                                const struct qm_lattice *lattice, const struct qm_array *links,
                                const struct qm_array *momenta, struct qm_error *error);

#ifdef __cplusplus
}
#endif

#endif
