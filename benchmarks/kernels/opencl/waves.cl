__attribute__((noinline)) float ripple(float x, float frequency) { return sin(frequency * x) * cos(x) / frequency; }

kernel void waves(global const float *x, global float *y, int terms) {
  int i = get_global_id(0);
  float sum = 0;
  for (int k = 1; k <= terms; k++) sum += ripple(x[i], k);
  y[i] = sum;
}
