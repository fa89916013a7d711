//! The draws inside PyTorch's fused kernels.

use twinrand_core::fused::{Cudnn, Efficient, Flash};
use twinrand_core::plan::Each;
use twinrand_core::plan::torch::attention::AttentionMask;
use twinrand_core::plan::torch::compiled::{Compiled, Rand, Randint, Randn};
use twinrand_core::plan::torch::recurrent::RnnMask;

family!("fused");

kernel!("fused_cudnn_mask", Each<AttentionMask<Cudnn>>);
kernel!("fused_efficient_mask", Each<AttentionMask<Efficient>>);
kernel!("fused_flash_mask", Each<AttentionMask<Flash>>);
kernel!("fused_rand", Each<Compiled<Rand>>);
kernel!("fused_randint", Each<Compiled<Randint>>);
kernel!("fused_randn", Each<Compiled<Randn>>);
kernel!("fused_rnn_mask", Each<RnnMask>);
