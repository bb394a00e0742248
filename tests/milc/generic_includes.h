/* A stub of MILC's header: only the names that examples/milc_gaugefix.c uses, with a custom site struct. */
#ifndef TESTS_MILC_GENERIC_INCLUDES_H
#define TESTS_MILC_GENERIC_INCLUDES_H

#include <stdio.h>

enum { XUP, YUP, ZUP, TUP };

typedef float Real;

typedef struct {
    Real parts[18];
} su3_matrix;

typedef struct {
    short x, y, z, t;
    int before;
    su3_matrix link[4];
    double after;
} site;

extern site *lattice;
extern size_t sites_on_node;
extern int nx, ny, nz, nt;

int numnodes(void);
_Noreturn void terminate(int status);
void gaugefix(int gauge_dir, Real relax_boost, int max_gauge_iter, Real gauge_fix_tol);

#endif
