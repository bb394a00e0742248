/* Schroedinger-functional boundaries as openQCD stores them. Every link is in the group, but the time links
 * of the last slice end on a constant diagonal field at t = T that the file omits. Only the header's
 * plaquette shows it. */
#ifndef CORE_FILES_SCHROEDINGER_H
#define CORE_FILES_SCHROEDINGER_H

#include "core/files/gauge_file.h"

/* If such a boundary explains `header_plaquette`, sets file->boundary, and stores in file->metadata what the
 * links cannot show. The links have been surveyed. Fails only for lack of memory. */
bool detect_schroedinger_boundary(struct gauge_file *file, double header_plaquette, struct error *error);

/* The boundary that was stored in the metadata, or BOUNDARY_PERIODIC. */
enum time_boundary get_stored_boundary(const struct metadata *metadata);

/* What the boundary adds to the plaquette in openQCD's header; 0 for other boundaries. */
double get_boundary_plaquette(const struct gauge_file *file);

static inline bool is_schroedinger(enum time_boundary boundary)
{
    return boundary == BOUNDARY_SCHROEDINGER || boundary == BOUNDARY_OPEN_SCHROEDINGER;
}

#endif
