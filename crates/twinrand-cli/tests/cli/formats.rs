//! The formats that `gen` writes, as their own readers see them.

use std::fs;

use safetensors::{Dtype, SafeTensors};

use crate::{command, raw, run};

fn written(arguments: &str, name: &str) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let status = command(folder.path(), arguments)
        .args(["-o", name])
        .status();
    assert!(status.unwrap().success(), "{arguments}");
    fs::read(folder.path().join(name)).unwrap()
}

#[test]
fn text_reads_back_as_the_same_bits() {
    let arguments = "gen log-normal --mean -3 --std 9 -n 1000";
    let read: Vec<u32> = run(arguments)
        .1
        .lines()
        .map(|line| line.parse::<f32>().unwrap().to_bits())
        .collect();
    assert_eq!(read, raw::<u32>(arguments));
}

#[test]
fn huge_and_tiny_values_have_an_exponent() {
    for mean in [700, -700] {
        let arguments = format!("gen log-normal --mean {mean} --dtype f64");
        let text = run(&arguments).1;
        assert!(text.lines().all(|line| line.len() <= 24), "{text}");
        let read = text
            .lines()
            .map(|line| line.parse::<f64>().unwrap().to_bits());
        assert_eq!(read.collect::<Vec<_>>(), raw::<u64>(&arguments));
    }
    for (value, dtype) in [
        ("-1e30", "f32"),
        ("1.2676506e30", "bf16"),
        ("5.9604645e-8", "f16"),
        ("0.000001", "f32"),
        ("1000000", "f64"),
        ("0", "f32"),
    ] {
        let arguments = format!("gen normal -n 1 --std 0 --mean {value} --dtype {dtype}");
        assert_eq!(run(&arguments).1.trim(), value);
    }
}

#[test]
fn npy_files_hold_the_values_and_the_shape() {
    let most_axes = format!("--shape {}", "1,".repeat(32));
    for (extent, shape) in [
        ("-n 999", &[999][..]),
        ("--shape 4,64,64", &[4, 64, 64]),
        ("--shape 4x5 --window 1:3", &[2, 5]),
        ("--shape (3,)", &[3]),
        ("--shape [3,0]", &[3, 0]),
        ("--shape ()", &[]),
        (&most_axes, &[1; 32]),
    ] {
        let arguments = format!("gen --dtype f64 {extent}");
        let (bytes, values) = (written(&arguments, "x.npy"), raw::<f64>(&arguments));
        assert_eq!((bytes.len() - 8 * values.len()) % 64, 0);
        let file = npyz::NpyFile::new(&bytes[..]).unwrap();
        assert_eq!(file.shape(), shape);
        assert_eq!(file.into_vec::<f64>().unwrap(), values);
    }
    let mask = "gen bernoulli -g torch --card a100";
    let bytes = written(&format!("{mask} --dtype bool"), "x.npy");
    let read = npyz::NpyFile::new(&bytes[..]).unwrap().into_vec::<bool>();
    assert!(read.unwrap().into_iter().map(u8::from).eq(raw::<u8>(mask)));
}

#[test]
fn safetensors_files_hold_every_type() {
    for (name, dtype) in [
        ("bf16", Dtype::BF16),
        ("f16", Dtype::F16),
        ("f32", Dtype::F32),
        ("f64", Dtype::F64),
        ("bool", Dtype::BOOL),
        ("u8", Dtype::U8),
        ("i8", Dtype::I8),
        ("i16", Dtype::I16),
        ("i32", Dtype::I32),
        ("i64", Dtype::I64),
    ] {
        let arguments =
            format!("gen bernoulli -g torch --card nv --dtype {name} --shape 4,6,5 --window 1:");
        let bytes = written(&arguments, "x.safetensors");
        let file = SafeTensors::deserialize(&bytes).unwrap();
        let tensor = file.tensor("values").unwrap();
        assert_eq!((tensor.dtype(), tensor.shape()), (dtype, &[3, 6, 5][..]));
        assert_eq!(tensor.data(), raw::<u8>(&arguments));
        assert_eq!((bytes.len() - tensor.data().len()) % 8, 0);
    }
}

#[test]
fn a_tensors_name_stays_text() {
    let name = "a\"},\\\né";
    let bytes = written(&format!("gen bits --name {name}"), "x.safetensors");
    assert_eq!(SafeTensors::deserialize(&bytes).unwrap().names(), [name]);
}

#[test]
fn any_name_may_hold_a_format_that_is_asked_for() {
    assert_eq!(written("gen --format raw", "x.pt"), raw::<u8>("gen"));
    assert_eq!(written("gen", "seed.42"), run("gen").1.as_bytes());
}
