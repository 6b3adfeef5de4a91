"""Where group and private memory appear among flat addresses: the upper 32 bits, which no host pointer has."""

GROUP_APERTURE = 0x1_0000
PRIVATE_APERTURE = 0x2_0000
