/* PMI's description of which rank is on which host. */
#pragma once
#include "base/compiler.h"

/* Reads "(vector,(0,2,4),[2,(3,1,2)]x5)". A block is (first host, hosts, ranks on each), or the host of one rank.
 * Blocks in brackets are repeated that many times, and the whole until all ranks are placed. Returns false if the text
 * is malformed. */
bool process_mapping_parse(const char *text, int *hosts, int size);
