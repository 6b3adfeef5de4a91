// The collision step of a lattice Boltzmann fluid, with nine directions.
kernel void lattice_collide(global const float *from, global float *to, float rate, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  float f[9], density = 0, u = 0, v = 0;
  for (int k = 0; k < 9; k++) {
    f[k] = from[k * n + i];
    density += f[k], u += (k % 3 - 1) * f[k], v += (k / 3 - 1) * f[k];
  }
  u /= density, v /= density;
  for (int k = 0; k < 9; k++) {
    float weight = k == 4 ? 4 / 9.0f : k % 2 ? 1 / 9.0f : 1 / 36.0f, along = (k % 3 - 1) * u + (k / 3 - 1) * v;
    float balanced = weight * density * (1 + 3 * along + 4.5f * along * along - 1.5f * (u * u + v * v));
    to[k * n + i] = f[k] + rate * (balanced - f[k]);
  }
}
