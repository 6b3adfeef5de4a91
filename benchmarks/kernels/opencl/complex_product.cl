kernel void complex_product(global const float2 *a, global const float2 *b, global float2 *out) {
  size_t i = get_global_id(0);
  out[i] = (float2)(a[i].x * b[i].x - a[i].y * b[i].y, a[i].x * b[i].y + a[i].y * b[i].x);
}
