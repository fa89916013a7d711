//! The formats that `gen` writes.

use std::fmt::{self, LowerExp, Write};
use std::ops::Range;
use std::path::Path;

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;
use serde_json::json;
use twinrand::{DType, Float, bf16, f16};
use twinrand_core::{Class, FloatType};

/// Extensions that promise a format which is none of ours. Any other name may hold text.
const FOREIGN_EXTENSIONS: &[&str] = &[
    "7z",
    "arrow",
    "bmp",
    "bz2",
    "ckpt",
    "db",
    "exr",
    "feather",
    "fits",
    "gguf",
    "gz",
    "h5",
    "hdf",
    "hdf5",
    "joblib",
    "jpeg",
    "jpg",
    "json",
    "keras",
    "mat",
    "msgpack",
    "nc",
    "npz",
    "onnx",
    "parquet",
    "pb",
    "pdparams",
    "pickle",
    "pkl",
    "png",
    "pt",
    "pth",
    "rds",
    "safetensor",
    "sqlite",
    "tar",
    "tfrecord",
    "tgz",
    "tif",
    "tiff",
    "wav",
    "xls",
    "xlsx",
    "xz",
    "zarr",
    "zip",
    "zst",
];

/// The magnitudes that are written without an exponent.
const PLAIN: Range<f64> = 1e-7..1e16;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    /// One value a line, with the fewest digits that read back as the same bits. A 16-bit float is
    /// written as the f32 that it equals.
    Text,
    /// Little-endian bytes.
    Raw,
    /// A NumPy array.
    Npy,
    /// One named tensor, which may be bf16.
    Safetensors,
}

impl Format {
    /// The format that a file's name promises.
    pub fn of(path: &Path) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_string_lossy();
        Ok(match &extension.to_ascii_lowercase()[..] {
            "npy" => Self::Npy,
            "safetensors" => Self::Safetensors,
            "bin" | "raw" => Self::Raw,
            foreign if FOREIGN_EXTENSIONS.contains(&foreign) => bail!(
                "cannot write .{extension} files: the formats are .npy, .safetensors, raw (.bin, .raw) \
                 and text (.txt). To keep this name, choose one with --format"
            ),
            _ => Self::Text,
        })
    }

    /// What comes before the values of a tensor called `name`.
    pub fn header(self, name: &str, dtype: DType, shape: &[u64]) -> Result<Vec<u8>> {
        match self {
            Self::Text | Self::Raw => Ok(Vec::new()),
            Self::Npy => npy_header(dtype, shape),
            Self::Safetensors => safetensors_header(name, dtype, shape),
        }
    }
}

/// Version 1.0 of the format. The values start at a multiple of 64 bytes.
fn npy_header(dtype: DType, shape: &[u64]) -> Result<Vec<u8>> {
    const MAGIC: &[u8] = b"\x93NUMPY\x01\x00";
    const PREFIX_BYTES: usize = MAGIC.len() + size_of::<u16>();
    let descr = match dtype.class() {
        Class::Bool => "|b1".into(),
        Class::Float(FloatType::BF16) => {
            bail!("NumPy has no bf16: use --format safetensors or raw, or another --dtype")
        }
        Class::Float(_) | Class::Signed | Class::Unsigned => {
            format!("<{}{}", &dtype.name()[..1], dtype.size())
        }
    };
    let axes: Vec<_> = shape.iter().map(|axis| format!("{axis},")).collect();
    let fields = format!(
        "{{'descr': '{descr}', 'fortran_order': False, 'shape': ({}), }}",
        axes.join(" ")
    );
    let length = (PREFIX_BYTES + fields.len() + 1).next_multiple_of(64) - PREFIX_BYTES;
    let padded = format!("{fields:0$}\n", length - 1);
    Ok([
        MAGIC,
        &u16::try_from(length)?.to_le_bytes(),
        padded.as_bytes(),
    ]
    .concat())
}

/// The `safetensors` crate writes only tensors that are whole in memory. The values start at a multiple
/// of 8 bytes, as its do.
fn safetensors_header(name: &str, dtype: DType, shape: &[u64]) -> Result<Vec<u8>> {
    ensure!(
        name != "__metadata__",
        "safetensors reserves the name {name}"
    );
    let bytes = shape.iter().product::<u64>() * dtype.size() as u64;
    let dtype = dtype.name().to_uppercase();
    let fields = json!({name: {"dtype": dtype, "shape": shape, "data_offsets": [0, bytes]}});
    let mut fields = serde_json::to_vec(&fields)?;
    fields.resize(fields.len().next_multiple_of(8), b' ');
    Ok([&(fields.len() as u64).to_le_bytes(), &fields[..]].concat())
}

/// The values that `bytes` spell, one a line.
pub fn text(dtype: DType, bytes: &[u8]) -> String {
    let mut text = String::new();
    for element in bytes.chunks_exact(dtype.size()) {
        let integer = || {
            let mut wide = [0; 8];
            wide[..element.len()].copy_from_slice(element);
            u64::from_le_bytes(wide)
        };
        let spare_bits = 64 - 8 * element.len();
        match dtype.class() {
            Class::Float(FloatType::F16) => float_line::<f16>(&mut text, element),
            Class::Float(FloatType::BF16) => float_line::<bf16>(&mut text, element),
            Class::Float(FloatType::F32) => float_line::<f32>(&mut text, element),
            Class::Float(FloatType::F64) => float_line::<f64>(&mut text, element),
            Class::Signed => writeln!(text, "{}", (integer() << spare_bits) as i64 >> spare_bits),
            Class::Unsigned | Class::Bool => writeln!(text, "{}", integer()),
        }
        .expect("a string takes any text");
    }
    text
}

fn float_line<T: Float<Real: LowerExp + Into<f64>>>(
    text: &mut String,
    bytes: &[u8],
) -> fmt::Result {
    let value = bytemuck::pod_read_unaligned::<T>(bytes).widen();
    let magnitude = Into::<f64>::into(value).abs();
    if magnitude == 0.0 || PLAIN.contains(&magnitude) {
        writeln!(text, "{value}")
    } else {
        writeln!(text, "{value:e}")
    }
}
