/* The record of a session. */
#pragma once
#include "object/scope.h"

struct session {
    struct scope scope;
    struct send_buffer *send_buffer;
    struct info *info; /* what MPI_Session_get_info reports */
};
