kernel void alpha_blend(global const uchar4 *top, global const uchar4 *below, global uchar4 *out, int n) {
  int at = get_global_id(1) * n + get_global_id(0);
  uint4 a = convert_uint4(top[at]), b = convert_uint4(below[at]);
  out[at] = convert_uchar4((a * a.w + b * (255 - a.w)) / 255);
}
