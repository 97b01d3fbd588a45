/* Descriptions of types for another process, whatever its ABI. They keep the type map, and not the envelope. */
#pragma once
#include "type/type.h"

/* The bytes belong to the type, and are made only once. */
int type_serialize(struct type *type, const void **bytes, int64_t *length);

/* Stores a reference to a committed type. Anything but a valid description gets an error. */
int type_deserialize(const void *bytes, int64_t length, struct type **type);
