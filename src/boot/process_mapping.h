/* PMI's description of which rank is on which host. */
#pragma once
#include "base/compiler.h"

/* Reads "(vector,(0,2,4),(2,1,1))": blocks of (first host, hosts, ranks on each), repeated until all ranks are
 * placed. Returns false if the text is malformed. */
bool process_mapping_parse(const char *text, int *hosts, int size);
