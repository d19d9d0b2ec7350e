#include "batch/resume.h"

#include "base/memory.h"
#include "base/paths.h"
#include "batch/identity.h"
#include "io/field_writer.h"
#include "io/opening.h"
#include "log/json_text.h"
#include "log/log_reader.h"

#include <stdlib.h>
#include <string.h>

/* A relative path in the log starts where its run did; or here, if the whole folder has been moved. */
enum anchor { AS_LOGGED, AS_MOVED, ANCHOR_COUNT };

/* The latest `ok` block of this job for one input. */
struct logged_input {
    json_int_t serial, changed;
    struct input_identity identity;
    const char *fingerprint; /* the configuration's */
    const char *folder_id;   /* where it was last read or skipped, or "" */
};

/* The latest `output` record of any job for one path. */
struct logged_output {
    const char *input_key, *folder_id;
    const char *fingerprint, *opening; /* of the configuration; and of a bare file, else "" */
    struct input_identity input;
    struct output_identity identity;
    size_t position,
        count; /* among its block's outputs; the fingerprint does not tell which has which path */
};

struct resume {
    const struct batch *batch;
    struct map *folders, *texts;
    struct map *inputs[ANCHOR_COUNT];  /* input_key -> struct logged_input */
    struct map *outputs[ANCHOR_COUNT]; /* path_key -> struct logged_output */
    json_int_t serial;                 /* of the last block taken in */
    off_t offset;                      /* up to which the log is read */
};

static char *path_key(struct resume *resume, const char *directory, const char *path) {
    char *text = text_as_utf8(path);
    char *placed = *path == '/' || !*directory ? text_copy(text) : text_format("%s/%s", directory, text);
    char *resolved = path_resolved(resume->folders, placed), *key = text_as_utf8(resolved);
    free(resolved);
    free(placed);
    free(text);
    return key;
}

static char *input_key(struct resume *resume, const char *directory, const char *path, const char *name) {
    char *place = path_key(resume, directory, path), *text = text_as_utf8(name ? name : "");
    char *key = text_format("%s\n%s", place, text);
    free(text);
    free(place);
    return key;
}

/* Takes `key`. */
static const void *look_up(struct map *const *maps, char *key) {
    const void *entry = map_find(maps[AS_LOGGED], key);
    entry = entry ? entry : map_find(maps[AS_MOVED], key);
    free(key);
    return entry;
}

static bool is_of_this_job(const struct resume *resume, const json_t *done) {
    return strcmp(record_text(done, "fingerprint"), resume->batch->plan->fingerprint) == 0;
}

static void take_block(struct resume *resume, const struct log_block *block, enum anchor anchor,
                       const char *directory) {
    const json_t *done = block->done, *record;
    char *key = input_key(resume, directory, record_text(done, "config"), record_text(done, "name"));
    struct input_identity identity = input_identity(json_array_get(block->records, 0), done);
    const char *folder_id = map_intern(resume->texts, record_text(done, "folder_id"));
    const char *fingerprint = map_intern(resume->texts, record_text(done, "config_fingerprint"));
    if (is_of_this_job(resume, done)) {
        struct logged_input *input = map_put(resume->inputs[anchor], key, sizeof *input);
        *input =
            (struct logged_input){resume->serial, json_integer_value(json_object_get(done, "input_changed")),
                                  identity, fingerprint, folder_id};
    }
    size_t index, position = 0, count = 0;
    json_array_foreach(block->records, index, record) {
        count += record_is(record, "output");
    }
    json_array_foreach(block->records, index, record) {
        if (!record_is(record, "output"))
            continue;
        char *path = path_key(resume, directory, record_text(record, "path"));
        const json_t *changed = json_array_get(json_object_get(done, "outputs_changed"), position);
        struct logged_output *output = map_put(resume->outputs[anchor], path, sizeof *output);
        *output = (struct logged_output){map_intern(resume->texts, key),
                                         folder_id,
                                         fingerprint,
                                         map_intern(resume->texts, record_text(record, "opening")),
                                         identity,
                                         output_identity(record, changed),
                                         position++,
                                         count};
        free(path);
    }
    free(key);
}

/* A skip shows that the logged data lie in its folder now, as they do in a copy. */
static void take_skip(struct resume *resume, const json_t *done, enum anchor anchor, const char *directory) {
    if (!is_of_this_job(resume, done) || !*record_text(done, "folder_id"))
        return;
    char *key = input_key(resume, directory, record_text(done, "config"), record_text(done, "name"));
    struct logged_input *input = map_find(resume->inputs[anchor], key);
    if (input)
        input->folder_id = map_intern(resume->texts, record_text(done, "folder_id"));
    free(key);
}

static bool read_log(struct resume *resume, const char *path, off_t offset, struct failure *failure) {
    struct log_reader *reader = log_reader_open(path, offset, LOG_FILES_ONLY, failure);
    if (!reader)
        return false;
    for (struct log_block block; log_reader_next(reader, &block, failure);) {
        const char *status = record_text(block.done, "status");
        if (strcmp(status, "ok") == 0) {
            resume->serial++;
            take_block(resume, &block, AS_LOGGED, record_text(block.start, "directory"));
            take_block(resume, &block, AS_MOVED, "");
        } else if (strcmp(status, "skipped") == 0) {
            take_skip(resume, block.done, AS_LOGGED, record_text(block.start, "directory"));
            take_skip(resume, block.done, AS_MOVED, "");
        }
    }
    log_reader_close(reader);
    return !failure->kind;
}

/* A configuration moves to another shard when the list or the number of shards changes. */
static bool read_other_shards(struct resume *resume, struct failure *failure) {
    const struct batch *batch = resume->batch;
    for (long i = 0; (size_t)i <= batch->ensemble.count && !failure->kind; i++) {
        char *path = batch_log_path(batch, i);
        if (strcmp(path, batch->log->path) != 0 && file_change_time(path) != 0)
            read_log(resume, path, 0, failure);
        free(path);
    }
    return !failure->kind;
}

struct resume *resume_create(const struct batch *batch, struct failure *failure) {
    struct resume *resume = allocate(1, sizeof *resume);
    *resume = (struct resume){.batch = batch,
                              .folders = map_create(),
                              .texts = map_create(),
                              .inputs = {map_create(), map_create()},
                              .outputs = {map_create(), map_create()}};
    if (read_other_shards(resume, failure))
        return resume;
    resume_destroy(resume);
    return NULL;
}

void resume_destroy(struct resume *resume) {
    for (int anchor = 0; anchor < ANCHOR_COUNT; anchor++) {
        map_destroy(resume->inputs[anchor]);
        map_destroy(resume->outputs[anchor]);
    }
    map_destroy(resume->folders);
    map_destroy(resume->texts);
    free(resume);
}

bool resume_catch_up(struct resume *resume, struct failure *failure) {
    const struct log *log = resume->batch->log;
    off_t from = resume->offset < log->size ? resume->offset : 0;
    bool has_news = resume->offset != log->size;
    resume->offset = log->size;
    return !has_news || read_log(resume, log->path, from, failure);
}

static const struct logged_input *latest_block(struct resume *resume, const struct turn *turn) {
    const struct logged_input *input = look_up(resume->inputs, input_key(resume, "", turn->path, turn->name));
    return input && strcmp(input->fingerprint, turn->fingerprint) == 0 ? input : NULL;
}

static bool is_made_from(struct resume *resume, const struct logged_output *output, const struct turn *turn) {
    char *key = input_key(resume, "", turn->path, turn->name);
    bool same = strcmp(output->input_key, key) == 0;
    free(key);
    return same;
}

static bool opens_as_logged(const char *path, const struct logged_output *logged) {
    return logged && *logged->opening && strcmp(opening_of(path).text, logged->opening) == 0;
}

/* A bare file holds no fingerprint, so the log speaks for it. */
static bool is_written_by(const char *path, const struct logged_output *logged, const struct turn *turn) {
    return opens_as_logged(path, logged) ? strcmp(logged->fingerprint, turn->fingerprint) == 0
                                         : file_written_by(path, turn->fingerprint);
}

static bool output_in_place(struct resume *resume, const struct turn *turn,
                            const struct input_identity *input, const struct plan_files *files,
                            size_t position, const struct device *cpu) {
    const char *path = files->outputs[position];
    const struct logged_output *logged = look_up(resume->outputs, path_key(resume, "", path));
    return logged && logged->position == position && logged->count == files->output_count &&
           identities_equal(&logged->input, input) && is_written_by(path, logged, turn) &&
           output_is_unchanged(path, &logged->identity, cpu);
}

bool resume_is_finished(struct resume *resume, const struct turn *turn, const struct plan_files *files,
                        json_int_t *outdated_block) {
    const struct logged_input *block = latest_block(resume, turn);
    const struct engine_settings *settings = &resume->batch->request->engine;
    *outdated_block = block ? block->serial : 0;
    const struct device *device = block ? engine_device(resume->batch->engine, &(struct failure){0}) : NULL;
    if (!device)
        return false;
    const struct device *cpu = device->is_gpu ? cpu_open(settings->threads) : device;
    for (size_t i = 0; i < files->output_count; i++)
        if (!output_in_place(resume, turn, &block->identity, files, i, cpu))
            return false;
    if (turn->changed == 0) { /* not a file: whether it is the same is known when it has been read */
        *outdated_block = 0;
        return false;
    }
    return input_is_unchanged(turn->path, &block->identity, block->changed, &settings->read, cpu);
}

static bool folder_differs(struct resume *resume, const struct logged_output *output,
                           const struct turn *turn) {
    const struct logged_input *input = latest_block(resume, turn);
    bool has_same_data = input && *input->folder_id && identities_equal(&input->identity, &output->input);
    const char *last = has_same_data ? input->folder_id : output->folder_id;
    return *last && *turn->folder.text && strcmp(last, turn->folder.text) != 0;
}

bool resume_is_of_other_folder(struct resume *resume, const struct turn *turn, const char *output) {
    const struct logged_output *logged = look_up(resume->outputs, path_key(resume, "", output));
    return logged && is_made_from(resume, logged, turn) && is_written_by(output, logged, turn) &&
           folder_differs(resume, logged, turn);
}

bool resume_may_replace(struct resume *resume, const struct turn *turn, const char *output,
                        const struct checksum *input) {
    if (file_change_time(output) == 0)
        return false;
    const struct logged_output *logged = look_up(resume->outputs, path_key(resume, "", output));
    /* A bare file that the log does not know is judged once the new one can be compared with it. */
    if (!is_written_by(output, logged, turn))
        return !input && !opens_as_logged(output, logged) && output_is_bare(output);
    if (logged && !is_made_from(resume, logged, turn))
        return false;
    struct checksum origin, stated;
    bool lacks_origin = !checksum_of_its_input(output, &origin); /* it is damaged, or bare */
    if (lacks_origin && !logged)
        return false;
    /* The log has it from an earlier file of this name and folder. */
    if (logged && (lacks_origin || identity_has_checksum(&logged->input, origin)) &&
        !folder_differs(resume, logged, turn))
        return true;
    if (!input && stated_checksum(turn->path, &resume->batch->request->engine.read, &stated))
        input = &stated;
    return !input ||
           (lacks_origin ? identity_has_checksum(&logged->input, *input) : checksums_equal(origin, *input));
}

enum news resume_news(struct resume *resume, const struct turn *turn, json_int_t outdated_block,
                      const json_t *block) {
    const struct logged_input *latest = latest_block(resume, turn);
    struct input_identity identity =
        input_identity(json_array_get(block, 0), json_array_get(block, json_array_size(block) - 1));
    if (!latest || !identities_equal(&latest->identity, &identity))
        return NEWS_ALL;
    return latest->serial == outdated_block ? NEWS_OUTPUTS : NEWS_NONE;
}
