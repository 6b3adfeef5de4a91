kernel void nbody(global const float4 *bodies, global float4 *forces, int n) {
  int i = get_global_id(0);
  if (i >= n) return;
  float4 me = bodies[i];
  float x = 0, y = 0, z = 0;
  for (int j = 0; j < n; j++) {
    float4 other = bodies[j];
    float dx = other.x - me.x, dy = other.y - me.y, dz = other.z - me.z;
    float inverse = rsqrt(dx * dx + dy * dy + dz * dz + 0.01f);
    float pull = other.w * inverse * inverse * inverse;
    x += dx * pull, y += dy * pull, z += dz * pull;
  }
  forces[i] = (float4)(x, y, z, 0);
}
