/* RDMA has an endpoint of its own, which is opened when it is first needed. Closing it is the one way to stop a
 * transfer, and it can be closed at any time, because each offer names its address. */
#pragma once
#include "net/ofi/provider.h"

struct ofi_path {
    struct fabric_path fabric;
    fi_addr_t for_messages, for_rdma;
    /* What `for_rdma` stands for, and in which of this process's RDMA endpoints. */
    struct device_address rdma_address;
    uint64_t rdma_generation;
};

static inline struct ofi_path *ofi_path_of(struct fabric_path *path)
{
    return container_of(path, struct ofi_path, fabric);
}

bool rdma_expose(struct piece *piece, const void *payload);
void rdma_withdraw(struct piece *piece);
enum device_answer rdma_read(struct piece *piece);
void rdma_stop(void);

bool rdma_poll(int64_t now);
int64_t rdma_prepare_to_sleep(void);
