/* The standard's info keys for windows. Ferry needs none of their promises, and only reports them back. */
#pragma once
#include "object/info.h"

/* Returns the defaults, updated from `given`. */
struct info *hints_create(const struct info *given, int flavor);

/* Takes the valid values of those keys that can change. */
void hints_update(struct info *hints, const struct info *given);

bool hints_allow_gaps(const struct info *hints);
