/* engine/store/tidy.h: giving back the disk that no version needs. Any thread may call. */
#pragma once

#include "engine/store/rows.h"

/* Lets the tiles go whose cells are all past max_age, by a time that is trusted. Those under the window stay.
 */
void gm_store_expire(gm_store *store, double trusted_now, double max_age);
/* Whether the file and its log take more bytes than that. If so, the next tidying shrinks both. */
bool gm_store_outgrows(gm_store *store, uint64_t limit);
/* Removes rows and shrinks the file in short turns, for about that long at most. A later call goes on. */
bool gm_store_tidy(gm_store *store, double seconds, gm_error *err);

/* For a commit, with the file locked. Deletes those of one place's rows that neither the head nor a view
 * sees. Sets *lone to the head's, if no other is left. */
bool gm_prune_rows(gm_store *store, const gm_head *head, const gm_row *first, const gm_row *end,
                   const gm_row **lone, gm_error *err);
bool gm_store_is_untidy(const gm_store *store);
