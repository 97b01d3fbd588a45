#include "net/libraries.h"

#include "base/say.h"

#include <dlfcn.h>

struct libraries libraries;

bool libraries_find(void *function, const char *library, const char *name)
{
    void *handle = dlopen(library, RTLD_LAZY);
    *(void **)function = handle ? dlsym(handle, name) : NULL;
    return *(void **)function || explain("the network needs %s: %s", library, dlerror());
}

bool libraries_load(void)
{
    return libraries_find(&libraries.crc32c, "libisal.so.2", "crc32_iscsi") &&
           libraries_find(&libraries.hmac, SODIUM_SONAME, "crypto_auth_hmacsha256") &&
           libraries_find(&libraries.compare_secrets, SODIUM_SONAME, "crypto_verify_32") &&
           libraries_find(&libraries.derive_public_key, SODIUM_SONAME, "crypto_scalarmult_base") &&
           libraries_find(&libraries.agree_on_secret, SODIUM_SONAME, "crypto_box_beforenm") &&
           libraries_find(&libraries.seal, SODIUM_SONAME, "crypto_box_easy_afternm") &&
           libraries_find(&libraries.unseal, SODIUM_SONAME, "crypto_box_open_easy_afternm") &&
           libraries_find(&libraries.to_base64, SODIUM_SONAME, "sodium_bin2base64") &&
           libraries_find(&libraries.from_base64, SODIUM_SONAME, "sodium_base642bin");
}
