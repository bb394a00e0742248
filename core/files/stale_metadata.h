/* Metadata is carried from one file to the next, but some of it states facts about the links. */
#ifndef CORE_FILES_STALE_METADATA_H
#define CORE_FILES_STALE_METADATA_H

#include "core/files/gauge_file.h"

/* Corrects the link trace, plaquette and time boundary in file->metadata. The links have been surveyed. */
bool update_stale_metadata(struct gauge_file *file, struct error *error);

/* Removes the entries that a gauge transformation falsifies: ILDG's logical file name, and MILC's record of a
 * checksum or of an earlier gauge fixing. */
bool remove_gauge_dependent_metadata(struct metadata *metadata, struct error *error);

#endif
