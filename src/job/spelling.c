#include "job/spelling.h"

#include "base/memory.h"
#include "base/suggest.h"

#include <stdlib.h>
#include <string.h>

char *spelling_advice(const char *typed, const char *const *names) {
    struct suggestion suggestion = {.word = typed};
    /* A single letter or digit is as near to any other. */
    for (size_t i = 0; strlen(typed) > 1 && names[i]; i++)
        suggestion_consider(&suggestion, names[i]);
    const char *near = suggestion.best;
    char *advice = near ? text_format("did you mean \"%s\"? The", near) : text_copy("the");
    for (size_t i = 0; names[i]; i++) {
        char *longer = text_format("%s%s %s", advice, i ? "," : " choices are", names[i]);
        free(advice);
        advice = longer;
    }
    return advice;
}

void blank_no_break_spaces(char *text) {
    while ((text = strstr(text, "\xc2\xa0")))
        text[0] = text[1] = ' ';
}
