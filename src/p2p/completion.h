/* Ending requests. */
#pragma once
#include "object/request.h"

/* For a request that has no handle out. Returns its error. */
int request_wait_and_release(struct request *request, MPI_Status *status);

/* Explains an invalid handle, and returns MPI_ERR_REQUEST. `index` is -1 outside an array. */
COLD int bad_request(MPI_Request handle, int index);
