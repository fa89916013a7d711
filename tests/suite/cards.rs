//! Cards, and the names that people have for them.

use twinrand::{Card, Error, Vendor};
use twinrand_tests::harness::Suite;
use twinrand_tests::register;

pub fn register(suite: &mut Suite) {
    register!(
        suite.once,
        Nothing,
        [
            numbers_are_checked,
            a_name_gives_its_card,
            an_amd_name_gives_an_amd_card,
            an_unclear_name_lists_its_cards,
            no_word_of_a_name_is_dropped
        ]
    );
}

fn numbers_are_checked() {
    for (sms, threads) in [
        (0, 2048),
        (132, 0),
        (132, 255),
        (u32::MAX, 2048),
        (1, u32::MAX),
    ] {
        assert!(matches!(
            Card::new(sms, threads),
            Err(Error::Parameter { .. })
        ));
    }
    for preset in Card::PRESETS {
        assert_eq!(preset.name.parse(), Ok(preset.card));
        let numbers = Card::new(preset.card.sm_count(), preset.card.threads_per_sm());
        assert_eq!(
            numbers.unwrap().with_vendor(preset.card.vendor()),
            preset.card
        );
    }
}

fn a_name_gives_its_card() {
    for (name, sms, threads) in [
        ("RTX 3090", 82, 1536),
        ("4080s", 80, 1536),
        ("4070 Ti S", 66, 1536),
        ("4090D", 114, 1536),
        ("H100 NVL 94GB PCIe", 132, 2048),
        ("h100_sxm_80gb", 132, 2048),
        ("A100 (40 GiB)", 108, 2048),
        ("RTX 3060 12G", 28, 1536),
        ("65536x16384", 65536, 16384),
        ("GPU 0: Tesla V100-SXM2-16GB", 80, 2048),
        (
            "GPU 3: NVIDIA L40S (UUID: GPU-5e1c7a90-11aa-22bb-33cc-0123456789ab)",
            142,
            1536,
        ),
        ("3080 10GB", 68, 1536),
        ("GeForce RTX 3080 12 GB", 70, 1536),
        ("4090", 128, 1536),
        ("rtx4090", 128, 1536),
        ("4070ti", 60, 1536),
        ("a6000", 84, 1536),
        ("H100 SXM5", 132, 2048),
        (" 7 x 512", 7, 512),
        // These are as nvidia-smi prints them.
        ("NVIDIA GeForce RTX 4070 Ti SUPER\n", 66, 1536),
        ("Tesla V100-SXM2-16GB", 80, 2048),
        ("NVIDIA A100 80GB PCIe", 108, 2048),
        ("NVIDIA TITAN RTX", 72, 1024),
        ("Quadro RTX 8000", 72, 1024),
        ("Tesla V100S-PCIE-32GB", 80, 2048),
        ("NVIDIA A800-SXM4-80GB", 108, 2048),
        ("NVIDIA A16", 10, 1536),
        ("NVIDIA A30", 56, 2048),
        ("NVIDIA H20-3e", 78, 2048),
        ("NVIDIA H800 PCIe", 114, 2048),
        ("NVIDIA GeForce RTX 4090 D", 114, 1536),
        ("NVIDIA A10", 72, 1536),
        ("NVIDIA A10G", 80, 1536),
        ("NVIDIA H100 80GB HBM3", 132, 2048),
        ("NVIDIA H100 PCIe", 114, 2048),
        ("NVIDIA H200 NVL", 132, 2048),
        ("NVIDIA GH200 144G HBM3e", 132, 2048),
        ("NVIDIA GB200", 152, 2048),
        ("NVIDIA GB10", 48, 1536),
        ("NVIDIA RTX 6000 Ada Generation", 142, 1536),
        (
            "NVIDIA RTX PRO 6000 Blackwell Max-Q Workstation Edition",
            188,
            1536,
        ),
    ] {
        assert_eq!(name.parse(), Card::new(sms, threads), "{name}");
    }
}

fn an_amd_name_gives_an_amd_card() {
    for (name, sms) in [
        ("AMD Instinct MI300X OAM", 304),
        ("mi308x", 80),
        ("AMD Radeon PRO W7800", 35),
        ("Radeon RX 7900 XTX", 48),
        ("7900xt", 42),
        ("amd-120x2048", 120),
    ] {
        let card = Card::new(sms, 2048).unwrap().with_vendor(Vendor::Amd);
        assert_eq!(name.parse(), Ok(card), "{name}");
    }
}

fn an_unclear_name_lists_its_cards() {
    for (name, choices) in [
        ("h100", "`h100-sxm`, `h100-pcie`"),
        ("H100 80GB", "`h100-sxm`, `h100-pcie`"),
        ("RTX 3080", "`rtx-3080-10gb`, `rtx-3080-12gb`"),
        (
            "NVIDIA GeForce RTX 3080",
            "`rtx-3080-10gb`, `rtx-3080-12gb`",
        ),
        ("RTX 6000", "`rtx-a6000`, `rtx-6000-ada`, `rtx-pro-6000`"),
    ] {
        let message = name.parse::<Card>().unwrap_err().to_string();
        assert!(message.contains(choices), "{message}");
        for choice in choices.split('`').skip(1).step_by(2) {
            assert!(choice.parse::<Card>().is_ok(), "{choice}");
        }
    }
}

fn no_word_of_a_name_is_dropped() {
    for text in [
        "4x4090",
        "AMD A100",
        "NVIDIA MI300X",
        "RX 4090",
        "2x3090",
        "8xH100",
        "2 x A100",
        "2048x132",
        "RTX 3060 6GB",
        "RTX 4090 16GB",
        "RTX 4070 8 GB",
        "RTX 3080 16GB",
        "RTX A5000 16GB",
        "A100 10GB",
        "a100-1g-5gb",
        "a100-7g-40gb",
        "A100 3g.40gb",
        "H100 PCIe HBM3",
        "H100 PCIe 94GB",
        "H100 NVL SXM",
        "RTX 4090 SXM",
        "H20 0",
        "NVIDIA A10-24Q",
        "GRID V100-16Q",
        "Tesla P100-PCIE-16GB",
        "NVIDIA RTX 4000 Ada Generation Laptop GPU",
        "GPU 0: NVIDIA A10 (UUID: GPU-1)\nGPU 1: NVIDIA L4 (UUID: GPU-2)",
        "",
        "NVIDIA GeForce RTX 4090 Laptop GPU",
        "NVIDIA A100-SXM4-40GB MIG 1g.5gb",
        "RTX 4080 Max-Q",
        "x",
        "0x2048",
        "132x",
        "1x2x3",
        "99999999999x256",
    ] {
        let message = text.parse::<Card>().expect_err(text).to_string();
        assert!(message.contains("multi_processor_count"), "{message}");
    }
}
