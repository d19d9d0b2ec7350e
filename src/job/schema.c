#include "job/schema.h"

#include "job/xml.h"

#include <assert.h>
#include <libxml/parser.h>
#include <libxml/xmlschemas.h>
#include <string.h>

static const unsigned char schema_text[] = {
#include "configs/job_xsd.h"
};

xmlDoc *schema_load(void) {
    return xmlReadMemory((const char *)schema_text, sizeof schema_text, NULL, NULL, XML_PARSE_NOBLANKS);
}

/* Unlike xmlGetProp, this makes no copy. */
static const char *property(const xmlNode *node, const char *name) {
    const xmlAttr *attribute = xmlHasProp(node, BAD_CAST name);
    return attribute ? (const char *)attribute->children->content : NULL;
}

/* The name of the type or group that `node` refers to. */
static const char *reference(const xmlNode *node) {
    const char *name = property(node, "type");
    name = name ? name : property(node, "ref");
    return name ? name : property(node, "base");
}

/* NULL if `node` refers to nothing, or to a type that XSD itself defines. */
static const xmlNode *referent(const xmlNode *node) {
    const char *name = reference(node);
    for (xmlNode *top = xmlDocGetRootElement(node->doc)->children; name && top; top = top->next) {
        const char *defined = property(top, "name");
        if (defined && strcmp(defined, name) == 0)
            return top;
    }
    return NULL;
}

declaration *vocabulary_find(const struct vocabulary *vocabulary, const char *name) {
    for (size_t i = 0; i < vocabulary->count; i++)
        if (strcmp(vocabulary->names[i], name) == 0)
            return vocabulary->declarations[i];
    return NULL;
}

static void collect(const xmlNode *owner, const char *tag, struct vocabulary *found) {
    const xmlNode *target = referent(owner);
    if (target)
        collect(target, tag, found);
    for (const xmlNode *node = owner->children; node; node = node->next) {
        if (xmlStrEqual(node->name, BAD_CAST tag)) {
            const char *name = property(node, "name") ? property(node, "name") : property(node, "value");
            assert(name && found->count < SCHEMA_MAX_NAMES);
            if (!vocabulary_find(found, name)) {
                found->names[found->count] = name;
                found->declarations[found->count++] = node;
            }
        } else if (node->type == XML_ELEMENT_NODE && !xmlHasProp(node, BAD_CAST "name")) {
            collect(node, tag, found);
        }
    }
}

struct vocabulary schema_vocabulary(declaration *owner, enum vocabulary_kind kind) {
    static const char *const tags[] = {
        [SCHEMA_CHILDREN] = "element", [SCHEMA_ATTRIBUTES] = "attribute", [SCHEMA_KEYWORDS] = "enumeration"};
    struct vocabulary found = {0};
    collect(owner, tags[kind], &found);
    return found;
}

bool schema_has_type(declaration *attribute, const char *type) {
    const char *name = reference(attribute);
    if (name && strcmp(name, type) == 0)
        return true;
    const xmlNode *simple_type = referent(attribute);
    return simple_type && schema_has_type(simple_type->children, type);
}

bool schema_requires(declaration *attribute) {
    return xmlStrEqual(BAD_CAST property(attribute, "use"), BAD_CAST "required");
}

const char *schema_home(const xmlDoc *schema, const char *name) {
    /* Every element can stand in <job>, or in a child of it. */
    struct vocabulary homes = schema_vocabulary(xmlDocGetRootElement(schema), SCHEMA_CHILDREN);
    assert(homes.count == 1);
    collect(homes.declarations[0], "element", &homes);
    for (size_t i = 0; i < homes.count; i++) {
        struct vocabulary children = schema_vocabulary(homes.declarations[i], SCHEMA_CHILDREN);
        if (vocabulary_find(&children, name))
            return homes.names[i];
    }
    return NULL;
}

bool schema_validate(xmlDoc *job, const char *file, struct failure *failure) {
    xmlSchemaParserCtxt *parser = xmlSchemaNewMemParserCtxt((const char *)schema_text, sizeof schema_text);
    xmlSchema *schema = xmlSchemaParse(parser);
    xmlSchemaValidCtxt *validator = xmlSchemaNewValidCtxt(schema);
    struct xml_errors errors = {file, failure};
    xmlSchemaSetValidStructuredErrors(validator, xml_record_error, &errors);
    bool valid = xmlSchemaValidateDoc(validator, job) == 0;
    xmlSchemaFreeValidCtxt(validator);
    xmlSchemaFree(schema);
    xmlSchemaFreeParserCtxt(parser);
    return valid || fail(failure, FAILURE_USAGE, "%s does not follow the schema job.xsd", file);
}
