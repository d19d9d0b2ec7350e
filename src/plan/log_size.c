#include "plan/log_size.h"

/* Each record holds its own copy of the label, so a long one counts as further records. */
enum { LABEL_BYTES_PER_RECORD = 256 };

bool log_size_add(struct log_size *size, const struct stage *stage, struct log_size turn,
                  struct failure *failure) {
    size_t label_bytes = json_string_length(json_object_get(stage->resolved, "label"));
    size->totals += turn.totals;
    size->records += turn.records * (1 + label_bytes / LABEL_BYTES_PER_RECORD);
    if (size->records > MAX_LOG_RECORDS)
        return element_fail(stage->element, failure,
                            "takes the job beyond the limit of %d log records for one configuration; log "
                            "less%s, or divide the work among several jobs",
                            MAX_LOG_RECORDS,
                            label_bytes >= LABEL_BYTES_PER_RECORD ? " and with a shorter label" : "");
    return size->totals <= MAX_TOTALS ||
           element_fail(stage->element, failure,
                        "takes the job beyond the limit of %d sums over the lattice for one configuration, "
                        "of which a flow makes two in each step; divide the work among several jobs",
                        MAX_TOTALS);
}
