#include "base/pmi_line.h"

#include <string.h>

void pmi_line_parse(struct pmi_line *line, char *text)
{
    line->count = 0;
    for (char *word; line->count < PMI_FIELD_LIMIT && (word = strsep(&text, " \n"));) {
        char *name = strsep(&word, "=");
        if (word) {
            line->fields[line->count].name = name;
            line->fields[line->count++].value = word;
        }
    }
}

const char *pmi_line_field(const struct pmi_line *line, const char *name)
{
    for (int i = 0; i < line->count; i++)
        if (strcmp(line->fields[i].name, name) == 0)
            return line->fields[i].value;
    return "";
}
