//! The cards that have names.

use super::Card;
use crate::Vendor;

/// A [`Card`] with a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Preset {
    /// The name that a [`Card`] parses from.
    pub name: &'static str,
    /// Its numbers.
    pub card: Card,
    /// Its compute capability, which decides the kernel that PyTorch takes for attention. AMD's cards have none.
    pub capability: Option<(u32, u32)>,
    /// Whether its numbers and streams were compared with the hardware's. The others' numbers are
    /// published ones.
    pub checked: bool,
    /// The words about memory and packaging that are true of some form of it.
    pub(super) details: &'static str,
}

macro_rules! presets {
    ($($vendor:ident { $($constant:ident, $name:literal, $title:literal, $sms:literal, $threads:literal, $capability:expr, $checked:literal, $details:literal;)* })*) => {
        impl Card {
            $($(#[doc = concat!($title, ": ", $sms, " multiprocessors of ", $threads, " threads.")]
            pub const $constant: Self = Self { sm_count: $sms, threads_per_sm: $threads, vendor: Vendor::$vendor };)*)*

            /// Every named card. Laptop models and MIG slices have other numbers.
            pub const PRESETS: &[Preset] =
                &[$($(Preset { name: $name, card: Self::$constant, capability: $capability, checked: $checked, details: $details },)*)*];
        }
    };
}

// The counts follow from each card's published number of cores, or where its owners have published what its
// driver reports, from that. The two differ for the L4 and the A10G. The threads follow from the compute capability.
presets! {
    Nvidia {
    T4, "t4", "T4", 40, 1024, Some((7, 5)), false, "15gb 16gb pcie";
    V100, "v100", "V100", 80, 2048, Some((7, 0)), false, "16gb 32gb pcie sxm sxm2 sxm3 dgxs fhhl hbm2";
    V100S, "v100s", "V100S", 80, 2048, Some((7, 0)), false, "32gb pcie hbm2";
    A100, "a100", "A100, in every form", 108, 2048, Some((8, 0)), false, "40gb 80gb pcie sxm sxm4 hbm2 hbm2e";
    A800, "a800", "A800", 108, 2048, Some((8, 0)), false, "40gb 80gb pcie sxm sxm4 hbm2 hbm2e";
    A2, "a2", "A2", 10, 1536, Some((8, 6)), false, "16gb pcie";
    A10, "a10", "A10, but not the A10G", 72, 1536, Some((8, 6)), false, "24gb pcie";
    A10G, "a10g", "A10G", 80, 1536, Some((8, 6)), false, "24gb pcie";
    A16, "a16", "Each of the A16's four GPUs", 10, 1536, Some((8, 6)), false, "16gb 64gb pcie";
    A30, "a30", "A30", 56, 2048, Some((8, 0)), false, "24gb pcie hbm2";
    A40, "a40", "A40", 84, 1536, Some((8, 6)), false, "48gb pcie";
    L4, "l4", "L4", 58, 1536, Some((8, 9)), false, "24gb pcie";
    L20, "l20", "L20", 92, 1536, Some((8, 9)), false, "48gb pcie";
    L40, "l40", "L40", 142, 1536, Some((8, 9)), false, "48gb pcie";
    L40S, "l40s", "L40S", 142, 1536, Some((8, 9)), false, "48gb pcie";
    H20, "h20", "H20", 78, 2048, Some((9, 0)), false, "96gb sxm sxm5 hbm3";
    H100_SXM, "h100-sxm", "H100 SXM", 132, 2048, Some((9, 0)), true, "80gb sxm sxm5 hbm3";
    H100_PCIE, "h100-pcie", "H100 PCIe", 114, 2048, Some((9, 0)), false, "80gb pcie hbm2e";
    H100_NVL, "h100-nvl", "H100 NVL", 132, 2048, Some((9, 0)), false, "94gb pcie hbm3";
    H800_SXM, "h800-sxm", "H800 SXM", 132, 2048, Some((9, 0)), false, "80gb sxm sxm5 hbm3";
    H800_PCIE, "h800-pcie", "H800 PCIe", 114, 2048, Some((9, 0)), false, "80gb pcie hbm2e";
    H200, "h200", "H200", 132, 2048, Some((9, 0)), false, "141gb sxm sxm5 hbm3e";
    H200_NVL, "h200-nvl", "H200 NVL", 132, 2048, Some((9, 0)), false, "141gb pcie hbm3e";
    GH200, "gh200", "GH200", 132, 2048, Some((9, 0)), false, "96gb 120gb 144gb 480gb hbm3 hbm3e";
    B200, "b200", "B200", 148, 2048, Some((10, 0)), false, "180gb 192gb sxm sxm6 hbm3e";
    GB200, "gb200", "GB200", 152, 2048, Some((10, 0)), false, "186gb 192gb hbm3e";
    GB10, "gb10", "GB10, of the DGX Spark", 48, 1536, Some((12, 1)), false, "128gb";
    TITAN_V, "titan-v", "TITAN V", 80, 2048, Some((7, 0)), false, "12gb";
    TITAN_RTX, "titan-rtx", "TITAN RTX", 72, 1024, Some((7, 5)), false, "24gb";
    QUADRO_RTX_6000, "quadro-rtx-6000", "Quadro RTX 6000", 72, 1024, Some((7, 5)), false, "24gb";
    QUADRO_RTX_8000, "quadro-rtx-8000", "Quadro RTX 8000", 72, 1024, Some((7, 5)), false, "48gb";
    RTX_A4000, "rtx-a4000", "Desktop RTX A4000", 48, 1536, Some((8, 6)), false, "16gb";
    RTX_A4500, "rtx-a4500", "Desktop RTX A4500", 56, 1536, Some((8, 6)), false, "20gb";
    RTX_A5000, "rtx-a5000", "Desktop RTX A5000", 64, 1536, Some((8, 6)), false, "24gb";
    RTX_A6000, "rtx-a6000", "RTX A6000", 84, 1536, Some((8, 6)), false, "48gb";
    RTX_4000_ADA, "rtx-4000-ada", "Desktop RTX 4000 Ada", 48, 1536, Some((8, 9)), false, "20gb";
    RTX_5000_ADA, "rtx-5000-ada", "Desktop RTX 5000 Ada", 100, 1536, Some((8, 9)), false, "32gb";
    RTX_6000_ADA, "rtx-6000-ada", "RTX 6000 Ada", 142, 1536, Some((8, 9)), false, "48gb";
    RTX_PRO_6000, "rtx-pro-6000", "RTX PRO 6000 Blackwell, in every edition", 188, 1536, Some((12, 0)), false, "96gb";
    RTX_2070, "rtx-2070", "RTX 2070", 36, 1024, Some((7, 5)), false, "8gb";
    RTX_2070_SUPER, "rtx-2070-super", "RTX 2070 Super", 40, 1024, Some((7, 5)), false, "8gb";
    RTX_2080, "rtx-2080", "RTX 2080", 46, 1024, Some((7, 5)), false, "8gb";
    RTX_2080_SUPER, "rtx-2080-super", "RTX 2080 Super", 48, 1024, Some((7, 5)), false, "8gb";
    RTX_2080_TI, "rtx-2080-ti", "RTX 2080 Ti", 68, 1024, Some((7, 5)), false, "11gb";
    RTX_3060, "rtx-3060", "Desktop RTX 3060", 28, 1536, Some((8, 6)), false, "8gb 12gb";
    RTX_3060_TI, "rtx-3060-ti", "RTX 3060 Ti", 38, 1536, Some((8, 6)), false, "8gb";
    RTX_3070, "rtx-3070", "RTX 3070", 46, 1536, Some((8, 6)), false, "8gb";
    RTX_3070_TI, "rtx-3070-ti", "RTX 3070 Ti", 48, 1536, Some((8, 6)), false, "8gb";
    RTX_3080, "rtx-3080-10gb", "RTX 3080 with 10 GB", 68, 1536, Some((8, 6)), false, "10gb";
    RTX_3080_12GB, "rtx-3080-12gb", "RTX 3080 with 12 GB", 70, 1536, Some((8, 6)), false, "12gb";
    RTX_3080_TI, "rtx-3080-ti", "RTX 3080 Ti", 80, 1536, Some((8, 6)), false, "12gb";
    RTX_3090, "rtx-3090", "RTX 3090", 82, 1536, Some((8, 6)), false, "24gb";
    RTX_3090_TI, "rtx-3090-ti", "RTX 3090 Ti", 84, 1536, Some((8, 6)), false, "24gb";
    RTX_4060, "rtx-4060", "RTX 4060", 24, 1536, Some((8, 9)), false, "8gb";
    RTX_4060_TI, "rtx-4060-ti", "RTX 4060 Ti", 34, 1536, Some((8, 9)), false, "8gb 16gb";
    RTX_4070, "rtx-4070", "RTX 4070", 46, 1536, Some((8, 9)), false, "12gb";
    RTX_4070_SUPER, "rtx-4070-super", "RTX 4070 Super", 56, 1536, Some((8, 9)), false, "12gb";
    RTX_4070_TI, "rtx-4070-ti", "RTX 4070 Ti", 60, 1536, Some((8, 9)), false, "12gb";
    RTX_4070_TI_SUPER, "rtx-4070-ti-super", "RTX 4070 Ti Super", 66, 1536, Some((8, 9)), false, "16gb";
    RTX_4080, "rtx-4080", "RTX 4080", 76, 1536, Some((8, 9)), false, "16gb";
    RTX_4080_SUPER, "rtx-4080-super", "RTX 4080 Super", 80, 1536, Some((8, 9)), false, "16gb";
    RTX_4090, "rtx-4090", "RTX 4090", 128, 1536, Some((8, 9)), false, "24gb";
    RTX_4090_D, "rtx-4090-d", "RTX 4090 D", 114, 1536, Some((8, 9)), false, "24gb";
    RTX_5060, "rtx-5060", "RTX 5060", 30, 1536, Some((12, 0)), false, "8gb";
    RTX_5060_TI, "rtx-5060-ti", "RTX 5060 Ti", 36, 1536, Some((12, 0)), false, "8gb 16gb";
    RTX_5070, "rtx-5070", "RTX 5070", 48, 1536, Some((12, 0)), false, "12gb";
    RTX_5070_TI, "rtx-5070-ti", "RTX 5070 Ti", 70, 1536, Some((12, 0)), false, "16gb";
    RTX_5080, "rtx-5080", "RTX 5080", 84, 1536, Some((12, 0)), false, "16gb";
    RTX_5090, "rtx-5090", "RTX 5090", 170, 1536, Some((12, 0)), false, "32gb";
    RTX_5090_D, "rtx-5090-d", "RTX 5090 D", 170, 1536, Some((12, 0)), false, "32gb";
    NV, "nv", "The \"NV\" layout of diffusion tools, with a subsequence for each element and one block for each call. No real card is as large", 65536, 16384, None, false, "";
    }
    // A Radeon's driver counts each pair of compute units as one multiprocessor.
    Amd {
    MI210, "mi210", "Instinct MI210", 104, 2048, None, false, "64gb pcie";
    MI250, "mi250", "Each of the Instinct MI250's two GPUs", 104, 2048, None, false, "64gb 128gb oam";
    MI250X, "mi250x", "Each of the Instinct MI250X's two GPUs", 110, 2048, None, false, "64gb 128gb oam";
    MI300A, "mi300a", "Instinct MI300A", 228, 2048, None, false, "128gb";
    MI300X, "mi300x", "Instinct MI300X", 304, 2048, None, false, "192gb oam";
    MI308X, "mi308x", "Instinct MI308X", 80, 2048, None, false, "192gb oam";
    MI325X, "mi325x", "Instinct MI325X", 304, 2048, None, false, "256gb oam";
    MI350X, "mi350x", "Instinct MI350X", 256, 2048, None, false, "288gb oam";
    MI355X, "mi355x", "Instinct MI355X", 256, 2048, None, false, "288gb oam";
    W7800, "w7800", "Radeon PRO W7800", 35, 2048, None, false, "32gb 48gb";
    W7900, "w7900", "Radeon PRO W7900", 48, 2048, None, false, "48gb";
    RX_7900_XT, "rx-7900-xt", "Radeon RX 7900 XT", 42, 2048, None, false, "20gb";
    RX_7900_XTX, "rx-7900-xtx", "Radeon RX 7900 XTX", 48, 2048, None, false, "24gb";
    RX_9070_XT, "rx-9070-xt", "Radeon RX 9070 XT", 32, 2048, None, false, "16gb";
    }
}
