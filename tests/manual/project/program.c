/* Runs the kernel of the manual's HSAIL page, and checks its result. */
#include "examples/hsa_setup.h"

int main(void) {
    CHECK(hsa_init());
    hsa_agent_t agent = find_kernel_agent();
    float *data = allocate(agent, sizeof *data), **arguments = allocate(agent, sizeof *arguments);
    *data = 41;
    *arguments = data;
    hsa_kernel_dispatch_packet_t packet = dispatch_of(load_brig(agent, read_file("add.brig")), agent, "&add_one");
    packet.kernarg_address = arguments;
    packet.completion_signal = create_signal(1);
    run(create_queue(agent), &packet);
    return *data != 42;
}
