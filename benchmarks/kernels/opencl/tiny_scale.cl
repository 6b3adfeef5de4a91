kernel void tiny_scale(global const float *x, global float *y, float factor) {
  y[get_global_id(0)] = factor * x[get_global_id(0)];
}
