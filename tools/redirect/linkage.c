#include "linkage.h"

#include <link.h>
#include <string.h>
#include <unistd.h>

enum { MAX_SEGMENTS = 32, MAX_ENTRIES = 256 };

/* Returns how many items it has read. */
static size_t read_items(int fd, void *items, size_t size, size_t count, uint64_t offset)
{
    ssize_t bytes = pread(fd, items, size * count, (off_t)offset);
    return bytes > 0 ? bytes / size : 0;
}

static void read_string(int fd, char *text, size_t size, uint64_t offset)
{
    text[read_items(fd, text, 1, size - 1, offset)] = '\0';
}

static uint64_t file_offset(const ElfW(Phdr) * segments, size_t count, uint64_t address)
{
    for (size_t i = 0; i < count; i++)
        if (segments[i].p_type == PT_LOAD && address - segments[i].p_vaddr < segments[i].p_filesz)
            return address - segments[i].p_vaddr + segments[i].p_offset;
    return 0;
}

struct linkage linkage_read(int fd)
{
    struct linkage linkage = {0};
    ElfW(Ehdr) header;
    ElfW(Phdr) segments[MAX_SEGMENTS];
    ElfW(Dyn) entries[MAX_ENTRIES];
    if (!read_items(fd, &header, sizeof header, 1, 0) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_phentsize != sizeof *segments || header.e_phnum > MAX_SEGMENTS)
        return linkage;

    size_t segment_count = read_items(fd, segments, sizeof *segments, header.e_phnum, header.e_phoff), entry_count = 0;
    for (size_t i = 0; i < segment_count; i++)
        if (segments[i].p_type == PT_DYNAMIC)
            entry_count = read_items(fd, entries, sizeof *entries, MAX_ENTRIES, segments[i].p_offset);

    uint64_t strings = 0;
    for (size_t i = 0; i < entry_count && entries[i].d_tag != DT_NULL; i++)
        if (entries[i].d_tag == DT_STRTAB)
            strings = file_offset(segments, segment_count, entries[i].d_un.d_ptr);

    for (size_t i = 0; strings && i < entry_count && entries[i].d_tag != DT_NULL; i++) {
        uint64_t offset = strings + entries[i].d_un.d_val;
        if (entries[i].d_tag == DT_RUNPATH || entries[i].d_tag == DT_RPATH) {
            read_string(fd, linkage.search_path, sizeof linkage.search_path, offset);
        } else if (entries[i].d_tag == DT_NEEDED) {
            char name[32];
            read_string(fd, name, sizeof name, offset);
            linkage.needs_standard_abi |= !strcmp(name, "libmpi_abi.so.1") || !strcmp(name, "libmpifort_abi.so.1");
        }
    }
    return linkage;
}
