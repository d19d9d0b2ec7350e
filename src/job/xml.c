#include "job/xml.h"

#include "base/memory.h"
#include "base/text_file.h"
#include "job/spelling.h"

#include <libxml/SAX2.h>
#include <libxml/parser.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { MAX_DEPTH = 100, MAX_ATTRIBUTES = 1000 };

static const char utf8_mark[] = "\xef\xbb\xbf";

static const char *remedy(int code) {
    switch (code) {
    case XML_ERR_DOCUMENT_EMPTY:
        return "; a job is an XML file that starts with <job>, and is named before the configurations";
    case XML_ERR_DOCUMENT_END:
        return "; put all stages inside one <job> ... </job>";
    case XML_ERR_TAG_NAME_MISMATCH:
    case XML_ERR_TAG_NOT_FINISHED:
        return "; close every element, one without children as in <plaquette/>";
    case XML_ERR_ATTRIBUTE_NOT_STARTED:
        return "; put values in plain quotes, as in alpha=\"0.5\"";
    case XML_ERR_ENTITYREF_SEMICOL_MISSING:
    case XML_ERR_UNDECLARED_ENTITY:
    case XML_ERR_LT_IN_ATTRIBUTE:
        return "; check the quotes, and write & as &amp; and < as &lt;";
    case XML_ERR_INVALID_CHAR:
    case XML_ERR_INVALID_ENCODING:
    case XML_ERR_UNSUPPORTED_ENCODING:
        return "; save the job as UTF-8, or name its encoding in <?xml version=\"1.0\" encoding=\"...\"?>";
    case XML_ERR_RESERVED_XML_NAME:
        return "; move <?xml ...?> to the first line, or remove it";
    case XML_ERR_HYPHEN_IN_COMMENT:
        return "; XML allows no -- inside a comment, so write - -";
    case XML_SCHEMAV_ELEMENT_CONTENT:
        return " A job takes one <input>, and no XML namespace";
    case XML_SCHEMAV_CVC_ELT_1:
        return " A job takes no XML namespace; remove xmlns";
    default:
        return "";
    }
}

void xml_record_error(void *context, xml_error *error) {
    const struct xml_errors *errors = context;
    if (error->level >= XML_ERR_ERROR)
        fail(errors->failure, FAILURE_USAGE, "%s:%d: %.*s%s", errors->file, error->line > 0 ? error->line : 1,
             (int)strcspn(error->message, "\n"), error->message, remedy(error->code));
}

struct reading {
    struct xml_errors errors;
    int depth;
};

static void refuse(xmlParserCtxt *parser, char *cause) {
    const struct reading *reading = parser->_private;
    fail(reading->errors.failure, FAILURE_USAGE, "%s:%d: %s", reading->errors.file,
         xmlSAX2GetLineNumber(parser), cause);
    free(cause);
    xmlStopParser(parser);
}

static void on_doctype(void *parser, const xmlChar *name, const xmlChar *public_id,
                       const xmlChar *system_id) {
    (void)name, (void)public_id, (void)system_id;
    refuse(parser,
           text_copy("a job takes no DOCTYPE; remove it, and use {NAME} with -D in place of entities"));
}

static void on_start(void *parser, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int namespace_count, const xmlChar **namespaces, int attribute_count, int default_count,
                     const xmlChar **attributes) {
    struct reading *reading = ((xmlParserCtxt *)parser)->_private;
    if (++reading->depth > MAX_DEPTH)
        refuse(parser, text_format("elements are nested deeper than the limit of %d", MAX_DEPTH));
    else
        xmlSAX2StartElementNs(parser, name, prefix, uri, namespace_count, namespaces, attribute_count,
                              default_count, attributes);
}

static void on_end(void *parser, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri) {
    struct reading *reading = ((xmlParserCtxt *)parser)->_private;
    reading->depth--;
    xmlSAX2EndElementNs(parser, name, prefix, uri);
}

static void on_text(void *parser, const xmlChar *letters, int length) {
    char *text = text_format("%.*s", length, (const char *)letters);
    blank_no_break_spaces(text);
    const char *words = text + strspn(text, BLANKS);
    if (*words) {
        const struct reading *reading = ((xmlParserCtxt *)parser)->_private;
        int line = xmlSAX2GetLineNumber(parser); /* where the text ends */
        for (const char *end = words; (end = strchr(end, '\n')); end++)
            line--;
        fail(reading->errors.failure, FAILURE_USAGE,
             "%s:%d: the text \"%.*s\" is no stage; values go in attributes, and comments in <!-- -->",
             reading->errors.file, line, (int)MIN(strcspn(words, "\n"), 60), words);
    }
    free(text);
    xmlSAX2Characters(parser, letters, length);
}

/* XML forbids blank lines before <?xml ...?>, which a script's here-document often has. Moving them
 * behind it keeps the line numbers. */
static void move_declaration_first(char *bytes) {
    size_t blanks = strspn(bytes, BLANKS);
    char *end = strncmp(bytes + blanks, "<?xml", 5) == 0 ? strstr(bytes, "?>") : NULL;
    if (!end)
        return;
    char *moved =
        text_format("%.*s%.*s", (int)(end + 2 - (bytes + blanks)), bytes + blanks, (int)blanks, bytes);
    memcpy(bytes, moved, (size_t)(end + 2 - bytes));
    free(moved);
}

/* libxml2 compares all pairs of an element's attributes before it shows us any, so their quotes are counted
 * beforehand. */
static bool check_attribute_counts(const char *bytes, size_t size, const char *file,
                                   struct failure *failure) {
    int line = 1, quotes = 0;
    for (size_t i = 0; i < size && quotes <= 2 * MAX_ATTRIBUTES; i++) {
        line += bytes[i] == '\n';
        quotes = bytes[i] == '<' ? 0 : quotes + (bytes[i] == '"' || bytes[i] == '\'');
    }
    return quotes <= 2 * MAX_ATTRIBUTES ||
           fail(failure, FAILURE_USAGE,
                "%s:%d: more quoted values than the limit of %d attributes in an element", file, line,
                MAX_ATTRIBUTES);
}

xmlDoc *xml_parse(char *bytes, size_t size, const char *file, struct failure *failure) {
    if (!check_attribute_counts(bytes, size, file, failure))
        return NULL;
    struct reading reading = {.errors = {file, failure}};
    xmlParserCtxt *parser = xmlNewParserCtxt();
    parser->_private = &reading;
    parser->sax->internalSubset = on_doctype;
    parser->sax->startElementNs = on_start;
    parser->sax->endElementNs = on_end;
    parser->sax->characters = parser->sax->ignorableWhitespace = on_text;
    /* An editor that saves with a byte order mark leaves the old declaration standing. */
    bool has_utf8_mark = strncmp(bytes, utf8_mark, strlen(utf8_mark)) == 0;
    move_declaration_first(has_utf8_mark ? bytes + strlen(utf8_mark) : bytes);
    int options = XML_PARSE_NONET | XML_PARSE_BIG_LINES | XML_PARSE_NOCDATA |
                  (has_utf8_mark ? XML_PARSE_IGNORE_ENC : 0);
    /* Errors of decoding reach only this thread's global handler, not the parser's own. */
    xmlSetStructuredErrorFunc(&reading.errors, xml_record_error);
    xmlDoc *document = xmlCtxtReadMemory(parser, bytes, (int)size, NULL, NULL, options);
    xmlSetStructuredErrorFunc(NULL, NULL);
    xmlFreeParserCtxt(parser);
    if (document && failure->kind == FAILURE_NONE)
        return document;
    xmlFreeDoc(document);
    fail(failure, FAILURE_USAGE, "%s:1: the file is empty%s", file, remedy(XML_ERR_DOCUMENT_EMPTY));
    return NULL;
}
