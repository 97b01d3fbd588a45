// uses: internals
// run: 1
/* What a process hands to other jobs lets them in, and is not the secret of its own job. */
#include "net/net.h"
#include "p2p/guests.h"

#include "check.h"

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    struct key handed = guests_own_contact()->key, own = net_job_key();
    CHECK(handed.id != own.id && memcmp(handed.secret, own.secret, sizeof own.secret) != 0);
    const struct key *admitted = net_find_key(handed.id);
    CHECK(admitted && memcmp(admitted, &handed, sizeof handed) == 0);
    MPI_Finalize();
}
