//! The draws inside PyTorch's fused kernels, for a kernel of your own that ports one.
//!
//! Each value is a function of its place alone, so threads may take the places in any order.
//!
//! ```
//! use twinrand_core::fused::{AttentionDropout, Flash, Weight};
//!
//! // torch.manual_seed(42), and then attention with dropout_p=0.5.
//! let dropout = Flash::new(42, 0, 0.5);
//! let kept = (0..1000).filter(|&key| dropout.keeps(Weight { head: 3, query: 7, key }));
//! assert!((450..550).contains(&kept.count()));
//! ```

mod attention;
pub mod compiled;

pub use attention::{AttentionDropout, Cudnn, Efficient, Flash, Weight};

/// Whether memory-efficient attention, or cuDNN between the layers of an RNN, keeps the element that drew `word`.
#[inline(always)]
pub fn word_keeps(word: u32, p: f32) -> bool {
    crate::transform::unit_f32(word) > p
}
