#include "crew.h"

#include "launch.h"
#include "pmi_server.h"

#include "base/clock.h"
#include "base/memory.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <unistd.h>

enum { DESCRIPTORS_PER_RANK = 3, SPARE_DESCRIPTORS = 32, LARGEST_CREW = 256, SOURCE_PMI = 2, SOURCE_ALERT = -1 };

struct crew {
    pthread_t thread;
    int first, end; /* its ranks */
    int epoll_fd;
};

static int alert_fd;
static pthread_barrier_t tables_copied;

void crews_alert(void)
{
    eventfd_write(alert_fd, 1);
}

static void watch(const struct crew *crew, int fd, uint32_t events, int64_t source)
{
    epoll_ctl(crew->epoll_fd, EPOLL_CTL_ADD, fd, &(struct epoll_event){.events = events, .data.u64 = source});
}

static void start_ranks(struct crew *crew)
{
    crew->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
    /* No one reads it, so each write is an edge for every crew. */
    watch(crew, alert_fd, EPOLLIN | EPOLLET, SOURCE_ALERT);
    for (int64_t i = crew->first; i < crew->end && !job.is_ending && launch(&job.ranks[i]); i++) {
        watch(crew, job.ranks[i].streams[0].fd, EPOLLIN, i * DESCRIPTORS_PER_RANK);
        watch(crew, job.ranks[i].streams[1].fd, EPOLLIN, i * DESCRIPTORS_PER_RANK + 1);
        watch(crew, job.ranks[i].pmi_fd, EPOLLIN, i * DESCRIPTORS_PER_RANK + SOURCE_PMI);
    }
}

static void serve_once(const struct crew *crew, int64_t deadline)
{
    struct epoll_event events[64];
    int64_t output_deadline = output_flush();
    deadline = deadline && output_deadline ? min64(deadline, output_deadline) : max64(deadline, output_deadline);
    int timeout = deadline ? (int)clamp64((deadline - clock_now()) / MILLISECOND + 1, 0, 60000) : -1;
    pthread_mutex_unlock(&job.mutex);
    int count = epoll_wait(crew->epoll_fd, events, ARRAY_LENGTH(events), timeout);
    pthread_mutex_lock(&job.mutex);
    for (int i = 0; i < count; i++) {
        int64_t source = (int64_t)events[i].data.u64;
        if (source == SOURCE_ALERT)
            pmi_release_barrier(crew->first, crew->end);
        else if (source % DESCRIPTORS_PER_RANK == SOURCE_PMI)
            pmi_serve(&job.ranks[source / DESCRIPTORS_PER_RANK]);
        else
            stream_read(&job.ranks[source / DESCRIPTORS_PER_RANK].streams[source % DESCRIPTORS_PER_RANK]);
    }
}

static void drain_output(const struct crew *crew)
{
    for (int i = crew->first; i < crew->end; i++)
        for (int stream = 0; job.ranks[i].pid && stream < 2; stream++)
            stream_finish(&job.ranks[i].streams[stream]);
}

static void *run_crew(void *argument)
{
    struct crew *crew = argument;
    /* An empty range: this only unshares the table, and unlike unshare() containers allow it. */
    close_range(~0U, ~0U, CLOSE_RANGE_UNSHARE);
    pthread_barrier_wait(&tables_copied);
    pthread_mutex_lock(&job.mutex);
    start_ranks(crew);
    crews_alert();
    while (!job.is_over)
        serve_once(crew, 0);
    drain_output(crew);
    pthread_mutex_unlock(&job.mutex);
    return NULL;
}

static bool is_job_over(void)
{
    return job.running_count == 0 && (job.is_ending || job.started_count == job.size);
}

void crews_run(int fd, int64_t (*tend)(void))
{
    struct rlimit limit;
    getrlimit(RLIMIT_NOFILE, &limit);
    int size = (int)clamp64(((int64_t)limit.rlim_cur - SPARE_DESCRIPTORS) / DESCRIPTORS_PER_RANK, 1, LARGEST_CREW);
    int count = (job.size + size - 1) / size;
    struct crew *crews = must_allocate(count * sizeof *crews);
    alert_fd = eventfd(0, EFD_CLOEXEC);
    pthread_barrier_init(&tables_copied, NULL, count);
    for (int i = 0; i < count; i++) {
        crews[i] = (struct crew){.first = i * size, .end = (int)min64((i + 1L) * size, job.size)};
        if (i > 0 && pthread_create(&crews[i].thread, NULL, run_crew, &crews[i]) != 0)
            refuse("cannot start the threads that %d ranks need", job.size);
    }
    pthread_barrier_wait(&tables_copied);

    pthread_mutex_lock(&job.mutex);
    start_ranks(&crews[0]);
    watch(&crews[0], fd, EPOLLIN, SOURCE_ALERT);
    for (int64_t deadline; (deadline = tend(), !is_job_over());)
        serve_once(&crews[0], deadline);
    job.is_over = true;
    crews_alert();
    drain_output(&crews[0]);
    pthread_mutex_unlock(&job.mutex);
    for (int i = 1; i < count; i++)
        pthread_join(crews[i].thread, NULL);
    free(crews);
}
