/* For each line of input, runs so many kernels that were never seen before, and prints their median time. */
#define _GNU_SOURCE
#include "hsa_setup.h"
#include "timing.h"

enum { ITEMS = 256, SIZE_OFFSET = 16 };

int main(int argc, char **argv) {
    if (argc != 3) return 2;
    char *brig = read_file(argv[1]);
    uint32_t count = atoi(argv[2]), done = 0, placeholder = 0x5CA1AB1E;
    void *factor = memmem(brig, *(uint64_t *)(brig + SIZE_OFFSET), &placeholder, sizeof placeholder);
    double *times = malloc(count * sizeof *times);

    CHECK(hsa_init());
    hsa_agent_t agent = find_kernel_agent();
    hsa_queue_t *queue = create_queue(agent);
    hsa_signal_t signal = create_signal(0);
    uint32_t **arguments = allocate(agent, sizeof *arguments);
    uint32_t *values = *arguments = allocate(agent, ITEMS * sizeof *values);

    while (getchar() != EOF) {
        for (uint32_t round = 0; round < count; round++) {
            done++;
            memcpy(factor, &done, sizeof done);
            double start = now();
            hsa_code_object_t code = finalize(agent, brig);
            hsa_executable_t executable = load_code(agent, code);
            hsa_kernel_dispatch_packet_t packet = dispatch_of(executable, agent, "&scale");
            packet.grid_size_x = packet.workgroup_size_x = ITEMS;
            packet.kernarg_address = arguments;
            packet.completion_signal = signal;
            run(queue, &packet);
            times[round] = now() - start;
            if (values[ITEMS - 1] != (ITEMS - 1) * done) return 1;
            CHECK(hsa_executable_destroy(executable));
            CHECK(hsa_code_object_destroy(code));
        }
        qsort(times, count, sizeof *times, compare_times);
        printf("%u %g\n", done, times[count / 2]);
        fflush(stdout);
    }
    CHECK(hsa_shut_down());
}
