//! Detection of the processor's instruction sets.

/// Proof that this processor has AVX2, FMA and F16C. Every kernel is reached through this value, which is why the
/// kernels are safe to call.
#[derive(Debug, Clone, Copy)]
pub struct Kernels {
    pub(crate) has_avx512: bool,
    /// Whether AVX-512 comes with the instructions for integer dot products.
    pub(crate) has_vnni: bool,
}

impl Kernels {
    /// Returns `None` if the processor lacks an instruction set that the kernels need.
    pub fn detect() -> Option<Self> {
        let is_supported =
            is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") && is_x86_feature_detected!("f16c");
        let has_avx512 = is_x86_feature_detected!("avx512f");
        is_supported.then_some(Self { has_avx512, has_vnni: has_avx512 && is_x86_feature_detected!("avx512vnni") })
    }
}
