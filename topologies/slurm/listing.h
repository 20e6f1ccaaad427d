/* A table as sacctmgr and sshare print it with -P or -p. */
#ifndef TOPOLOGIES_SLURM_LISTING_H
#define TOPOLOGIES_SLURM_LISTING_H

#include "topologies/slurm/conf_file.h"

/* Each row becomes a line with a pair for every cell that is not empty, keyed by its heading
 * without spaces. An Account keeps the spaces before it, which show depth. `needed` is a heading
 * that it must have, and `command` what prints such a table. A NULL path gives no rows. */
bool listing_read(struct reading *reading, const char *path, const char *needed,
                  const char *command, struct conf_file *rows);

/* A command that fails leaves an empty file. */
bool listing_note_empty(struct reading *reading, const char *path, const char *command);

/* Lists a cell as not modelled if its heading is that of a limit. */
bool listing_other_cell(struct reading *reading, const struct pair *cell);

#endif
