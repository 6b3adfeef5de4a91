/* Launches a kernel with no completion signal, gets one for it through a second queue, and waits on that. */
#include "hsa_setup.h"

enum { STEAL_SIGNAL = 1 };

int main(int count, char **words) {
    void *brig = read_file(count > 1 ? words[1] : NULL);
    CHECK(hsa_init());
    hsa_agent_t agent = find_kernel_agent();
    uint32_t *word = allocate(agent, sizeof *word);
    uint32_t **arguments = allocate(agent, sizeof *arguments);
    *word = 0;
    *arguments = word;

    hsa_kernel_dispatch_packet_t dispatch = dispatch_of(load_brig(agent, brig), agent, "&handshake");
    dispatch.kernarg_address = arguments;
    submit(create_queue(agent), &dispatch);

    hsa_signal_t *stolen = allocate(agent, sizeof *stolen);
    hsa_agent_dispatch_packet_t request = {
        .header = packet_header(HSA_PACKET_TYPE_AGENT_DISPATCH),
        .type = STEAL_SIGNAL,
        .arg = {0}, /* Dispatches are numbered from 0, across all queues. */
        .return_address = stolen,
        .completion_signal = create_signal(1),
    };
    submit(create_queue(agent), &request);
    wait_for(request.completion_signal);

    while (__atomic_load_n(word, __ATOMIC_ACQUIRE) != 1) continue;
    printf("While the kernel runs, the stolen signal is %d.\n", (int)hsa_signal_load_acquire(*stolen));
    __atomic_store_n(word, 2, __ATOMIC_RELEASE);
    wait_for(*stolen);
    printf("Once it is 0, the kernel has written %u.\n", *word);
    CHECK(hsa_shut_down());
}
