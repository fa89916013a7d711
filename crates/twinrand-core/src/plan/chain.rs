//! Spelling a transform once, as a type for the kernel lists and as a function for the library.

/// Each item lists a draw and the maps that follow it. A stage without a value is its type's default.
macro_rules! chains {
    ($(
        $(#[$doc:meta])*
        pub fn $build:ident<$($generic:ident: $bound:path),*>($($parameter:ident: $type:ty),*) -> $name:ident {
            $($stage:ty $(= $value:expr)?),+ $(,)?
        }
    )*) => {$(
        $(#[$doc])*
        pub type $name<$($generic),*> = chains!(@type $($stage),+);

        $(#[$doc])*
        #[inline]
        pub fn $build<$($generic: $bound),*>($($parameter: $type),*) -> $name<$($generic),*> {
            chains!(@value $(chains!(@stage $stage $(= $value)?)),+)
        }
    )*};
    (@type $chain:ty) => { $chain };
    (@type $chain:ty, $next:ty $(, $rest:ty)*) => {
        chains!(@type $crate::transform::Then<$chain, $next> $(, $rest)*)
    };
    (@value $chain:expr) => { $chain };
    (@value $chain:expr, $next:expr $(, $rest:expr)*) => {
        chains!(@value $crate::transform::Then($chain, $next) $(, $rest)*)
    };
    (@stage $stage:ty) => { <$stage>::default() };
    (@stage $stage:ty = $value:expr) => { $value };
}
