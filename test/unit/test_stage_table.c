#include "stage/table.h"

#include "job/schema.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>

#include <cmocka.h>

static void has_the_elements_of_the_schema(void **state) {
    (void)state;
    xmlDoc *schema = schema_load();
    for (const struct stage_type *const *type = stage_types; *type; type++)
        if (!schema_home(schema, (*type)->name))
            fail_msg("configs/job.xsd lacks <%s>", (*type)->name);
    declaration *job = schema_vocabulary(xmlDocGetRootElement(schema), SCHEMA_CHILDREN).declarations[0];
    struct vocabulary outer = schema_vocabulary(job, SCHEMA_CHILDREN);
    const struct vocabulary lists[] = {outer,
                                       schema_vocabulary(vocabulary_find(&outer, "source"), SCHEMA_CHILDREN)};
    for (size_t i = 0; i < 2; i++)
        for (const char *const *name = lists[i].names; *name; name++)
            if (strcmp(*name, "input") != 0 && !stage_type_named(*name))
                fail_msg("src/stage/table.c lacks <%s>", *name);
    xmlFreeDoc(schema);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(has_the_elements_of_the_schema)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
