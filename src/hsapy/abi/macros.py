"""The part of the headers that only the C preprocessor can say."""

HSA = """
#if !defined(__LP64__)
#error "hsapy has only the large machine model"
#endif
#define HSA_LARGE_MODEL

#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define HSA_LITTLE_ENDIAN
#ifndef LITTLEENDIAN_CPU
#define LITTLEENDIAN_CPU
#endif
#elif !defined(BIGENDIAN_CPU)
#define BIGENDIAN_CPU
#endif

#define HSA_VERSION_1_0 1
#ifndef HSA_CALL
#define HSA_CALL
#endif
#ifndef HSA_API
#define HSA_API
#endif
#ifndef HSA_DEPRECATED
#define HSA_DEPRECATED
#endif
"""

FINALIZER = "#define hsa_ext_finalizer_1_00"
IMAGES = "#define hsa_ext_images_1_00\n#define hsa_ext_images_1"
SAMPLING = "#define hsa_ven_amd_pc_sampling_1_00"
LOADER = "#define hsa_ven_amd_loader 001003"

AMD = """
static inline void hsa_flag_set64(uint8_t *flags, uint32_t bit) { flags[bit >> 3] |= (uint8_t)(1u << (bit & 7)); }
static inline bool hsa_flag_isset64(const uint8_t *flags, uint32_t bit) { return flags[bit >> 3] >> (bit & 7) & 1; }
"""

COMMON = """
#define __ALIGNED__(bytes) __attribute__((aligned(bytes)))
#define AMD_QUEUE_ALIGN_BYTES 64
#define AMD_SIGNAL_ALIGN_BYTES 64
#define AMD_KERNEL_CODE_ALIGN_BYTES 64
#define AMD_ISA_ALIGN_BYTES 256
#define AMD_HSA_BITS_GET(word, field) (((word) & (field)) >> field##_SHIFT)
#define AMD_HSA_BITS_SET(word, field, value) ((word) = ((word) & ~(field)) | (((value) << field##_SHIFT) & (field)))
"""

ELF = "#undef EM_AMDGPU /* <elf.h> makes it a macro. */"
