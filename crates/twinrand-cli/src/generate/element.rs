//! Element types by the names that Rust, PyTorch and NumPy give them.

use std::str::FromStr;

use anyhow::{Context, Error, Result};
use twinrand::DType;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ElementType {
    Number(DType),
    /// A `u8` of 0 or 1, which only a file's header tells apart.
    Bool,
}

impl ElementType {
    /// The type that holds the values.
    pub fn storage(self) -> DType {
        match self {
            Self::Number(dtype) => dtype,
            Self::Bool => DType::U8,
        }
    }
}

impl FromStr for ElementType {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let text = text.to_lowercase();
        let (module, name) = text.split_once('.').unwrap_or(("torch", &text));
        let name = match (module, name) {
            ("torch" | "np" | "numpy", "bool" | "bool_") => return Ok(Self::Bool),
            // NumPy reads these two as Python's types, which have 64 bits.
            ("torch", "float") => "f32".into(),
            ("torch", "int") => "i32".into(),
            // Only by its full name, since a byte is unsigned in PyTorch.
            ("np" | "numpy", "byte") => "i8".into(),
            ("torch" | "np" | "numpy", name) => rust_name(name),
            _ => String::new(),
        };
        let dtype = DType::ALL.iter().find(|dtype| dtype.name() == name);
        dtype.copied().map(Self::Number).with_context(|| {
            let names: Vec<_> = DType::ALL.iter().map(|dtype| dtype.name()).collect();
            format!(
                "the types are {} and bool, also by their PyTorch and NumPy names",
                names.join(", ")
            )
        })
    }
}

fn rust_name(name: &str) -> String {
    let name = match name {
        "half" => "f16",
        "single" => "f32",
        "double" => "f64",
        "ubyte" => "u8",
        "short" => "i16",
        "intc" => "i32",
        "uintc" => "u32",
        "long" | "longlong" => "i64",
        "ulong" | "ulonglong" => "u64",
        name => name,
    };
    let prefixes = [
        ("bfloat", "bf"),
        ("float", "f"),
        ("fp", "f"),
        ("uint", "u"),
        ("int", "i"),
    ];
    prefixes
        .iter()
        .find_map(|(long, short)| Some(format!("{short}{}", name.strip_prefix(long)?)))
        .unwrap_or_else(|| name.into())
}
