/* The profile's data, as JSON that is also safe inside a page's script element. */
#pragma once
#include <stdio.h>

/* This rank's entry of the "ranks" array. */
void json_write_rank(FILE *out, double seconds);

/* All that comes before the first entry, and after the last. */
void json_write_opening(FILE *out);
void json_write_closing(FILE *out);
