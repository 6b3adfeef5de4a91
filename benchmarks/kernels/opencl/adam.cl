kernel void adam(global const float *w, global const float *g, global const float *m, global const float *v,
                 global float *out, float rate, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  float mean = 0.9f * m[i] + 0.1f * g[i], spread = 0.999f * v[i] + 0.001f * g[i] * g[i];
  out[i] = w[i] - rate * mean / (sqrt(spread) + 1e-8f);
  out[n + i] = mean;
  out[2 * n + i] = spread;
}
