// uses: internals
// run: 3 FERRY_TRANSPORTS=tcp FERRY_INTERFACES=lo
/* Each pair of guests comes to a key of its own, which is in nothing that they send each other. */
#include "base/lock.h"
#include "boot/process.h"
#include "net/net.h"
#include "p2p/guests.h"

#include "check.h"

enum { RANKS = 3 };

int main(int argc, char **argv)
{
    struct contact contacts[RANKS];
    struct key held[RANKS] = {0}, held_by_others[RANKS];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    lock_acquire();
    struct contact own = *guests_own_contact();
    lock_release();
    MPI_Allgather(&own, sizeof own, MPI_BYTE, contacts, sizeof own, MPI_BYTE, WORLD);

    /* The other ranks stand for those of another job. */
    lock_acquire();
    for (int other = 0; other < RANKS; other++) {
        if (other == rank)
            continue;
        int process = process_number((struct process_name){~net_job_key().id, RANKS, other});
        held[other] = guest_connect(guests_note_contact(process, &contacts[other], NULL))->key;
        const struct key *admitted = net_find_key(held[other].id);
        CHECK(admitted && memcmp(admitted, &held[other], sizeof *admitted) == 0);
        CHECK(!memmem(contacts, sizeof contacts, held[other].secret, 8));
    }
    CHECK(!memmem(contacts, sizeof contacts, net_job_key().secret, 8));
    lock_release();

    MPI_Alltoall(held, sizeof *held, MPI_BYTE, held_by_others, sizeof *held, MPI_BYTE, WORLD);
    CHECK(memcmp(held, held_by_others, sizeof held) == 0);
    CHECK(memcmp(held[(rank + 1) % RANKS].secret, held[(rank + 2) % RANKS].secret, KEY_SECRET_SIZE) != 0);
    MPI_Finalize();
}
