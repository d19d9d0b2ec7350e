#include "base/text_file.h"

#include "base/memory.h"

#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

char *text_file_bytes(const char *path, size_t most_mib, size_t *size, struct failure *failure) {
    FILE *file = fopen(path, "rbe");
    if (!file) {
        fail_errno(failure, "cannot open %s", path);
        return NULL;
    }
    size_t most = most_mib << 20, room = 0;
    char *bytes = NULL;
    for (*size = 0; *size == room && room <= most; *size += fread(bytes + *size, 1, room - *size, file)) {
        room = MIN(2 * room + BUFSIZ, most + 1);
        bytes = reallocate(bytes, room, 1);
    }
    bool whole =
        (!ferror(file) || fail_errno(failure, "cannot read %s", path)) &&
        (*size <= most || fail(failure, FAILURE_DATA,
                               "%s is over the limit of %zu MiB; is it the right file?", path, most_mib));
    fclose(file);
    if (!whole) {
        free(bytes);
        return NULL;
    }
    bytes[*size] = '\0';
    return bytes;
}

char *text_trim(char *text) {
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length > 0 && strchr(BLANKS, text[length - 1]))
        length--;
    text[length] = '\0';
    return text;
}

/* Replaces text that has a UTF-16 byte order mark by its UTF-8. Text that does not convert is left. */
static void decode_utf16(char **bytes, size_t *size) {
    if (strncmp(*bytes, "\xff\xfe", 2) != 0 && strncmp(*bytes, "\xfe\xff", 2) != 0)
        return;
    size_t left = *size, room = 2 * *size;
    char *decoded = allocate(room + 1, 1), *from = *bytes, *to = decoded;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (iconv(converter, &from, &left, &to, &room) == (size_t)-1) {
        free(decoded);
    } else {
        free(*bytes);
        *bytes = decoded;
        *size = (size_t)(to - decoded);
    }
    iconv_close(converter);
}

const char *spreadsheet_error_at(const char *text) {
    static const char *const errors[] = {"#N/A", "#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!"};
    for (size_t i = 0; *text == '#' && i < COUNT_OF(errors); i++)
        if (strncmp(text, errors[i], strlen(errors[i])) == 0)
            return errors[i];
    return NULL;
}

static bool read_lines(char *text, numbered_line_reader *read, void *context, const char *path,
                       struct failure *failure) {
    for (long number = 1; *text; number++) {
        char *line = text, *end = line + strcspn(line, "\r\n");
        text = end + (strncmp(end, "\r\n", 2) == 0 ? 2 : *end != '\0');
        *end = '\0';
        /* On any line, since files get joined. */
        if (strncmp(line, "\xef\xbb\xbf", 3) == 0)
            line += 3;
        const char *error = spreadsheet_error_at(line + strspn(line, BLANKS));
        if (error) /* its row must not pass for a comment */
            return fail(failure, FAILURE_DATA, "%s:%ld: %s is a spreadsheet's error; mend the cell", path,
                        number, error);
        if (!read(context, line, number, failure))
            return false;
    }
    return true;
}

bool text_file_all_lines(const char *path, size_t most_mib, numbered_line_reader *read, void *context,
                         struct failure *failure) {
    size_t size;
    char *text = text_file_bytes(path, most_mib, &size, failure);
    if (!text)
        return false;
    decode_utf16(&text, &size);
    bool valid = strlen(text) == size
                     ? read_lines(text, read, context, path, failure)
                     : fail(failure, FAILURE_DATA,
                            "%s is not a text file; if it is the right one, save it as UTF-8", path);
    free(text);
    return valid;
}

struct line_filter {
    const char *path;
    line_reader *read;
    void *context;
};

static bool read_unless_comment(void *context, char *line, long number, struct failure *failure) {
    const struct line_filter *filter = context;
    line = text_trim(line);
    return !*line || *line == '#' || filter->read(filter->context, line, failure) ||
           fail_within(failure, "%s:%ld", filter->path, number);
}

bool text_file_lines(const char *path, size_t most_mib, line_reader *read, void *context,
                     struct failure *failure) {
    return text_file_all_lines(path, most_mib, read_unless_comment,
                               &(struct line_filter){path, read, context}, failure);
}
