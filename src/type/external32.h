/* The portable representation: big-endian, with IEEE reals and the standard's sizes, and no padding.
 * `type->external_size` is the size of one element in it, and type_measure converts lengths. */
#pragma once
#include "type/cursor.h"

/* These convert the next `bytes` of a cursor over elements of `type`, and move it on. Both ends of that stretch lie
 * between scalars. They return its length in external32. */
int64_t external32_encode(struct cursor *data, const struct type *type, int64_t bytes, void *external);
int64_t external32_decode(struct cursor *data, const struct type *type, int64_t bytes, const void *external);

/* Stores a reference to a committed type of bytes that lie as `type` does in an external32 file, and so has its extent
 * there. Displacements that were given in extents shrink with the scalars, and those given in bytes stay. */
int external32_layout(struct type *type, struct type **layout);
