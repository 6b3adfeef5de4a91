/* Times each family of calls. It is linked to no runtime in particular; what one lacks is left out. */
#include "hsa_setup.h"
#include "timing.h"
#include <hsa_ext_amd.h>
#include <unistd.h>

#pragma weak hsa_amd_memory_fill
#pragma weak hsa_amd_memory_async_copy
#pragma weak hsa_amd_pointer_info
#pragma weak hsa_amd_queue_set_priority
#pragma weak hsa_amd_signal_async_handler
#pragma weak hsa_amd_vmem_address_reserve
#pragma weak hsa_amd_vmem_address_free

/* Older runtimes export some of AMD's names, and abort when they are called. */
#define HAS_AMD_EXTENSIONS (hsa_amd_vmem_address_reserve != NULL)

enum { BATCH = 1000, LARGE = 64 << 20 };

static void run_batch(hsa_queue_t *queue, const hsa_kernel_dispatch_packet_t *packet) {
    hsa_kernel_dispatch_packet_t unsignalled = *packet;
    unsignalled.completion_signal.handle = 0;
    for (int sent = 1; sent < BATCH; sent++) submit(queue, &unsignalled);
    run(queue, packet);
}

/* With a time limit, the waiting thread does none of the work itself. */
static void run_with_limit(hsa_queue_t *queue, const hsa_kernel_dispatch_packet_t *packet) {
    hsa_signal_t done = packet->completion_signal;
    hsa_signal_store_relaxed(done, 1);
    submit(queue, packet);
    while (hsa_signal_wait_acquire(done, HSA_SIGNAL_CONDITION_EQ, 0, 1000000000, HSA_WAIT_STATE_ACTIVE)) continue;
}

static void time_priority(hsa_agent_t agent, hsa_executable_t executable, const hsa_kernel_dispatch_packet_t *small) {
    hsa_queue_t *low = create_queue(agent), *high = create_queue(agent);
    CHECK(hsa_amd_queue_set_priority(low, HSA_AMD_QUEUE_PRIORITY_LOW));
    CHECK(hsa_amd_queue_set_priority(high, HSA_AMD_QUEUE_PRIORITY_HIGH));
    hsa_kernel_dispatch_packet_t large = dispatch_of(executable, agent, "&busy");
    void **arguments = large.kernarg_address = allocate(agent, 64);
    arguments[0] = &arguments[1];
    large.grid_size_x = UINT32_MAX;
    submit(low, &large);
    sleep(2);
    double times[SAMPLES];
    for (int sample = 0; sample < SAMPLES; sample++) {
        usleep(1000);
        double start = now();
        run_with_limit(high, small);
        times[sample] = now() - start;
    }
    report_median("high priority, all cores busy", times);
    report("high priority, all cores busy: worst", times[SAMPLES - 1]);
    CHECK(hsa_queue_destroy(low));
    CHECK(hsa_queue_destroy(high));
}

static double time_load(hsa_agent_t agent, hsa_queue_t *queue, hsa_code_object_t code, hsa_signal_t done) {
    double start = now();
    hsa_executable_t executable = load_code(agent, code);
    hsa_kernel_dispatch_packet_t packet = dispatch_of(executable, agent, "&empty");
    packet.completion_signal = done;
    run(queue, &packet);
    double taken = now() - start;
    CHECK(hsa_executable_destroy(executable));
    return taken;
}

static void time_launches(hsa_agent_t agent, void *brig) {
    hsa_queue_t *queue = create_queue(agent);
    hsa_signal_t done = create_signal(1);
    hsa_code_object_t code = finalize(agent, brig);
    hsa_executable_t executable = load_code(agent, code);
    hsa_kernel_dispatch_packet_t packet = dispatch_of(executable, agent, "&empty");
    packet.completion_signal = done;
    for (double end = now() + 1; now() < end;) run(queue, &packet);
    TIME("empty kernel, round trip", run(queue, &packet));
    TIME("the same, waiting with a time limit", run_with_limit(queue, &packet));
    TIME_EACH("empty kernel, in a stream", BATCH, run_batch(queue, &packet));
    hsa_barrier_and_packet_t barrier = {.header = packet_header(HSA_PACKET_TYPE_BARRIER_AND), .completion_signal = done};
    TIME("barrier packet, round trip", hsa_signal_store_relaxed(done, 1); submit(queue, &barrier); wait_for(done));
    TIME("queue index: load", hsa_queue_load_read_index_acquire(queue));
    TIME("queue index: add", hsa_queue_add_write_index_relaxed(queue, 0));
    double times[SAMPLES];
    for (int sample = 0; sample < SAMPLES; sample++) times[sample] = time_load(agent, queue, code, done);
    report_median("cached kernel: load and first run", times);
    TIME("finalize", CHECK(hsa_code_object_destroy(finalize(agent, brig))));
    CHECK(hsa_queue_destroy(queue));
    for (int sample = 0; sample < SAMPLES; sample++) { /* Few, since a peer runs out of queues. */
        double start = now();
        CHECK(hsa_queue_destroy(create_queue(agent)));
        times[sample] = now() - start;
    }
    report_median("queue: create and destroy", times);
    if (HAS_AMD_EXTENSIONS) time_priority(agent, executable, &packet);
}

static void time_round_trips(hsa_agent_t agent, void *brig) {
    hsa_queue_t *queue = create_queue(agent);
    hsa_executable_t executable = load_code(agent, finalize(agent, brig));
    hsa_kernel_dispatch_packet_t packet = dispatch_of(executable, agent, "&empty");
    hsa_kernel_dispatch_packet_t large = dispatch_of(executable, agent, "&busy");
    void **arguments = large.kernarg_address = allocate(agent, 64);
    arguments[0] = &arguments[1];
    large.grid_size_x = 4096;
    packet.completion_signal = large.completion_signal = create_signal(1);
    for (double end = now() + 0.5; now() < end; run(queue, &packet)) run(queue, &large); /* Every worker starts. */
    TIME("round trip", run(queue, &packet));
    TIME("with a time limit", run_with_limit(queue, &packet));
}

static bool clear_signal(hsa_signal_value_t value, void *signal) {
    hsa_signal_store_release(*(hsa_signal_t *)signal, value);
    return false;
}

static void time_signals(void) {
    hsa_signal_t signal = create_signal(0), reply = create_signal(0);
    TIME("signal: create and destroy", CHECK(hsa_signal_destroy(create_signal(1))));
    TIME("signal: load", hsa_signal_load_acquire(signal));
    TIME("signal: store", hsa_signal_store_release(signal, 0));
    TIME("signal: add", hsa_signal_add_acq_rel(signal, 0));
    TIME("signal: wait that is over", wait_for(signal));
    if (HAS_AMD_EXTENSIONS)
        TIME("signal: asynchronous handler", hsa_signal_store_relaxed(reply, 1);
             CHECK(hsa_amd_signal_async_handler(signal, HSA_SIGNAL_CONDITION_EQ, 0, clear_signal, &reply));
             wait_for(reply));
}

static void time_queries(hsa_agent_t agent) {
    uint64_t answer;
    TIME("system: timestamp", CHECK(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &answer)));
    TIME("system: init and shut down, nested", CHECK(hsa_init()); CHECK(hsa_shut_down()));
    TIME("agent: get info", CHECK(hsa_agent_get_info(agent, HSA_AGENT_INFO_WAVEFRONT_SIZE, &answer)));
    TIME("agent: iterate", find_kernel_agent());
}

static void copy_and_wait(hsa_agent_t agent, void *to, void *from, size_t size, hsa_signal_t done) {
    hsa_signal_store_relaxed(done, 1);
    CHECK(hsa_amd_memory_async_copy(to, agent, from, agent, size, 0, NULL, done));
    wait_for(done);
}

static void time_memory(hsa_agent_t agent) {
    hsa_region_t region = find_shared_region(agent);
    char *from = malloc(LARGE), *to = malloc(LARGE);
    void *block;
    memset(from, 1, LARGE);
    memset(to, 2, LARGE);
    TIME("memory: allocate and free", CHECK(hsa_memory_allocate(region, 4096, &block)); CHECK(hsa_memory_free(block)));
    TIME("copy 4 KiB", CHECK(hsa_memory_copy(to, from, 4096)));
    TIME("copy 64 MiB", CHECK(hsa_memory_copy(to, from, LARGE)));
    TIME("memcpy 64 MiB, for comparison", memcpy(to, from, LARGE); __asm__ volatile("" ::"r"(to) : "memory"));
    if (!HAS_AMD_EXTENSIONS) return;
    hsa_signal_t done = create_signal(1);
    hsa_amd_pointer_info_t info = {.size = sizeof info};
    TIME("fill 64 MiB", CHECK(hsa_amd_memory_fill(to, 7, LARGE / 4)));
    TIME("asynchronous copy 4 KiB", copy_and_wait(agent, to, from, 4096, done));
    TIME("asynchronous copy 64 MiB", copy_and_wait(agent, to, from, LARGE, done));
    if (memcmp(to, from, LARGE)) abort();
    block = allocate(agent, 4096);
    TIME("memory: pointer info", CHECK(hsa_amd_pointer_info(block, &info, NULL, NULL, NULL)));
    TIME("virtual memory: reserve and free", CHECK(hsa_amd_vmem_address_reserve(&block, LARGE, 0, 0));
         CHECK(hsa_amd_vmem_address_free(block, LARGE)));
}

/* With no BRIG file, it times only hsa_init; with a word after the file, only round trips. */
int main(int count, char **words) {
    double start = now();
    CHECK(hsa_init());
    report("hsa_init", now() - start);
    if (count < 2) return 0;
    hsa_agent_t agent = find_kernel_agent();
    if (count > 2) return time_round_trips(agent, read_file(words[1])), 0;
    time_launches(agent, read_file(words[1]));
    time_signals();
    time_queries(agent);
    time_memory(agent);
}
