// run: 0
/* Reads this program's own file, whole and then damaged at random. */
#include "../../tools/redirect/linkage.c" /* NOLINT(bugprone-suspicious-include) */
#include "check.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

int main(void)
{
    static char image[1 << 20];
    FILE *self = fopen("/proc/self/exe", "re");
    ssize_t size = (ssize_t)fread(image, 1, sizeof image, self);
    struct linkage whole = linkage_read(fileno(self));
    fclose(self);
    CHECK(MPI_Wtick() > 0 && whole.needs_standard_abi && strstr(whole.search_path, "/lib"));

    int fd = memfd_create("damaged", MFD_CLOEXEC);
    CHECK(write(fd, image, size) == size);
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        off_t place = rand_r(&seed) % (round % 2 ? 1024 : size);
        CHECK(pwrite(fd, &(int){rand_r(&seed)}, 1, place) == 1);
        struct linkage linkage = linkage_read(fd);
        CHECK(strnlen(linkage.search_path, PATH_MAX) < PATH_MAX);
        if (round % 50 == 0)
            CHECK(pwrite(fd, image, size, 0) == size);
    }
    CHECK(ftruncate(fd, 100) == 0 && !linkage_read(fd).needs_standard_abi);
    return 0;
}
