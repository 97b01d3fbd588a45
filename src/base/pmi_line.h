/* One line of the PMI-1 wire protocol: "cmd=put key=a value=b". */
#pragma once
#include "base/compiler.h"

enum { PMI_LINE_SIZE = 2048, PMI_KEY_SIZE = 64, PMI_VALUE_SIZE = 1024, PMI_FIELD_LIMIT = 16 };

struct pmi_line {
    int count;
    struct {
        const char *name, *value;
    } fields[PMI_FIELD_LIMIT];
};

/* Cuts `text` up in place. Words with no "=" and fields past the limit are skipped. */
void pmi_line_parse(struct pmi_line *line, char *text);

/* Returns "" for a field that the line lacks. */
const char *pmi_line_field(const struct pmi_line *line, const char *name);
