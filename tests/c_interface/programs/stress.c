/* stress BRIG mix THREADS ROUNDS: no packet or wake-up is lost while threads create, dispatch and destroy.
 * stress BRIG cycles COUNT: creating and destroying leaves memory, threads and descriptors flat. */
#undef NDEBUG
#include "hsa_setup.h"
#include <assert.h>
#include <dirent.h>
#include <hsa_ext_amd.h>
#include <pthread.h>

enum { ITEMS = 20000, MOST_THREADS = 256 };

static hsa_agent_t agent;
static hsa_kernel_dispatch_packet_t count_kernel;
static hsa_queue_t *common_queue;
static long rounds;

static bool pass_on(hsa_signal_value_t value, void *signal) {
    hsa_signal_store_release((hsa_signal_t){(uint64_t)signal}, value);
    return false;
}

/* Kernels in a new queue, then a barrier in the common one, then a copy, then a handler: each waits for the last. */
static void one_round(uint32_t *counts, uint32_t *copied, uint32_t **arguments, int launches, int items) {
    hsa_queue_t *queue = create_queue(agent);
    CHECK(hsa_amd_queue_set_priority(queue, launches % 3));
    hsa_signal_t ran = create_signal(launches), passed = create_signal(1), moved = create_signal(1), told = create_signal(1);
    memset(counts, 0, items * sizeof *counts);
    *arguments = counts;
    CHECK(hsa_amd_signal_async_handler(moved, HSA_SIGNAL_CONDITION_EQ, 0, pass_on, (void *)told.handle));
    CHECK(hsa_amd_memory_async_copy(copied, agent, counts, agent, items * sizeof *counts, 1, &passed, moved));
    hsa_kernel_dispatch_packet_t packet = count_kernel;
    packet.grid_size_x = items;
    packet.workgroup_size_x = 64;
    packet.kernarg_address = arguments;
    packet.completion_signal = ran;
    for (int launch = 0; launch < launches; launch++) submit(queue, &packet);
    hsa_barrier_and_packet_t barrier = {.header = HSA_PACKET_TYPE_BARRIER_AND, .dep_signal = {ran}, .completion_signal = passed};
    submit(common_queue, &barrier);
    wait_for(told);
    for (int item = 0; item < items; item++) assert(copied[item] == (uint32_t)launches);
    CHECK(hsa_queue_destroy(queue));
    hsa_signal_t signals[] = {ran, passed, moved, told};
    for (int index = 0; index < 4; index++) CHECK(hsa_signal_destroy(signals[index]));
}

static void *mix(void *number) {
    unsigned seed = (uintptr_t)number;
    uint32_t *counts = allocate(agent, 2 * ITEMS * sizeof *counts), **arguments = allocate(agent, sizeof *arguments);
    for (long round = 0; round < rounds; round++)
        one_round(counts, counts + ITEMS, arguments, 1 + rand_r(&seed) % 6, 1 + rand_r(&seed) % (round % 4 ? 99 : ITEMS));
    return NULL;
}

static long entries(const char *folder) {
    DIR *listing = opendir(folder);
    long count = 0;
    while (readdir(listing)) count++;
    closedir(listing);
    return count;
}

static long resident_pages(void) {
    long pages;
    FILE *file = fopen("/proc/self/statm", "r");
    assert(fscanf(file, "%*d %ld", &pages) == 1);
    fclose(file);
    return pages;
}

static void cycles(long count) {
    enum { HISTORY = 65536, WARM_UP = 5000, SLACK_PAGES = 256, THREADS_THAT_COME_LATE = 3 };
    uint32_t *counts = allocate(agent, 64), **arguments = allocate(agent, sizeof *arguments);
    one_round(counts, counts + 1, arguments, HISTORY, 1);
    for (int cycle = 0; cycle < WARM_UP; cycle++) one_round(counts, counts + 1, arguments, 1, 1);
    long pages = resident_pages(), threads = entries("/proc/self/task"), files = entries("/proc/self/fd");
    while (count--) one_round(counts, counts + 1, arguments, 1, 1);
    pages = resident_pages() - pages;
    threads = entries("/proc/self/task") - threads;
    files = entries("/proc/self/fd") - files;
    fprintf(stderr, "%+ld pages, %+ld threads, %+ld descriptors\n", pages, threads, files);
    assert(pages < SLACK_PAGES && threads <= THREADS_THAT_COME_LATE && files <= 1);
}

int main(int count, char **words) {
    assert(count > 3);
    CHECK(hsa_init());
    agent = find_kernel_agent();
    count_kernel = dispatch_of(load_brig(agent, read_file(words[1])), agent, "&count");
    common_queue = create_queue(agent);
    if (!strcmp(words[2], "cycles")) {
        cycles(atol(words[3]));
    } else {
        pthread_t threads[MOST_THREADS];
        rounds = atol(words[4]);
        for (long index = 0; index < atol(words[3]); index++) assert(!pthread_create(&threads[index], NULL, mix, (void *)index));
        for (long index = 0; index < atol(words[3]); index++) pthread_join(threads[index], NULL);
    }
    CHECK(hsa_shut_down());
}
