#include "engine/validate.h"

#include "engine/header_values.h"
#include "engine/ranks.h"

#include <stdlib.h>
#include <string.h>

/* Collective. Each rank opens the file itself, and another may take its name in between. Where the file has a
 * checksum, that shows it, and the ranks may as well read copies on their own nodes. */
static bool verify_one_version(const struct field_file *file, struct failure *failure) {
    int64_t first = file->modified;
    ranks_broadcast(&first, sizeof first);
    return first == file->modified || file->fields->has_checksum ||
           fail(
               failure, FAILURE_DATA,
               "%s: the ranks opened different files of this name; try again when it no longer changes, on a "
               "file system that all nodes share",
               file->path);
}

static bool verify_input(struct config_run *run, struct failure *failure) {
    run->input_checksum = run->reader.checksum;
    join_checksum_over_ranks(run->input->fields->encoding.checksum, &run->input_checksum);
    return verify_one_version(run->input, failure) &&
           (ranks_index() != 0 ||
            field_file_verify(run->input, 0, run->input_checksum, &run->verdict, failure));
}

static void verify_side_input(struct side_input *input, struct failure *failure) {
    struct field_file *file = input->file;
    for (int i = 0; i < file->field_count + file->left_out_count; i++) {
        struct checksum computed = {0};
        if (i < file->field_count) {
            computed = input->checksums[i];
            join_checksum_over_ranks(file->fields[i].encoding.checksum, &computed);
        }
        enum checksum_verdict verdict = VERDICT_OK;
        if (ranks_index() == 0)
            field_file_verify(file, i, computed, &verdict, failure);
        input->verdict = verdict > input->verdict ? verdict : input->verdict;
    }
    verify_one_version(file, failure);
}

bool validate_inputs(struct config_run *run) {
    const struct action_list *list = &run->list;
    if (verify_input(run, &run->failure) && ranks_index() == 0) {
        if (stated_values_verify(run))
            boundary_suits(run->boundary, list, run->input->path, &run->failure);
    }
    for (const struct action *action = list->actions; action < list->actions + list->count; action++)
        if (action->side_input)
            verify_side_input(action->side_input, &run->failure);
    return config_run_agree(run);
}

void explain_bad_link(struct config_run *run) {
    bool *found = ranks_gather(&run->has_bad_link, sizeof(bool));
    bool any = memchr(found, true, (size_t)ranks_count());
    free(found);
    if (!any || !(run->input->is_pipe || run->input->fields->has_checksum))
        return;
    struct failure damage = {0};
    while (slab_reader_has_more(&run->reader) && slab_reader_advance(&run->reader, &damage))
        continue;
    if (ranks_agree(&damage))
        verify_input(run, &damage);
    if (ranks_agree(&damage))
        return;
    const char *link = run->failure.message;
    size_t path_length = strlen(run->input->path);
    struct failure both = {0};
    fail(&both, damage.kind, "%s. Besides%s", damage.message,
         strncmp(link, run->input->path, path_length) == 0 ? link + path_length : link);
    run->failure = damage.kind == FAILURE_DATA ? both : damage;
}
