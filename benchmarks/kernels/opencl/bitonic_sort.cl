// Sorts each run of 256 keys.
kernel void bitonic_sort(global const uint *keys, global uint *sorted) {
  local uint run[256];
  uint me = get_local_id(0);
  run[me] = keys[get_global_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  for (uint length = 2; length <= 256; length *= 2)
    for (uint distance = length / 2; distance > 0; distance /= 2) {
      uint other = me ^ distance;
      if (other > me) {
        uint a = run[me], b = run[other];
        if ((a > b) == ((me & length) == 0)) run[me] = b, run[other] = a;
      }
      barrier(CLK_LOCAL_MEM_FENCE);
    }
  sorted[get_global_id(0)] = run[me];
}
