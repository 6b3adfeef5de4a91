// A tool that counts a program's allocations and follows its packets. It builds against AMD's headers or hsapy's.
#define AMD_INTERNAL_BUILD
#include <hsa/hsa_api_trace.h>

#include <cstdio>

static CoreApiTable core;
static AmdExtTable amd;
static int allocations;

static hsa_status_t allocate(hsa_amd_memory_pool_t pool, size_t size, uint32_t flags, void **result) {
  if (size == 1 << 23) printf("allocation %d\n", ++allocations);
  return amd.hsa_amd_memory_pool_allocate_fn(pool, size, flags, result);
}

static void on_marker(const amd_aql_intercept_marker_t *marker, hsa_queue_t *, uint64_t packet_id) {
  printf("marker for grid %lu, %s\n", marker->user_data[0], packet_id >= marker->user_data[1] ? "in order" : "early");
}

// It puts more barriers before a dispatch than a ring holds, and then a marker.
static void pad(const void *packets, uint64_t count, uint64_t index, void *ring_size,
                hsa_amd_queue_intercept_packet_writer write) {
  auto dispatch = static_cast<const hsa_kernel_dispatch_packet_t *>(packets);
  if ((dispatch->header & 0xFF) == HSA_PACKET_TYPE_KERNEL_DISPATCH && dispatch->grid_size_x == 192) {
    hsa_signal_t gate;
    core.hsa_signal_create_fn(1, 0, nullptr, &gate);
    hsa_barrier_and_packet_t barrier = {};
    barrier.header = HSA_PACKET_TYPE_BARRIER_AND;
    barrier.dep_signal[0] = gate;
    for (uint64_t added = 0; added <= (uint64_t)ring_size; added++) write(&barrier, 1);
    core.hsa_signal_store_screlease_fn(gate, 0);
    amd_aql_intercept_marker_t marker = {};
    marker.format = AMD_AQL_FORMAT_INTERCEPT_MARKER;
    marker.callback = on_marker;
    marker.user_data[0] = dispatch->grid_size_x;
    marker.user_data[1] = index + (uint64_t)ring_size + 1;
    write(&marker, 1);
  }
  write(packets, count);
}

// It lets only the first 128 work-items run.
static void shrink(const void *packets, uint64_t, uint64_t, void *, hsa_amd_queue_intercept_packet_writer write) {
  auto dispatch = *static_cast<const hsa_kernel_dispatch_packet_t *>(packets);
  if ((dispatch.header & 0xFF) == HSA_PACKET_TYPE_KERNEL_DISPATCH && dispatch.grid_size_x == 192)
    dispatch.grid_size_x = 128;
  write(&dispatch, 1);
}

static hsa_status_t create_queue(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                                 void (*callback)(hsa_status_t, hsa_queue_t *, void *), void *data,
                                 uint32_t private_size, uint32_t group_size, hsa_queue_t **queue) {
  hsa_status_t status =
      amd.hsa_amd_queue_intercept_create_fn(agent, size, type, callback, data, private_size, group_size, queue);
  if (status) return status;
  amd.hsa_amd_queue_intercept_register_fn(*queue, shrink, nullptr);
  return amd.hsa_amd_queue_intercept_register_fn(*queue, pad, (void *)(uint64_t)(*queue)->size);
}

template <class Table> static bool fits(const Table *table, uint32_t major, uint32_t step) {
  return table->version.major_id == major && table->version.minor_id == sizeof *table && table->version.step_id == step;
}
#define FITS(table, name) fits(table, name##_API_TABLE_MAJOR_VERSION, name##_API_TABLE_STEP_VERSION)

extern "C" bool OnLoad(HsaApiTable *tables, uint64_t, uint64_t failed_count, const char *const *failed) {
  for (uint64_t index = 0; index < failed_count; index++) printf("%s failed\n", failed[index]);
  core = *tables->core_;
  amd = *tables->amd_ext_;
  tables->core_->hsa_queue_create_fn = create_queue;
  tables->amd_ext_->hsa_amd_memory_pool_allocate_fn = allocate;
  return FITS(tables, HSA) && FITS(tables->core_, HSA_CORE) && FITS(tables->amd_ext_, HSA_AMD_EXT) &&
         FITS(tables->finalizer_ext_, HSA_FINALIZER) && FITS(tables->image_ext_, HSA_IMAGE) &&
         FITS(tables->tools_, HSA_TOOLS) && FITS(tables->pc_sampling_ext_, HSA_PC_SAMPLING);
}

extern "C" void OnUnload() {
  uint16_t version = 0;
  core.hsa_system_get_info_fn(HSA_SYSTEM_INFO_VERSION_MAJOR, &version);
  printf("unloaded from HSA %d\n", version);
}
