/* What the two halves of the PMIx client share. */
#pragma once
#include "boot/launcher.h"

#include <dlfcn.h>
#include <pmix.h>

#define PMIX(function) ((__typeof__(&PMIx_##function))dlsym(pmix_library, "PMIx_" #function))

INTERNAL void *pmix_library;

/* Explains a failure and returns false. */
bool pmix_check(pmix_status_t status, const char *call);

INTERNAL const struct launcher_services pmix_services;
