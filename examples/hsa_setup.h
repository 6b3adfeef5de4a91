/* The steps that every HSA program takes, in HSA 1.0's names so that any runtime can run them. */
#pragma once

#include <hsa.h>
#include <hsa_ext_finalize.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define CHECK(call) check_status(call, #call)

static inline void check_status(hsa_status_t status, const char *call) {
    if (status == HSA_STATUS_SUCCESS || status == HSA_STATUS_INFO_BREAK) return;
    fprintf(stderr, "%s failed with status %#x\n", call, status);
    exit(1);
}

static inline double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

static inline hsa_status_t keep_if_kernel_agent(hsa_agent_t agent, void *found) {
    hsa_agent_feature_t features;
    CHECK(hsa_agent_get_info(agent, HSA_AGENT_INFO_FEATURE, &features));
    if (!(features & HSA_AGENT_FEATURE_KERNEL_DISPATCH)) return HSA_STATUS_SUCCESS;
    *(hsa_agent_t *)found = agent;
    return HSA_STATUS_INFO_BREAK;
}

static inline hsa_agent_t find_kernel_agent(void) {
    hsa_agent_t agent = {0};
    CHECK(hsa_iterate_agents(keep_if_kernel_agent, &agent));
    return agent;
}

static inline hsa_status_t keep_if_kernarg_region(hsa_region_t region, void *found) {
    hsa_region_segment_t segment;
    uint32_t flags = 0;
    CHECK(hsa_region_get_info(region, HSA_REGION_INFO_SEGMENT, &segment));
    if (segment == HSA_REGION_SEGMENT_GLOBAL) CHECK(hsa_region_get_info(region, HSA_REGION_INFO_GLOBAL_FLAGS, &flags));
    if (!(flags & HSA_REGION_GLOBAL_FLAG_KERNARG)) return HSA_STATUS_SUCCESS;
    *(hsa_region_t *)found = region;
    return HSA_STATUS_INFO_BREAK;
}

/* Memory that both the host and the agent reach, and that may hold kernel arguments. */
static inline hsa_region_t find_shared_region(hsa_agent_t agent) {
    hsa_region_t region = {0};
    CHECK(hsa_agent_iterate_regions(agent, keep_if_kernarg_region, &region));
    return region;
}

static inline void *allocate(hsa_agent_t agent, size_t size) {
    void *memory;
    CHECK(hsa_memory_allocate(find_shared_region(agent), size, &memory));
    return memory;
}

static inline void *read_file(const char *path) {
    FILE *file = path ? fopen(path, "rb") : NULL;
    long size = file && !fseek(file, 0, SEEK_END) ? ftell(file) : 0;
    void *content = size > 0 ? malloc(size) : NULL;
    if (!content || fseek(file, 0, SEEK_SET) || fread(content, size, 1, file) != 1) {
        fprintf(stderr, "give the path of a BRIG file\n");
        exit(2);
    }
    fclose(file);
    return content;
}

static inline hsa_code_object_t finalize(hsa_agent_t agent, void *brig) {
    hsa_ext_program_t program;
    hsa_ext_control_directives_t directives = {0};
    hsa_isa_t isa;
    hsa_code_object_t code;
    CHECK(hsa_agent_get_info(agent, HSA_AGENT_INFO_ISA, &isa));
    CHECK(hsa_ext_program_create(HSA_MACHINE_MODEL_LARGE, HSA_PROFILE_FULL,
                                 HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT, NULL, &program));
    CHECK(hsa_ext_program_add_module(program, (hsa_ext_module_t)brig));
    CHECK(hsa_ext_program_finalize(program, isa, 0, directives, "", HSA_CODE_OBJECT_TYPE_PROGRAM, &code));
    CHECK(hsa_ext_program_destroy(program));
    return code;
}

static inline hsa_executable_t load_code(hsa_agent_t agent, hsa_code_object_t code) {
    hsa_executable_t executable;
    CHECK(hsa_executable_create(HSA_PROFILE_FULL, HSA_EXECUTABLE_STATE_UNFROZEN, "", &executable));
    CHECK(hsa_executable_load_code_object(executable, agent, code, ""));
    CHECK(hsa_executable_freeze(executable, ""));
    return executable;
}

static inline hsa_executable_t load_brig(hsa_agent_t agent, void *brig) {
    return load_code(agent, finalize(agent, brig));
}

static inline uint16_t packet_header(hsa_packet_type_t type) {
    return type << HSA_PACKET_HEADER_TYPE | 1 << HSA_PACKET_HEADER_BARRIER |
           HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_ACQUIRE_FENCE_SCOPE |
           HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_RELEASE_FENCE_SCOPE;
}

/* A packet that runs one work-item of a kernel. */
static inline hsa_kernel_dispatch_packet_t dispatch_of(hsa_executable_t executable, hsa_agent_t agent, const char *name) {
    hsa_executable_symbol_t kernel;
    hsa_kernel_dispatch_packet_t packet = {.header = packet_header(HSA_PACKET_TYPE_KERNEL_DISPATCH), .setup = 1};
    packet.workgroup_size_x = packet.workgroup_size_y = packet.workgroup_size_z = 1;
    packet.grid_size_x = packet.grid_size_y = packet.grid_size_z = 1;
    CHECK(hsa_executable_get_symbol(executable, NULL, name, agent, 0, &kernel));
    CHECK(hsa_executable_symbol_get_info(kernel, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &packet.kernel_object));
    CHECK(hsa_executable_symbol_get_info(kernel, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_GROUP_SEGMENT_SIZE,
                                         &packet.group_segment_size));
    CHECK(hsa_executable_symbol_get_info(kernel, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_PRIVATE_SEGMENT_SIZE,
                                         &packet.private_segment_size));
    return packet;
}

static inline hsa_queue_t *create_queue(hsa_agent_t agent) {
    hsa_queue_t *queue;
    CHECK(hsa_queue_create(agent, 1024, HSA_QUEUE_TYPE_MULTI, NULL, NULL, UINT32_MAX, UINT32_MAX, &queue));
    return queue;
}

static inline hsa_signal_t create_signal(hsa_signal_value_t value) {
    hsa_signal_t signal;
    CHECK(hsa_signal_create(value, 0, NULL, &signal));
    return signal;
}

/* A packet of any type. Its first four bytes go in last, since they make it valid. */
static inline void submit(hsa_queue_t *queue, const void *packet) {
    uint64_t index = hsa_queue_add_write_index_relaxed(queue, 1);
    while (index - hsa_queue_load_read_index_acquire(queue) >= queue->size) continue;
    char *slot = (char *)queue->base_address + 64 * (index & (queue->size - 1));
    uint32_t header;
    memcpy(&header, packet, 4);
    memcpy(slot + 4, (const char *)packet + 4, 60);
    __atomic_store_n((uint32_t *)slot, header, __ATOMIC_RELEASE);
    hsa_signal_store_release(queue->doorbell_signal, index);
}

static inline void wait_for(hsa_signal_t signal) {
    while (hsa_signal_wait_acquire(signal, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX, HSA_WAIT_STATE_BLOCKED)) continue;
}

static inline void run(hsa_queue_t *queue, const hsa_kernel_dispatch_packet_t *packet) {
    hsa_signal_store_relaxed(packet->completion_signal, 1);
    submit(queue, packet);
    wait_for(packet->completion_signal);
}
