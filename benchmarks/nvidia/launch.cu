// Times an empty kernel's round trip through the nvidia agent and through CUDA, in one process.
#include "hsa_setup.h"
#include "timing.h"

enum { GAP_MICROSECONDS = 1000, ISOLATED_SAMPLES = 301 };

__global__ void empty() {}

template <typename Launch> static void time_both(const char *name, Launch launch) {
    char label[100];
    for (double end = now() + 0.3; now() < end;) launch();
    snprintf(label, sizeof label, "%s, back to back", name);
    TIME(label, launch());
    double times[ISOLATED_SAMPLES];
    for (double &time : times) {
        for (double end = now() + GAP_MICROSECONDS * 1e-6; now() < end;) continue;
        double start = now();
        launch();
        time = now() - start;
    }
    qsort(times, ISOLATED_SAMPLES, sizeof *times, compare_times);
    snprintf(label, sizeof label, "%s, isolated", name);
    report(label, times[ISOLATED_SAMPLES / 2]);
}

int main(int, char **arguments) {
    CHECK(hsa_init());
    hsa_agent_t agent = find_kernel_agent();
    hsa_queue_t *queue = create_queue(agent);
    hsa_kernel_dispatch_packet_t packet = dispatch_of(load_brig(agent, read_file(arguments[1])), agent, "&empty");
    packet.completion_signal = create_signal(1);
    cudaStream_t stream;
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
    for (unsigned groups : {1, 16, 1024}) {
        char name[50];
        packet.workgroup_size_x = 64;
        packet.grid_size_x = 64 * groups;
        snprintf(name, sizeof name, "C, %u groups, hsapy", groups);
        time_both(name, [&] { run(queue, &packet); });
        snprintf(name, sizeof name, "C, %u groups, CUDA", groups);
        time_both(name, [&] {
            empty<<<groups, 64, 0, stream>>>();
            cudaStreamSynchronize(stream);
        });
    }
    return cudaGetLastError();
}
