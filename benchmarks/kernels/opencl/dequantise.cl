// Two weights of four bits in a byte, and a scale for each 32 of them.
kernel void dequantise(global const uchar *packed, global const half *scales, global half *out) {
  int i = get_global_id(0);
  float2 levels = (float2)((packed[i] & 15) - 8, (packed[i] >> 4) - 8);
  vstore_half2(levels * vload_half(i / 16, scales), i, out);
}
