kernel void add_float4(global const float4 *x, global const float4 *y, global float4 *z, ulong n) {
  for (size_t i = get_global_id(0); i < n; i += get_global_size(0)) z[i] = x[i] + y[i];
}
