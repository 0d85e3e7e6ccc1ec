/* A build tool that writes openapi.yaml as JSON, so that the daemon needs no YAML library. */
#include <cJSON.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <yaml.h>

/* Unquoted, whatever JSON would read as a number, a boolean or null is one. */
static cJSON *convert_scalar(const yaml_node_t *node)
{
    const char *text = (const char *)node->data.scalar.value;
    cJSON *value =
        node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE ? cJSON_ParseWithOpts(text, NULL, true) : NULL;
    return value ? value : cJSON_CreateString(text);
}

static cJSON *convert(yaml_document_t *document, const yaml_node_t *node)
{
    if (node->type == YAML_SCALAR_NODE)
        return convert_scalar(node);
    bool is_list = node->type == YAML_SEQUENCE_NODE, ok = true;
    cJSON *result = is_list ? cJSON_CreateArray() : cJSON_CreateObject();
    if (is_list) {
        for (const yaml_node_item_t *item = node->data.sequence.items.start;
             ok && item < node->data.sequence.items.top; item++)
            ok = cJSON_AddItemToArray(result, convert(document, yaml_document_get_node(document, *item)));
    } else {
        for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
             ok && pair < node->data.mapping.pairs.top; pair++) {
            const yaml_node_t *key = yaml_document_get_node(document, pair->key);
            ok = key->type == YAML_SCALAR_NODE &&
                 cJSON_AddItemToObject(result, (const char *)key->data.scalar.value,
                                       convert(document, yaml_document_get_node(document, pair->value)));
        }
    }
    if (ok)
        return result;
    cJSON_Delete(result);
    return NULL;
}

int main(void)
{
    yaml_parser_t parser;
    yaml_document_t document;
    if (!yaml_parser_initialize(&parser))
        return EXIT_FAILURE;
    yaml_parser_set_input_file(&parser, stdin);
    cJSON *tree = NULL;
    if (yaml_parser_load(&parser, &document)) {
        const yaml_node_t *root = yaml_document_get_root_node(&document);
        tree = root ? convert(&document, root) : NULL;
        yaml_document_delete(&document);
    }
    char *text = cJSON_PrintUnformatted(tree);
    bool ok = text && puts(text) >= 0 && fflush(stdout) == 0;
    if (!ok)
        fprintf(stderr, "yaml_to_json: line %zu: %s\n", parser.problem_mark.line + 1,
                parser.problem ? parser.problem : "cannot be written as JSON");
    cJSON_free(text);
    cJSON_Delete(tree);
    yaml_parser_delete(&parser);
    return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
