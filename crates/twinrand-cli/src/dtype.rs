//! Element types by name.

/// Evaluates the body with `$alias` naming the listed type that `$name` spells. Any other name is an
/// error.
#[macro_export]
macro_rules! with_dtype {
    ($name:expr, [$($type:ty),+], |$alias:ident| $body:expr) => {
        match &$name[..] {
            $(name if name == <$type as twinrand::Element>::DTYPE.name() => {
                type $alias = $type;
                $body
            })+
            name => Err(anyhow::anyhow!(
                "the dtype is {name:?}, but must be one of: {}",
                [$(<$type as twinrand::Element>::DTYPE.name()),+].join(", "),
            )),
        }
    };
}

/// [`with_dtype!`] over the floating-point types.
#[macro_export]
macro_rules! with_float {
    ($name:expr, |$alias:ident| $body:expr) => {
        $crate::with_dtype!($name, [twinrand::f16, twinrand::bf16, f32, f64], |$alias| {
            $body
        })
    };
}
