/* MPI_Abort. It ends the job, except under --survive, where the members of a communicator die like any other ranks. */
#include "base/say.h"
#include "boot/job.h"
#include "comm/revoke.h"
#include "generated/environment.h"
#include "net/net.h"
#include "p2p/failure.h"
#include "p2p/lifetime.h"

static _Noreturn void die_alone(int code)
{
    job.launcher = NULL;
    job_abort(code);
}

int ferry_abort(struct comm *comm, int errorcode)
{
    say("the program called MPI_Abort with code %d", errorcode);
    if (!failures.are_announced || !comm || (comm != comm_self && comm->local->size >= job.size))
        job_abort(errorcode);
    comm_tell_members(comm, (struct packet){.words = {errorcode}, .kind = PACKET_ABORT});
    p2p_flush();
    if (net.is_open)
        remote_finish();
    die_alone(errorcode);
}

static void on_abort(struct peer *peer, const struct packet *packet, const void *payload, int64_t bytes)
{
    (void)peer, (void)payload, (void)bytes;
    die_alone((int)packet->words[0]);
}

AT_LOAD void register_handlers(void)
{
    packet_handlers[PACKET_ABORT] = on_abort;
}
