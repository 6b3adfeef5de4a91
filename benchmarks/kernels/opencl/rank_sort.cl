kernel void rank_sort(global const int *keys, global int *out) {
  local int all[128];
  int me = get_local_id(0), key = keys[get_global_id(0)], rank = 0;
  all[me] = key;
  barrier(CLK_LOCAL_MEM_FENCE);
  for (int k = 0; k < 128; k++) rank += all[k] < key || (all[k] == key && k < me);
  out[get_group_id(0) * 128 + rank] = key;
}
