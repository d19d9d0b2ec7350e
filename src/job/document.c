#include "job/document.h"

#include "base/memory.h"
#include "base/text_file.h"
#include "job/placeholders.h"
#include "job/schema.h"
#include "job/spelling.h"
#include "job/xml.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_JOB_MIB = 8 };

/* The walk over the XML makes each value what the schema expects, and stops at the mistakes for which it
 * has better advice than the validator that runs after it. */
struct document_walk {
    const char *file;
    struct definitions definitions;
    struct failure *failure;
};

static bool check_keyword(const struct document_walk *walk, const struct element *element,
                          struct attribute *attribute, const struct vocabulary *keywords) {
    for (char *letter = attribute->value; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    if (vocabulary_find(keywords, attribute->value))
        return true;
    char *advice = spelling_advice(attribute->value, keywords->names);
    element_fail(element, walk->failure, "%s=\"%.60s\": unknown value; %s", attribute->name, attribute->value,
                 advice);
    free(advice);
    return false;
}

/* Free text stays in `node` as typed: a -D value, such as a path, need not be valid in XML. */
static bool check_value(const struct document_walk *walk, const struct element *element,
                        struct attribute *attribute, declaration *declared, xmlNode *node) {
    struct vocabulary keywords = schema_vocabulary(declared, SCHEMA_KEYWORDS);
    double real;
    long integer;
    bool valid;
    attribute->keyword_count = keywords.count;
    if (keywords.count > 0)
        valid = check_keyword(walk, element, attribute, &keywords);
    else if (schema_has_type(declared, "xs:double"))
        valid = element_real(element, attribute->name, &real, walk->failure);
    else if (schema_has_type(declared, "xs:long"))
        valid = element_integer(element, attribute->name, schema_has_type(declared, "positive-count") ? 1 : 0,
                                LONG_MAX, &integer, walk->failure);
    else
        return *attribute->value || !schema_has_type(declared, "path") ||
               element_fail_value(element, attribute->name, "the path is empty", walk->failure);
    if (valid)
        xmlSetProp(node, BAD_CAST attribute->name, BAD_CAST attribute->value);
    return valid;
}

static bool read_attribute(const struct document_walk *walk, const xmlAttr *source, declaration *declared,
                           struct element *element) {
    element->attributes =
        reallocate(element->attributes, element->attribute_count + 1, sizeof *element->attributes);
    struct attribute *attribute = &element->attributes[element->attribute_count++];
    attribute->name = text_copy((const char *)source->name);
    attribute->value = text_copy(source->children ? (const char *)source->children->content : "");

    struct failure cause = {0};
    char *filled = placeholders_define(attribute->value, walk->definitions,
                                       schema_has_type(declared, "path-pattern"), &cause);
    if (!filled)
        return element_fail_value(element, attribute->name, cause.message, walk->failure);
    if (!schema_has_type(declared, "path") && strcmp(attribute->name, "label") != 0)
        blank_no_break_spaces(filled);
    free(attribute->value);
    attribute->value = text_copy(text_trim(filled));
    free(filled);
    return check_value(walk, element, attribute, declared, source->parent);
}

static bool read_attributes(const struct document_walk *walk, const xmlNode *node, declaration *declared,
                            struct element *element) {
    struct vocabulary known = schema_vocabulary(declared, SCHEMA_ATTRIBUTES);
    for (const xmlAttr *attribute = node->properties; attribute; attribute = attribute->next) {
        const char *name = (const char *)attribute->name;
        /* The validator passes xsi:noNamespaceSchemaLocation, which editors use, and refuses others. */
        if (attribute->ns)
            continue;
        declaration *found = vocabulary_find(&known, name);
        if (!found) {
            char *advice = known.count ? spelling_advice(name, known.names) : text_copy("it takes none");
            element_fail(element, walk->failure, "has no attribute \"%.60s\"; %s", name, advice);
            free(advice);
            return false;
        }
        if (!read_attribute(walk, attribute, found, element))
            return false;
    }
    for (size_t i = 0; i < known.count; i++)
        if (schema_requires(known.declarations[i]) &&
            !element_require(element, known.names[i], walk->failure))
            return false;
    return true;
}

static bool fail_unexpected(const struct document_walk *walk, const xmlNode *node, declaration *parent,
                            const struct element *element) {
    struct vocabulary known = schema_vocabulary(parent, SCHEMA_CHILDREN);
    const char *home = schema_home(parent->doc, element->name);
    if (node->parent->type != XML_ELEMENT_NODE)
        return element_fail(element, walk->failure,
                            "cannot be the root; put the stages inside <job> ... </job>");
    if (home)
        return element_fail(element, walk->failure, "cannot stand inside <%s> here; it belongs inside <%s>",
                            node->parent->name, home);
    char *advice =
        known.count ? spelling_advice(element->name, known.names) : text_copy("it takes no children");
    element_fail(element, walk->failure, "is an unknown element in <%s>; %s", node->parent->name, advice);
    free(advice);
    return false;
}

static bool read_element(const struct document_walk *walk, xmlNode *node, declaration *parent,
                         struct element *element) {
    element->name = text_copy((const char *)node->name);
    element->file = walk->file;
    element->line = xmlGetLineNo(node);
    struct vocabulary known = schema_vocabulary(parent, SCHEMA_CHILDREN);
    declaration *declared = vocabulary_find(&known, element->name);
    if (!declared)
        return fail_unexpected(walk, node, parent, element);
    if (!read_attributes(walk, node, declared, element))
        return false;
    element->children = allocate(xmlChildElementCount(node), sizeof *element->children);
    for (xmlNode *child = node->children, *next; child; child = next) {
        next = child->next;
        if (child->type == XML_TEXT_NODE) {
            /* Blanks, which the schema would refuse in an element without children. */
            xmlUnlinkNode(child);
            xmlFreeNode(child);
        } else if (child->type == XML_ELEMENT_NODE &&
                   !read_element(walk, child, declared, &element->children[element->child_count++])) {
            return false;
        }
    }
    return true;
}

static char *job_bytes(const struct job_text *text, size_t *size, struct failure *failure) {
    if (text->path)
        return text_file_bytes(text->path, MAX_JOB_MIB, size, failure);
    bool whole = strstr(text->stages, "<job") || strstr(text->stages, "<!DOCTYPE");
    char *bytes = whole ? text_copy(text->stages) : text_format("<job>%s</job>", text->stages);
    *size = strlen(bytes);
    return bytes;
}

static struct element *read_tree(const struct document_walk *walk, xmlDoc *job) {
    xmlDoc *schema = schema_load();
    struct element *root = allocate(1, sizeof *root);
    bool valid = read_element(walk, xmlDocGetRootElement(job), xmlDocGetRootElement(schema), root) &&
                 schema_validate(job, walk->file, walk->failure);
    xmlFreeDoc(schema);
    if (valid)
        return root;
    document_free(root);
    return NULL;
}

struct element *document_read(const struct job_text *text, struct failure *failure) {
    struct document_walk walk = {
        text->path ? text->path : "-e", {text->definition_count, text->definitions}, failure};
    if (!placeholders_check_definitions(walk.definitions, failure))
        return NULL;
    size_t size;
    char *bytes = job_bytes(text, &size, failure);
    xmlDoc *job = bytes ? xml_parse(bytes, size, walk.file, failure) : NULL;
    struct element *root = job ? read_tree(&walk, job) : NULL;
    xmlFreeDoc(job);
    free(bytes);
    if (!root)
        failure->kind = FAILURE_USAGE;
    return root;
}

static void free_contents(struct element *element) {
    for (size_t i = 0; i < element->attribute_count; i++) {
        free(element->attributes[i].name);
        free(element->attributes[i].value);
    }
    for (size_t i = 0; i < element->child_count; i++)
        free_contents(&element->children[i]);
    free(element->attributes);
    free(element->children);
    free(element->name);
}

void document_free(struct element *root) {
    if (root)
        free_contents(root);
    free(root);
}
