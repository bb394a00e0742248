/* Nobile's model of SAP ("Solving the Dirac equation on QPACE"). A visit to a block computes, and moves its
 * data to and from memory, one after the other, while its faces cross the network. */
#ifndef HARNESS_JOBS_MODELS_SAP_H
#define HARNESS_JOBS_MODELS_SAP_H

#include "core/geometry/schwarz.h"
#include "harness/request.h"
#include "harness/support/json.h"

/* The fraction of the bandwidth that a visit's transfers reach. The talk does not give it; this fits its
 * estimates. */
constexpr double SAP_MEMORY_EFFICIENCY = 0.8;
/* The fraction of the peak that the talk's block solver reached. */
constexpr double SAP_BLOCK_EFFICIENCY = 0.36;

/* T_fp, T_LM and T_tnw, in any one unit. */
struct sap_times {
    double arithmetic, memory, network;
};

static inline double compute_sap_node_time(struct sap_times times)
{
    return times.arithmetic + times.memory / SAP_MEMORY_EFFICIENCY;
}

static inline double compute_sap_visit_time(struct sap_times times)
{
    return fmax(compute_sap_node_time(times), times.network);
}

/* The inputs of this model and of scaling.h, which alone uses the last three. Zero where not known. */
struct model_parameters {
    double bandwidth, arithmetic; /* of one node, in billions a second */
    double block_efficiency;      /* the fraction of `arithmetic` that SAP's block solver reaches */
    double network;               /* GB/s that a node sends: here in one direction, in scaling.h in all */
    double latency;               /* seconds */
    int cg_iterations, sap_iterations;
};

/* Each gives {"blocks": [...]}. The first takes the talk's own times. */
json_t *sap_model_from_talk();

/* Takes the blocks, cycles and steps from the request's restriction, and its one precision. If `machine` has
 * no rates, it measures them and SAP itself, and the caller must have started no device. */
json_t *sap_model_predict(const struct request *request, struct model_parameters machine,
                          struct error *error);

#endif
