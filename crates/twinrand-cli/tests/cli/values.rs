//! The values that `gen` gives.

use twinrand::curand::{Generator, Kind};
use twinrand::{Card, Cpu, bf16, torch};

use crate::{raw, run};

const TORCH: &str = "-g torch --card a100 --seed 3 --offset 8";

fn torch() -> torch::Generator {
    let mut rng = torch::Generator::new(Cpu::new(), 3, Card::A100);
    rng.set_offset(8).unwrap();
    rng
}

#[test]
fn gen_prints_curands_values() {
    assert_eq!(
        run("gen bits -n 2 --seed 1234").1,
        format!("{}\n{}\n", 0x2090_b348_u32, 0xda7c_f0ab_u32)
    );
    assert_eq!(
        run("gen poisson --rate 3 -n 4 -s 1234 -g xorwow").1,
        "5\n2\n3\n4\n"
    );
    assert_eq!(run("gen").1.lines().count(), 10);
    assert_eq!(run("gen -n 0"), (0, String::new(), String::new()));
}

#[test]
fn the_release_decides_the_stream() {
    let mut whole = [0.0f32; 999];
    let mut rng = torch().with_release(torch::Release::V2_16);
    rng.trunc_normal(&mut whole, 0.0, 1.0, -1.0, 2.0).unwrap();
    let call = "gen trunc-normal --a -1 -n 999 --window 7: --release 2.16.0+cu130";
    assert_eq!(
        raw::<u32>(&format!("{call} {TORCH}")),
        whole.map(f32::to_bits)[7..]
    );
}

#[test]
fn a_long_stream_is_one_fill() {
    const N: usize = (1 << 22) + 7001;
    let mut whole = vec![0.0f32; N];
    let same = |arguments: &str, whole: &[f32]| {
        assert!(
            raw::<u32>(&format!("gen normal -n {N} {arguments}"))
                == bytemuck::cast_slice::<_, u32>(whole),
            "{arguments}"
        );
    };
    for kind in [Kind::Xorwow, Kind::Mtgp32] {
        Generator::new(Cpu::new(), kind)
            .unwrap()
            .normal(&mut whole, 0.0, 1.0)
            .unwrap();
        same(&format!("-g {kind}"), &whole);
    }
    let mut sobol = Generator::new(Cpu::new(), Kind::Sobol32).unwrap();
    sobol
        .set_dimensions(5)
        .and_then(|()| sobol.set_offset(9))
        .and_then(|()| sobol.normal(&mut whole, 0.0, 1.0))
        .unwrap();
    same("-g sobol32 --dimensions 5 --offset 9", &whole);
    torch::Generator::new(Cpu::new(), 3, Card::A100)
        .randn(&mut whole)
        .unwrap();
    same("-g torch --card A100 --seed 3", &whole);
    for &platform in torch::Platform::ALL {
        let mut rng = torch::MtGenerator::new(Cpu::new(), 3, platform);
        rng.randn(&mut whole).unwrap();
        same(
            &format!("-g torch_cpu --platform {platform} --seed 3"),
            &whole,
        );
    }
}

#[test]
fn a_window_is_a_part_of_the_whole() {
    for arguments in [
        "normal --dtype f64",
        "normal -g xorwow",
        "poisson -g mrg32k3a",
        "bits -g mtgp32",
        "uniform -g sobol32 --dimensions 7",
        "normal -g torch_cpu",
        "randperm -g torch_cpu",
        "poisson -g torch_cpu",
        &format!("normal {TORCH}"),
        &format!("randperm {TORCH}"),
        &format!("poisson --rate 30 {TORCH}"),
    ] {
        let whole = raw::<u8>(&format!("gen {arguments} -n 7007"));
        let size = whole.len() / 7007;
        for (window, part) in [
            ("-n 7007 --window 333:4001", 333..4001),
            ("-n 7007 --window 7007:", 0..0),
            ("--shape 7,11,91 --window 5:", 5005..7007),
            ("--shape 7,1001 --window ..2", 0..2002),
        ] {
            assert!(
                raw::<u8>(&format!("gen {arguments} {window}"))
                    == whole[part.start * size..part.end * size],
                "{arguments} {window}"
            );
        }
    }
}

/// `gen` makes 2^22 values at a time.
#[test]
fn a_window_goes_on_from_one_piece_to_the_next() {
    const JOINT: usize = 2 << 22;
    let (mut whole, part) = (vec![0.0f32; JOINT + 1001], JOINT - 333..JOINT + 777);
    for kind in [
        Kind::Philox,
        Kind::Xorwow,
        Kind::Mrg32k3a,
        Kind::Mtgp32,
        Kind::Sobol32,
    ] {
        let mut rng = Generator::new(Cpu::new(), kind).unwrap();
        rng.normal(&mut whole, 0.0, 1.0).unwrap();
        let arguments = format!("gen normal -g {kind} -n {} --window {part:?}", whole.len());
        assert!(
            raw::<u32>(&arguments) == bytemuck::cast_slice::<_, u32>(&whole[part.clone()]),
            "{kind}"
        );
    }
}

#[test]
fn a_window_does_not_make_the_rest() {
    let far = raw::<u32>("gen bits -n 1e14 --window 5e13:50000000000009");
    assert_eq!(far, raw::<u32>("gen bits -n 9 --offset 5e13"));
}

#[test]
fn randperm_and_poisson_are_torchs() {
    let mut order = [0i64; 1000];
    torch().randperm(&mut order).unwrap();
    assert_eq!(raw::<i64>(&format!("gen randperm -n 1e3 {TORCH}")), order);

    let mut counts = [bf16::ZERO; 1000];
    torch()
        .poisson(&mut counts, &[bf16::from_f32(12.3); 1000])
        .unwrap();
    let arguments = format!("gen poisson --rate 12.3 -n 1e3 --dtype bfloat16 {TORCH}");
    assert_eq!(raw::<u16>(&arguments), counts.map(bf16::to_bits));
}

#[test]
fn a_window_cuts_any_axis() {
    for arguments in [
        "poisson --rate 20 -g torch_cpu",
        "randperm -g torch --card t4 --dtype i32",
        "normal -g xorwow",
        "-g sobol32 --dimensions 2",
    ] {
        let whole = raw::<u32>(&format!("gen {arguments} --shape 2,4"));
        let part = raw::<u32>(&format!("gen {arguments} --shape 2,4 --window :,1:3"));
        assert_eq!(part, [1, 2, 5, 6].map(|index| whole[index]), "{arguments}");
    }
    // The part is longer than a piece, which ends inside a row.
    assert_inner_axes_are_cut(
        "gen randint --high 1e9 --dtype i32 -g torch --card t4 --shape 3,1500,1501",
    );
    assert_inner_axes_are_cut("gen bits -g mrg32k3a --shape 3,1500,1501");
}

fn assert_inner_axes_are_cut(arguments: &str) {
    let whole = raw::<u32>(arguments);
    let rows = whole
        .chunks(1501)
        .enumerate()
        .filter(|(row, _)| row % 1500 >= 7);
    let expected: Vec<u32> = rows.flat_map(|(_, row)| &row[2..1001]).copied().collect();
    assert!(raw::<u32>(&format!("{arguments} --window :,7:,2:1001")) == expected);
}

#[test]
fn the_cpu_generator_takes_a_release() {
    let coins = raw::<u8>("gen bernoulli -g torch_cpu -n 5 --release 2.4.1+cu121");
    assert_eq!(coins, [1, 0, 0, 1, 1]);
}

#[test]
fn gen_prints_paddles_cutlasss_and_rocrands_values() {
    for (arguments, expected) in [
        (
            "randperm -n 30000 --window :3 -g paddle --card v100 --seed 2021",
            "24562 8409 9379",
        ),
        (
            "uniform --low -8 --high 8 --bits 0 -n 4 -g cutlass4_host --seed 2080",
            "-1 3 0 5",
        ),
        (
            "uniform --low -8 --high 8 --bits 0 -n 4 --window 1: -g cutlass4_device --card t4 --seed 2023",
            "-2 -6 7",
        ),
        (
            "bits -n 2 -g rocrand_xorwow --seed 1 --offset 6",
            "3876069967 2800267293",
        ),
    ] {
        let (status, output, errors) = run(&format!("gen {arguments}"));
        assert_eq!(
            (status, output.trim().replace('\n', " ")),
            (0, expected.into()),
            "{errors}"
        );
    }
    for arguments in ["-g rocrand_philox", "-g torch --card mi300x"] {
        let (status, _, errors) = run(&format!("gen normal {arguments}"));
        assert!(
            status == 2 && errors.contains("normal in f32 cannot be reproduced"),
            "{errors}"
        );
    }
}
