//! The form in which each operator's typed method is declared.

/// Gives generators typed methods, each of which makes their `Request` and calls `fill`.
///
/// After the output's element type come the request's fields, each with how it is passed: a tensor to `read` or
/// `write`, a `number`, or `some` value of an optional field. Fields with a fixed value follow the variant.
macro_rules! methods {
    (impl [$($generator:ty),+] $methods:tt) => {
        $(impl $generator { methods!(@each $methods); })+
    };
    (@each {$(
        $(#[$doc:meta])*
        fn $name:ident $(<$($element:ident: $bound:ident),+>)? (out: $out:ty $(, $field:ident: $how:ident $type:ty)*)
            => $variant:ident $({ $($fixed:tt)* })?;
    )+}) => {$(
        $(#[$doc])*
        pub fn $name $(<$($element: $crate::$bound),+>)? (
            &mut self,
            out: methods!(@type write $out),
            $($field: methods!(@type $how $type)),*
        ) -> Result<()> {
            let request = Request::$variant { $($field: methods!(@field $how $field),)* $($($fixed)*)? };
            self.fill(request, AnyView::new(out))
        }
    )+};
    (@type read $element:ty) => { &(impl $crate::Memory<$element> + ?Sized) };
    (@type write $element:ty) => { &mut (impl $crate::Memory<$element> + ?Sized) };
    (@type $how:ident $type:ty) => { $type };
    (@field read $tensor:ident) => { AnyInput::new($tensor) };
    (@field write $tensor:ident) => { AnyView::new($tensor) };
    (@field number $number:ident) => { $number as _ };
    (@field some $value:ident) => { Some($value) };
}
