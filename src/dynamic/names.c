/* Published names. On a host, each is a socket at which the publisher tells the port's name to its own user's
 * processes, so it needs no daemon and vanishes with its publisher. Other hosts learn it from the launcher. */
#include "base/local_socket.h"
#include "base/memory.h"
#include "base/settings.h"
#include "base/watch.h"
#include "boot/job.h"
#include "comm/meeting.h"
#include "dynamic/time_limit.h"
#include "generated/dynamic.h"
#include "object/error.h"
#include "p2p/helper.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

struct service {
    struct watch listener;
    struct list link;
    uint64_t id;
    char port[MPI_MAX_PORT_NAME];
};

static struct list services = LIST_INIT(services);

static uint64_t socket_id(uint64_t id)
{
    return scramble(id + geteuid());
}

static void on_lookup(struct watch *watch, uint32_t events)
{
    (void)events;
    const struct service *service = container_of(watch, struct service, listener);
    for (int asker; (asker = local_accept(watch->fd)) >= 0; close(asker))
        local_send(asker, service->port, strlen(service->port) + 1, NULL, 0);
}

static void withdraw(struct service *service)
{
    watch_remove(&service->listener);
    close(service->listener.fd);
    list_unlink(&service->link);
    helper_drop();
    free(service);
}

int ferry_publish_name(const char *service_name, struct info *info, const char *port_name)
{
    (void)info;
    if (strlen(port_name) >= MPI_MAX_PORT_NAME)
        return fail(MPI_ERR_PORT, "port_name is longer than MPI_MAX_PORT_NAME");
    uint64_t id = hash_text(service_name);
    /* PRRTE would take the name a second time. */
    if (job.services && job.services->look_up(id, (char[MPI_MAX_PORT_NAME]){0}, MPI_MAX_PORT_NAME))
        return fail(MPI_ERR_SERVICE, "\"%s\" is published already", service_name);
    struct service *service = must_allocate(sizeof *service);
    *service = (struct service){{local_listen("name", socket_id(id)), on_lookup}, .id = id};
    snprintf(service->port, sizeof service->port, "%s", port_name);
    if (service->listener.fd < 0 || !watch_add(&service->listener, EPOLLIN)) {
        int error = errno == EADDRINUSE ? fail(MPI_ERR_SERVICE, "\"%s\" is published already", service_name)
                                        : fail(MPI_ERR_SERVICE, "cannot publish \"%s\": %m", service_name);
        close(service->listener.fd);
        free(service);
        return error;
    }
    list_append(&services, &service->link);
    helper_hold();
    wait_rouse_poller(); /* It may be asleep where no socket can wake it. */
    if (!job.services || job.services->publish(id, port_name))
        return MPI_SUCCESS;
    withdraw(service);
    return fail_as_explained(MPI_ERR_SERVICE);
}

int ferry_unpublish_name(const char *service_name, struct info *info, const char *port_name)
{
    (void)info, (void)port_name;
    uint64_t id = hash_text(service_name);
    list_for_each (service, &services, struct service, link) {
        if (service->id == id) {
            withdraw(service);
            return !job.services || job.services->unpublish(id) ? MPI_SUCCESS : fail_as_explained(MPI_ERR_SERVICE);
        }
    }
    return fail(MPI_ERR_SERVICE, "this process has not published \"%s\"", service_name);
}

static bool ask_publisher(uint64_t id, char *port_name)
{
    int fd = local_connect("name", socket_id(id));
    if (fd < 0)
        return false;
    wait_for_descriptor((double)settings.connect_timeout, fd, EPOLLIN, "the publisher of a name to answer");
    ssize_t length = local_receive(fd, port_name, MPI_MAX_PORT_NAME, NULL, 0);
    close(fd);
    return length > 0 && port_name[length - 1] == '\0';
}

int ferry_lookup_name(const char *service_name, struct info *info, char *port_name)
{
    (void)info;
    uint64_t id = hash_text(service_name);
    if (ask_publisher(id, port_name) || (job.services && job.services->look_up(id, port_name, MPI_MAX_PORT_NAME)))
        return MPI_SUCCESS;
    return fail(MPI_ERR_NAME, "no port is published as \"%s\"", service_name);
}
