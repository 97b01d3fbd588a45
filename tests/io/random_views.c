// Writes and reads through random views, and compares the file, byte for byte, with a serial model.
// run: 1
// run: 2
// run: 5
#include "io/files.h"

enum { TRIALS = 120, MOST_RANKS = 8, MOST_BLOCKS = 64, FILE_LIMIT = 1 << 20, UNTOUCHED = 0xee };
enum manner { INDEPENDENT, NONBLOCKING, COLLECTIVE, NONBLOCKING_COLLECTIVE, SPLIT, MANNERS };

/* A filetype, and a stretch of the view. */
struct part {
    int blocks, lengths[MOST_BLOCKS], size;
    MPI_Aint starts[MOST_BLOCKS];
    int offset, bytes;
};

static uint64_t seed = 9;
static struct part parts[MOST_RANKS];
static int displacement, extent;
static unsigned char model[FILE_LIMIT], actual[FILE_LIMIT], memory[3 * FILE_LIMIT];

static int draw(int limit)
{
    return (int)random_below(&seed, limit);
}

static void add_block(struct part *part, int start, int length)
{
    part->starts[part->blocks] = start;
    part->lengths[part->blocks++] = length;
    part->size += length;
}

/* Every rank draws all the parts. A block goes to one rank, or in some trials to none or to two. */
static void draw_parts(void)
{
    int longest = 1 << draw(12), blocks = 1 + draw(MOST_BLOCKS), has_holes = draw(2), has_overlaps = draw(3) == 0;
    memset(parts, 0, sizeof parts);
    displacement = draw(5000);
    extent = 0;
    for (int i = 0; i < blocks; i++) {
        int length = 1 + draw(longest), owner = draw(ranks + has_holes), second = draw(2 * ranks);
        if (owner < ranks)
            add_block(&parts[owner], extent, length);
        if (has_overlaps && second < ranks && second != owner)
            add_block(&parts[second], extent, length);
        extent += length;
    }
    int copies = 1 + draw(1 + (longest > 16 ? 300000 : 20000) / extent), is_ragged = draw(2);
    for (struct part *part = parts; part < parts + ranks; part++) {
        part->bytes = copies * part->size;
        part->offset = is_ragged ? draw(part->bytes + 1) : 0;
        part->bytes = is_ragged ? draw(part->bytes - part->offset + 1) : part->bytes;
    }
}

static int offset_of(const struct part *part, int index)
{
    int position = part->offset + index, within = position % part->size, block = 0;
    while (within >= part->lengths[block])
        within -= part->lengths[block++];
    return displacement + position / part->size * extent + (int)part->starts[block] + within;
}

static void set_view(MPI_File file, const struct part *part)
{
    MPI_Datatype blocks, filetype;
    MPI_Info info;
    char text[16];
    MPI_Type_create_hindexed(part->blocks, part->lengths, part->starts, MPI_BYTE, &blocks);
    MPI_Type_create_resized(blocks, 0, extent, &filetype);
    MPI_Type_commit(&filetype);
    MPI_Info_create(&info);
    snprintf(text, sizeof text, "%d", 2000 + draw(1 << (8 + draw(12))));
    MPI_Info_set(info, "cb_buffer_size", text);
    snprintf(text, sizeof text, "%d", 1 + draw(ranks));
    MPI_Info_set(info, "cb_nodes", text);
    MPI_Info_set(info, "collective_buffering", (const char *[]){"automatic", "true", "true", "false"}[draw(4)]);
    OK(MPI_File_set_view(file, displacement, MPI_BYTE, filetype, "native", info));
    MPI_Info_free(&info);
    MPI_Type_free(&blocks);
    MPI_Type_free(&filetype);
}

#define DEFINE_ACCESS(verb)                                                                         \
    static int verb##_part(MPI_File file, const struct part *part, MPI_Datatype type)               \
    {                                                                                               \
        MPI_Status status;                                                                          \
        MPI_Request request = MPI_REQUEST_NULL;                                                     \
        enum manner manner = draw(MANNERS);                                                         \
        if (manner == INDEPENDENT)                                                                  \
            OK(MPI_File_##verb##_at(file, part->offset, memory, part->bytes, type, &status));       \
        else if (manner == NONBLOCKING)                                                             \
            OK(MPI_File_i##verb##_at(file, part->offset, memory, part->bytes, type, &request));     \
        else if (manner == COLLECTIVE)                                                              \
            OK(MPI_File_##verb##_at_all(file, part->offset, memory, part->bytes, type, &status));   \
        else if (manner == NONBLOCKING_COLLECTIVE)                                                  \
            OK(MPI_File_i##verb##_at_all(file, part->offset, memory, part->bytes, type, &request)); \
        else                                                                                        \
            OK(MPI_File_##verb##_at_all_begin(file, part->offset, memory, part->bytes, type));      \
        if (manner == SPLIT)                                                                        \
            OK(MPI_File_##verb##_at_all_end(file, memory, &status));                                \
        else if (request != MPI_REQUEST_NULL)                                                       \
            OK(MPI_Wait(&request, &status));                                                        \
        MPI_Barrier(WORLD);                                                                         \
        return count_of(&status, type);                                                             \
    }

DEFINE_ACCESS(write)
DEFINE_ACCESS(read)

/* Fills the file with data that no write may disturb, and returns its size. */
static int prefill(MPI_File file, int trial)
{
    int size = draw(2) ? draw(400000) : 0;
    memset(model, 0, sizeof model);
    for (int at = 0; at < size; at++)
        model[at] = pattern_byte(at, trial + 100);
    OK(MPI_File_write_at(file, 0, model, rank == 0 ? size : 0, MPI_BYTE, MPI_STATUS_IGNORE));
    return size;
}

static void run_trial(int trial)
{
    MPI_File file = open_scratch(MPI_INFO_NULL);
    const struct part *own = &parts[rank];
    int size = prefill(file, trial), stride = 1 + draw(2) * 2;
    MPI_Datatype type;
    MPI_Type_create_resized(MPI_BYTE, 0, stride, &type);
    MPI_Type_commit(&type);
    draw_parts();
    set_view(file, own);
    OK(MPI_File_set_atomicity(file, draw(10) == 0));

    /* A byte's value follows from its offset, so it does not matter which of two ranks writes last. */
    for (const struct part *part = parts; part < parts + ranks; part++) {
        for (int i = 0; i < part->bytes; i++) {
            int at = offset_of(part, i);
            model[at] = pattern_byte(at, trial);
            size = at < size ? size : at + 1;
            if (part == own)
                memory[i * stride] = model[at];
        }
    }
    CHECK_EQUAL(write_part(file, own, type), own->bytes);
    CHECK_EQUAL(read_directly(actual, sizeof actual, 0), size);
    CHECK(memcmp(actual, model, size) == 0);

    /* Through other views, which may reach past the end. */
    draw_parts();
    set_view(file, own);
    memset(memory, UNTOUCHED, own->bytes * stride + 1);
    int found = 0;
    while (found < own->bytes && offset_of(own, found) < size)
        found++;
    CHECK_EQUAL(read_part(file, own, type), found);
    for (int i = 0; i <= own->bytes * stride; i++)
        CHECK_EQUAL(memory[i], i % stride == 0 && i / stride < found ? model[offset_of(own, i / stride)] : UNTOUCHED);
    MPI_Type_free(&type);
    OK(MPI_File_close(&file));
}

static void test_random_views(void)
{
    seed += ranks;
    for (int trial = 0; trial < TRIALS; trial++)
        run_trial(trial);
}

TEST_MAIN(test_random_views)
