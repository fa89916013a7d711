//! Requests by name, for a command line, a file format or another language.
//!
//! Each family has a `Request` enum. Its `OPERATORS` describe the variants, and its `from_arguments` makes
//! one from names and values. So a binding keeps no list of operators or parameters of its own.
//!
//! ```
//! use twinrand::request::Argument;
//! use twinrand::torch::Request;
//!
//! let cauchy = Request::OPERATORS.iter().find(|operator| operator.name == "cauchy").unwrap();
//! assert_eq!(cauchy.parameters[1].name, "sigma");
//!
//! let request = Request::from_arguments("cauchy", vec![("sigma", Argument::Real(2.5))])?;
//! assert!(matches!(request, Request::Cauchy { median: 0.0, sigma: 2.5 }));
//! # Ok::<(), twinrand::Error>(())
//! ```

mod dtype_names;
#[macro_use]
mod methods;

pub use dtype_names::dtype_named;

use crate::{AnyInput, AnyView, DType, Error, Result};

/// One variant of a family's `Request`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Operator {
    /// In snake case.
    pub name: &'static str,
    /// One line that says what it makes.
    pub summary: &'static str,
    /// The element type to give it when a user names none.
    pub usual_dtype: DType,
    /// The variant's fields.
    pub parameters: &'static [Parameter],
}

/// One field of a request.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Parameter {
    /// The field's name.
    pub name: &'static str,
    /// What it takes.
    pub kind: Kind,
    /// The value that it has when it is left out, as Rust spells it. Without one it is required.
    pub default: Option<&'static str>,
}

/// What a [`Parameter`] takes. Each variant has its [`Argument`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Kind {
    /// A number. An integer will do.
    Real,
    /// A whole number.
    Integer,
    /// True or false.
    Flag,
    /// A tensor that is read.
    Input,
    /// A further tensor that is written.
    Output,
}

/// The value of a [`Parameter`].
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "`Kind` has the same variants")]
pub enum Argument<'a> {
    Real(f64),
    Integer(i128),
    Flag(bool),
    Input(AnyInput<'a>),
    Output(AnyView<'a>),
}

impl Argument<'_> {
    fn describe(&self) -> String {
        match self {
            Self::Real(value) => format!("{value:?}"),
            Self::Integer(value) => value.to_string(),
            Self::Flag(value) => value.to_string(),
            Self::Input(_) | Self::Output(_) => "a tensor".into(),
        }
    }
}

/// The type of a request's field.
pub(crate) trait Field<'a>: Sized {
    const KIND: Kind;
    const EXPECTED: &'static str;

    fn from_argument(argument: Argument<'a>) -> Option<Self>;
}

/// Implements [`Field`]: the type, its kind, its values in words, and the arms that make it.
macro_rules! field {
    ($life:lifetime, $type:ty, $kind:ident, $expected:literal, $($arms:tt)*) => {
        impl<$life> $crate::request::Field<$life> for $type {
            const KIND: $crate::request::Kind = $crate::request::Kind::$kind;
            const EXPECTED: &'static str = $expected;

            fn from_argument(argument: $crate::request::Argument<$life>) -> Option<Self> {
                use $crate::request::Argument::*;
                match argument {
                    $($arms)*,
                    _ => None,
                }
            }
        }
    };
}

field!('a, f64, Real, "a number", Real(value) => Some(value), Integer(value) => Some(value as f64));
// A decimal is read as f64 and then rounded, as in the originals' own front ends.
field!('a, f32, Real, "a number", Real(value) => Some(value as f32), Integer(value) => Some(value as f64 as f32));
field!('a, i64, Integer, "an integer from -2^63 to 2^63 - 1", Integer(value) => value.try_into().ok());
field!('a, Option<i64>, Integer, "an integer from -2^63 to 2^63 - 1", Integer(value) => value.try_into().ok().map(Some));
field!('a, u64, Integer, "an integer from 0 to 2^64 - 1", Integer(value) => value.try_into().ok());
field!('a, Option<u32>, Integer, "an integer below 2^32, or a negative one for none",
    Integer(..0) => Some(None), Integer(value) => value.try_into().ok().map(Some));
field!('a, AnyInput<'a>, Input, "a tensor", Input(tensor) => Some(tensor));
field!('a, AnyView<'a>, Output, "a tensor to write", Output(tensor) => Some(tensor));

/// Takes a field's value out of the arguments.
pub(crate) fn take<'a, T: Field<'a>>(
    arguments: &mut Vec<(&str, Argument<'a>)>,
    name: &'static str,
    default: Option<T>,
) -> Result<T> {
    let refusal = |value| Error::Parameter {
        name,
        expected: T::EXPECTED,
        value,
    };
    let Some(place) = arguments.iter().position(|&(given, _)| given == name) else {
        return default.ok_or_else(|| refusal("missing".into()));
    };
    let (_, argument) = arguments.remove(place);
    let value = argument.describe();
    T::from_argument(argument).ok_or_else(|| refusal(value))
}

/// Declares a family's `Request`, with its `OPERATORS` and its `from_arguments`. A variant has its name,
/// its usual element type, and its fields with any defaults. The first line of its doc is its summary.
macro_rules! requests {
    (
        $(#[$meta:meta])*
        pub enum Request $(<$life:lifetime>)? {$(
            #[doc = $summary:literal]
            $(#[$more:meta])*
            $variant:ident = $name:ident -> $usual:ident $({
                $($field:ident: $type:ty $(= $default:expr)?),+ $(,)?
            })?,
        )+}
    ) => {
        $(#[$meta])*
        #[non_exhaustive]
        #[allow(missing_docs, reason = "each variant's doc explains its fields")]
        pub enum Request $(<$life>)? {$(
            #[doc = $summary]
            $(#[$more])*
            $variant $({ $($field: $type),+ })?,
        )+}

        impl $(<$life>)? Request $(<$life>)? {
            /// Every variant, by name.
            pub const OPERATORS: &'static [$crate::request::Operator] = &[$($crate::request::Operator {
                name: stringify!($name),
                summary: $summary.trim_ascii(),
                usual_dtype: $crate::DType::$usual,
                parameters: &[$($($crate::request::Parameter {
                    name: stringify!($field),
                    kind: <$type as $crate::request::Field>::KIND,
                    default: requests!(@option $(stringify!($default))?),
                }),+)?],
            }),+];

            /// The request of one of the [`OPERATORS`](Self::OPERATORS). Its values are checked when it
            /// is used.
            ///
            /// # Errors
            /// If there is no such operator, or an argument is unknown, repeated, of the wrong kind, or
            /// missing where it has no default.
            pub fn from_arguments(
                operator: &str,
                mut arguments: Vec<(&str, $crate::request::Argument<$($life)?>)>,
            ) -> $crate::Result<Self> {
                let (request, takes) = match operator {
                    $(stringify!($name) => (
                        Self::$variant $({$(
                            $field: $crate::request::take(&mut arguments, stringify!($field), requests!(@option $($default)?))?,
                        )+})?,
                        requests!(@takes $name $($($field)+)?),
                    ),)+
                    _ => return Err($crate::Error::Parameter {
                        name: "the operator",
                        expected: concat!("one of", $(" `", stringify!($name), "`",)+),
                        value: format!("{operator:?}"),
                    }),
                };
                if let Some((extra, _)) = arguments.first() {
                    $crate::error::require(false, "each argument", takes, extra)?;
                }
                Ok(request)
            }

            /// The name of this request's operator.
            pub fn name(&self) -> &'static str {
                match self {
                    $(Self::$variant { .. } => stringify!($name),)+
                }
            }
        }
    };
    (@option) => { None };
    (@option $value:expr) => { Some($value) };
    (@takes $name:ident) => { concat!("left out, since ", stringify!($name), " takes none") };
    (@takes $name:ident $($field:ident)+) => {
        concat!("given once, and one that ", stringify!($name), " takes:" $(, " `", stringify!($field), "`")+)
    };
}

/// The methods that every generator with a `fill` has besides. `$workspace` is the path to its workspace.
macro_rules! beside_fill {
    ($request:ty, $($workspace:ident).+) => {
        /// [`fill`](Self::fill) into a new buffer of `len` elements on the generator's device.
        ///
        /// # Errors
        /// As `fill`, and if memory runs out.
        pub fn sample<T: $crate::Storable>(&mut self, request: $request, len: usize) -> $crate::Result<$crate::Buffer<T>> {
            let mut out = $crate::Buffer::zeros(self.$($workspace).+.device().clone(), len)?;
            self.fill(request, $crate::AnyView::new(&mut out))?;
            Ok(out)
        }

        /// [`fill`](Self::fill) into a new `Vec` of `len` elements. On a GPU it waits for them.
        ///
        /// # Errors
        /// As `fill`, and if memory runs out.
        pub fn sample_vec<T: $crate::Storable>(&mut self, request: $request, len: usize) -> $crate::Result<Vec<T>> {
            let device = self.$($workspace).+.device().clone();
            $crate::memory::filled_vec(&device, len, |out| self.fill(request, out))
        }

        /// Goes on with `device`, which is another stream of the same CUDA context, or a [`Cpu`](crate::Cpu)
        /// with other settings. The generator keeps what it has set up, and its later fills run after its
        /// earlier ones without the host waiting. The old stream must still exist.
        ///
        /// A move onto a stream that is being captured does wait, since a graph cannot follow other work.
        ///
        /// # Errors
        /// If `device` is another device or context. `state` and `resume` reach those.
        pub fn move_to(&mut self, device: impl Into<$crate::Device>) -> $crate::Result<()> {
            self.$($workspace).+.move_to(device.into())
        }
    };
}
