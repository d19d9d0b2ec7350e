#include "batch/resume.h"

#include "base/memory.h"
#include "base/paths.h"
#include "batch/identity.h"
#include "io/field_writer.h"
#include "log/json_text.h"
#include "log/log_reader.h"

#include <stdlib.h>
#include <string.h>

/* A relative path in the log starts where its run did; or here, if the whole folder has been moved. */
enum reading { AS_LOGGED, AS_MOVED, READING_COUNT };

struct resume {
    const struct batch *batch;
    json_t *folders;
    json_t
        *inputs[READING_COUNT]; /* input_key -> the latest block: {serial, identity, changed, fingerprint} */
    json_t
        *outputs[READING_COUNT]; /* path_key -> {input: its input_key, identity, bytes, checksums, changed} */
    json_int_t serial;           /* of the last block taken in */
    off_t offset;                /* up to which the log is read */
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
static const json_t *look_up(json_t *const *tables, char *key) {
    const json_t *entry = json_object_get(tables[AS_LOGGED], key);
    entry = entry ? entry : json_object_get(tables[AS_MOVED], key);
    free(key);
    return entry;
}

static void take_block(struct resume *resume, const struct log_block *block, enum reading reading,
                       const char *directory) {
    const json_t *done = block->done, *record;
    char *key = input_key(resume, directory, record_text(done, "config"), record_text(done, "name"));
    json_t *identity = input_identity(json_array_get(block->records, 0), done);
    if (strcmp(record_text(done, "fingerprint"), resume->batch->plan->fingerprint) == 0)
        json_object_set_new(resume->inputs[reading], key,
                            json_pack("{sI sO sO? ss}", "serial", resume->serial, "identity", identity,
                                      "changed", json_object_get(done, "input_changed"), "fingerprint",
                                      record_text(done, "config_fingerprint")));
    size_t index, output_count = 0;
    json_array_foreach(block->records, index, record) {
        if (!record_is(record, "output"))
            continue;
        char *output = path_key(resume, directory, record_text(record, "path"));
        json_object_set_new(
            resume->outputs[reading], output,
            json_pack("{ss sO sO? sO? sO?}", "input", key, "identity", identity, "bytes",
                      json_object_get(record, "bytes"), "checksums", json_object_get(record, "checksums"),
                      "changed", json_array_get(json_object_get(done, "outputs_changed"), output_count++)));
        free(output);
    }
    json_decref(identity);
    free(key);
}

static bool read_log(struct resume *resume, const char *path, off_t offset, struct failure *failure) {
    struct log_reader *reader = log_reader_open(path, offset, failure);
    if (!reader)
        return false;
    for (struct log_block block; log_reader_next(reader, &block, failure);) {
        if (strcmp(record_text(block.done, "status"), "ok") != 0)
            continue;
        resume->serial++;
        take_block(resume, &block, AS_LOGGED, record_text(block.start, "directory"));
        take_block(resume, &block, AS_MOVED, "");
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
                              .folders = json_object(),
                              .inputs = {json_object(), json_object()},
                              .outputs = {json_object(), json_object()}};
    if (read_other_shards(resume, failure))
        return resume;
    resume_destroy(resume);
    return NULL;
}

void resume_destroy(struct resume *resume) {
    for (int reading = 0; reading < READING_COUNT; reading++) {
        json_decref(resume->inputs[reading]);
        json_decref(resume->outputs[reading]);
    }
    json_decref(resume->folders);
    free(resume);
}

bool resume_catch_up(struct resume *resume, struct failure *failure) {
    const struct log *log = resume->batch->log;
    off_t from = resume->offset < log->size ? resume->offset : 0;
    bool has_news = resume->offset != log->size;
    resume->offset = log->size;
    return !has_news || read_log(resume, log->path, from, failure);
}

static const json_t *latest_block(struct resume *resume, const struct turn *turn) {
    const json_t *entry = look_up(resume->inputs, input_key(resume, "", turn->path, turn->name));
    return strcmp(record_text(entry, "fingerprint"), turn->fingerprint) == 0 ? entry : NULL;
}

static json_int_t integer_of(const json_t *entry, const char *key) {
    return json_integer_value(json_object_get(entry, key));
}

static bool is_made_from(struct resume *resume, const json_t *output, const struct turn *turn) {
    char *key = input_key(resume, "", turn->path, turn->name);
    bool same = strcmp(record_text(output, "input"), key) == 0;
    free(key);
    return same;
}

static bool output_in_place(struct resume *resume, const struct turn *turn, const json_t *identity,
                            const char *path, const struct device *cpu) {
    const json_t *logged = look_up(resume->outputs, path_key(resume, "", path));
    return json_equal(json_object_get(logged, "identity"), identity) &&
           file_written_by(path, turn->fingerprint) &&
           output_is_unchanged(path, logged, integer_of(logged, "changed"), cpu);
}

bool resume_is_finished(struct resume *resume, const struct turn *turn, const struct plan_files *files,
                        json_int_t *outdated_block) {
    const json_t *block = latest_block(resume, turn), *identity = json_object_get(block, "identity");
    const struct engine_settings *settings = &resume->batch->request->engine;
    *outdated_block = integer_of(block, "serial");
    const struct device *device = block ? engine_device(resume->batch->engine, &(struct failure){0}) : NULL;
    if (!device)
        return false;
    const struct device *cpu = device->is_gpu ? cpu_open(settings->threads) : device;
    for (size_t i = 0; i < files->output_count; i++)
        if (!output_in_place(resume, turn, identity, files->outputs[i], cpu))
            return false;
    if (turn->changed == 0) { /* not a file: whether it is the same is known when it has been read */
        *outdated_block = 0;
        return false;
    }
    return input_is_unchanged(turn->path, identity, integer_of(block, "changed"), &settings->read, cpu);
}

bool resume_may_replace(struct resume *resume, const struct turn *turn, const char *output,
                        const struct checksum *input) {
    if (file_change_time(output) == 0 || !file_written_by(output, turn->fingerprint))
        return false;
    const json_t *logged = look_up(resume->outputs, path_key(resume, "", output));
    if (logged && !is_made_from(resume, logged, turn))
        return false;
    struct checksum origin, stated;
    if (!checksum_of_its_input(output, &origin)) /* it is damaged */
        return logged != NULL;
    /* The log has it from an earlier file of this name. */
    if (logged && identity_has_checksum(json_object_get(logged, "identity"), origin))
        return true;
    if (!input && stated_checksum(turn->path, &resume->batch->request->engine.read, &stated))
        input = &stated;
    return !input || checksums_equal(origin, *input);
}

enum news resume_news(struct resume *resume, const struct turn *turn, json_int_t outdated_block,
                      const json_t *block) {
    const json_t *latest = latest_block(resume, turn);
    json_t *identity =
        input_identity(json_array_get(block, 0), json_array_get(block, json_array_size(block) - 1));
    bool is_measured = json_equal(json_object_get(latest, "identity"), identity);
    json_decref(identity);
    if (!is_measured)
        return NEWS_ALL;
    return integer_of(latest, "serial") == outdated_block ? NEWS_OUTPUTS : NEWS_NONE;
}
