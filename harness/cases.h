/* Opens a request's device and enumerates its cases, rejecting invalid requests before any work. */
#ifndef HARNESS_CASES_H
#define HARNESS_CASES_H

#include "core/files/gauge_file.h"
#include "harness/request.h"
#include "harness/support/json.h"

struct cases {
    struct topology topology;
    struct device device;
    struct gauge_file gauge; /* no data until cases_read_gauge */
    struct space *spaces;    /* of each case, as the request restricts it */
    int count;
    struct restriction named;
    /* The first of the requested combinations of lattice, group and precision, with no kernel. */
    struct problem base_problem;
    int base_problem_count;
};

/* Close it after a failure too. */
bool cases_open(struct cases *cases, const struct request *request, struct error *error);

/* The same without kernels: it opens the device and sets `base_problem`, but makes no spaces. */
bool cases_open_device(struct cases *cases, const struct request *request, struct error *error);
void cases_close(struct cases *cases);

struct gauge_reading get_requested_reading(const struct request *request);
void report_gauge_warnings(const struct observer *observer, const char *path, const struct gauge_file *file);

/* Reads the links of --gauge, if there is one, and projects them onto the group. */
bool cases_read_gauge(struct cases *cases, const struct request *request, struct error *error);

/* Fills `cases->gauge.links`, whose shape is set, from --gauge or with unit or random links. */
bool cases_load_links(struct cases *cases, const struct request *request, struct error *error);

const struct qm_kernel *find_kernel(const char *name, struct error *error);

/* The `links` member of a document. Call cases_read_gauge first. */
json_t *describe_links(const struct cases *cases, const struct request *request);

/* Restricts `request` to the case that the members of `entry` name. */
bool request_case(struct request *request, const json_t *entry, struct error *error);

#endif
