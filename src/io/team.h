/* What the ranks that opened a file tell each other. All of it is collective. */
#pragma once
#include "base/say.h"
#include "io/file.h"

/* These return when they are done. Blocking and nonblocking collectives do not match, so all ranks say alike which
 * sort of call they serve. */
int team_gather(const struct file *file, bool is_nonblocking, const void *own, void *all, int64_t bytes_each);
int team_broadcast(const struct file *file, bool is_nonblocking, void *data, int64_t bytes, int root);

/* Replaces each value by the largest that any rank has in its place. */
int team_maximum(const struct file *file, bool is_nonblocking, int64_t *values, int count);

/* Returns this rank's error if it has one, or else that of the lowest rank that does, with its explanation. No rank
 * returns before all have called. */
int team_agree(const struct file *file, bool is_nonblocking, int error);

/* The same for a blocking call with an argument that must be alike on all ranks. */
int team_agree_on(const struct file *file, int error, int64_t value, const char *name);

/* These two need no other rank. A host's lowest rank leads it; where hosts are not known, every rank does. */
bool team_is_on_one_host(const struct file *file);
bool team_leads_host(const struct file *file);

/* Copies this thread's explanation, without the name of the call. */
void copy_reason(char reason[static EXPLANATION_SIZE]);
