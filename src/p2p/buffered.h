/* Buffered sends. An attached buffer sets how much may be pending, and the copies live on Ferry's heap, where they
 * cannot fragment it. */
#pragma once

struct send_buffer;

/* Waits for the buffer's messages, and detaches it. `*place` may be NULL. */
void send_buffer_close(struct send_buffer **place);
void process_send_buffer_close(void);
