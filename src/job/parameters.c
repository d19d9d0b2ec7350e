#include "job/parameters.h"

#include "base/json_real.h"
#include "job/placeholders.h"

bool parameter_optional_real(struct stage *stage, const char *name, double *value, struct failure *failure) {
    if (!element_real(stage->element, name, value, failure))
        return false;
    json_object_set_new(stage->resolved, name, json_real(*value));
    return true;
}

bool parameter_optional_integer(struct stage *stage, const char *name, long least, long most, long *value,
                                struct failure *failure) {
    if (!element_integer(stage->element, name, least, most, value, failure))
        return false;
    json_object_set_new(stage->resolved, name, json_integer(*value));
    return true;
}

bool parameter_real(struct stage *stage, const char *name, double *value, struct failure *failure) {
    return element_require(stage->element, name, failure) &&
           parameter_optional_real(stage, name, value, failure);
}

bool parameter_integer(struct stage *stage, const char *name, long least, long most, long *value,
                       struct failure *failure) {
    return element_require(stage->element, name, failure) &&
           parameter_optional_integer(stage, name, least, most, value, failure);
}

int parameter_keyword(struct stage *stage, const char *name, const char *const *keywords, int absent) {
    int index = element_keyword(stage->element, name, keywords, absent);
    if (index >= 0)
        json_object_set_new(stage->resolved, name, json_string(keywords[index]));
    return index;
}

int parameter_added_keyword(struct stage *stage, const char *name, const char *const *keywords, int absent) {
    bool is_default = element_keyword(stage->element, name, keywords, absent) == absent;
    return is_default ? absent : parameter_keyword(stage, name, keywords, absent);
}

bool parameter_added_switch(struct stage *stage, const char *name) {
    static const char *const switches[] = {"false", "true", NULL};
    return parameter_added_keyword(stage, name, switches, false);
}

bool parameter_left_to_input(struct stage *stage, const char *name) {
    if (element_text(stage->element, name))
        return false;
    if (!stage->fingerprinted)
        stage->fingerprinted = json_object();
    json_object_set(stage->fingerprinted, name, json_object_get(stage->resolved, name));
    json_object_set_new(stage->resolved, name, json_string("stored"));
    return true;
}

bool parameter_steps(struct stage *stage, struct failure *failure) {
    stage->steps = 1;
    return parameter_optional_integer(stage, "steps", 0, MAX_SMEARING_STEPS, &stage->steps, failure);
}

void parameter_label(struct stage *stage) {
    const char *label = element_text(stage->element, "label");
    json_object_set_new(stage->resolved, "label", json_string_nocheck(label ? label : ""));
}

bool read_label_only(struct stage *stage, struct failure *failure) {
    (void)failure;
    parameter_label(stage);
    return true;
}

unsigned parameter_directions(struct stage *stage, const char *name, unsigned absent) {
    static const char *const keywords[] = {"spatial", "all", NULL};
    return parameter_keyword(stage, name, keywords, absent == ALL_LINKS) ? ALL_LINKS : SPATIAL_LINKS;
}

enum precision parameter_precision(struct stage *stage, enum precision absent) {
    static const char *const keywords[] = {"single", "double", NULL};
    int index = parameter_keyword(stage, "precision", keywords, absent ? absent == PRECISION_DOUBLE : -1);
    if (index < 0)
        return absent;
    return index ? PRECISION_DOUBLE : PRECISION_SINGLE;
}

bool parameter_path(struct stage *stage, const char *name, unsigned allowed, const char **pattern,
                    struct failure *failure) {
    if (!element_require(stage->element, name, failure))
        return false;
    *pattern = element_text(stage->element, name);
    allowed |=
        1U << PLACEHOLDER_NAME | 1U << PLACEHOLDER_NUMBER | 1U << PLACEHOLDER_SHARD | 1U << PLACEHOLDER_STEP;
    json_object_set_new(stage->resolved, name, json_string_nocheck(*pattern));
    struct failure cause = {0};
    return placeholders_check(*pattern, allowed, &stage->placeholders, &cause) ||
           element_fail_value(stage->element, name, cause.message, failure);
}

bool parameter_one_of(const struct stage *stage, const char *const *names, const char *choices, int *given,
                      struct failure *failure) {
    int count = 0;
    for (int i = 0; names[i]; i++)
        if (element_text(stage->element, names[i])) {
            *given = i;
            count++;
        }
    return count == 1 ||
           element_fail(stage->element, failure, "%s one of %s", count ? "takes only" : "needs", choices);
}

bool parameter_refuse(const struct stage *stage, const char *name, const char *reason,
                      struct failure *failure) {
    return !element_text(stage->element, name) ||
           element_fail(stage->element, failure, "takes no %s %s", name, reason);
}

void note_equivalent(struct stage *stage, const char *name, double value) {
    if (!json_object_get(stage->resolved, "equivalent"))
        json_object_set_new(stage->resolved, "equivalent", json_object());
    json_object_set_new(json_object_get(stage->resolved, "equivalent"), name, json_real_or_null(value));
}

bool parameter_allows_unstable(const struct stage *stage) {
    static const char *const choices[] = {"refuse", "allow", NULL};
    return element_keyword(stage->element, "unstable", choices, 0);
}
