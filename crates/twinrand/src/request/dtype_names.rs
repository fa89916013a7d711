//! Element types by the names that Rust, PyTorch and NumPy give them.

use crate::{DType, Error, Result};

/// The element type with this name in Rust, PyTorch or NumPy, in either case. As in PyTorch, `float` and
/// `int` have 32 bits.
///
/// ```
/// use twinrand::DType;
/// use twinrand::request::dtype_named;
///
/// for name in ["f16", "float16", "half", "torch.float16", "np.half"] {
///     assert_eq!(dtype_named(name)?, DType::F16);
/// }
/// # Ok::<(), twinrand::Error>(())
/// ```
///
/// # Errors
/// If there is no such type, or the name is `np.float` or `np.int`, whose width would surprise someone.
pub fn dtype_named(text: &str) -> Result<DType> {
    let lower = text.to_lowercase();
    let name = match lower.split_once('.').unwrap_or(("torch", &lower)) {
        // NumPy reads these two as Python's types, which have 64 bits.
        ("torch", "float") => "f32".into(),
        ("torch", "int") => "i32".into(),
        // Only by its full name, since a byte is unsigned in PyTorch.
        ("np" | "numpy", "byte") => "i8".into(),
        ("torch" | "np" | "numpy", name) => rust_name(name),
        _ => String::new(),
    };
    let dtype = DType::ALL.iter().find(|dtype| dtype.name() == name);
    dtype.copied().ok_or_else(|| {
        let names: Vec<_> = DType::ALL.iter().map(|dtype| dtype.name()).collect();
        Error::Parameter {
            name: "the dtype",
            expected: "a type's name in Rust, PyTorch or NumPy",
            value: format!("{text:?} (the types are {})", names.join(", ")),
        }
    })
}

fn rust_name(name: &str) -> String {
    let name = match name {
        "bool_" => "bool",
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
