//! The `#[kernel]` attribute. Use it through `twinrand-kernel`.

use std::sync::atomic::{AtomicU32, Ordering};

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Error, FnArg, GenericArgument, ItemFn, MetaNameValue, PathArguments, ReturnType, Type};

/// `twinrand_build::Builder::embed` sets it to the path of the crate's PTX.
const PTX: &str = "TWINRAND_PTX";

/// Makes a function a kernel: an entry point on a GPU, and on a CPU a function that returns a `Kernel` to launch.
///
/// | Parameter | A launch passes | In the PTX |
/// |---|---|---|
/// | `&[T]` | `&memory` | an address and a `usize` length |
/// | `Global<T>` | `&mut memory` | the same |
/// | `*const T`, `*mut T` | `&memory`, `&mut memory` | an address |
/// | any other `T`, or `&T` for a large one | a `T`, which is `bytemuck::NoUninit` | the `T` |
///
/// Whoever calls the function of an `unsafe` kernel vouches for each launch of it. The entry point has the
/// function's name, unless `#[kernel(name = "…")]` gives another.
#[proc_macro_attribute]
pub fn kernel(
    options: proc_macro::TokenStream,
    item: proc_macro::TokenStream,
) -> proc_macro::TokenStream {
    let expanded = expand(options.into(), item.into());
    expanded.unwrap_or_else(Error::into_compile_error).into()
}

/// Calls the macro at this path with a name for a shared array that no other has. NVPTX's assembly cannot name a
/// static, and a source line is not unique inside a macro.
#[doc(hidden)]
#[proc_macro]
pub fn with_unique_name(path: proc_macro::TokenStream) -> proc_macro::TokenStream {
    static ARRAYS: AtomicU32 = AtomicU32::new(0);

    let krate = std::env::var("CARGO_CRATE_NAME").unwrap_or_default();
    let name = format!("shared_{krate}_{}", ARRAYS.fetch_add(1, Ordering::Relaxed));
    let path = TokenStream::from(path);
    quote!(#path!(#name);).into()
}

/// One parameter, as each side sees it.
struct Parameter {
    /// Its place in the `Kernel`'s type.
    kind: TokenStream,
    /// The entry point's parameters that carry it.
    carriers: TokenStream,
    /// Its value, made from those.
    value: TokenStream,
}

impl Parameter {
    fn new(index: usize, declared: &Type) -> syn::Result<Self> {
        let [first, len] = ["argument", "len"]
            .map(|name| format_ident!("{name}_{index}", span = Span::mixed_site()));
        let whole = |kind| Self {
            kind,
            carriers: quote!(#first: #declared,),
            value: quote!(#first),
        };
        match declared {
            Type::Group(group) => Self::new(index, &group.elem),
            Type::Ptr(_) => Ok(whole(quote!(#declared))),
            Type::Reference(reference) => match (&*reference.elem, reference.mutability) {
                (Type::Slice(syn::TypeSlice { elem, .. }), None) => Ok(Self {
                    kind: quote!(&'static [#elem]),
                    carriers: quote!(#first: *const #elem, #len: usize,),
                    value: quote!(::twinrand_kernel::entry::slice(&#first, #len)),
                }),
                (_, Some(_)) => refuse(
                    declared,
                    "every thread would hold this `&mut`: take a `Global<T>`",
                ),
                (referent, None) => Ok(Self {
                    kind: quote!(::twinrand_kernel::cpu::Value<#referent>),
                    carriers: quote!(#first: #referent,),
                    value: quote!(&#first),
                }),
            },
            _ => Ok(match element_of_global(declared) {
                Some(element) => Self {
                    kind: quote!(::twinrand_kernel::Global<'static, #element>),
                    carriers: quote!(#first: *mut #element, #len: usize,),
                    value: quote!(::twinrand_kernel::entry::global(&#first, #len)),
                },
                None => whole(quote!(::twinrand_kernel::cpu::Value<#declared>)),
            }),
        }
    }
}

fn element_of_global(declared: &Type) -> Option<&GenericArgument> {
    let Type::Path(path) = declared else {
        return None;
    };
    let last = path.path.segments.last()?;
    match &last.arguments {
        PathArguments::AngleBracketed(list) if last.ident == "Global" => list.args.last(),
        _ => None,
    }
}

fn refuse<T>(place: impl ToTokens, reason: &str) -> syn::Result<T> {
    Err(Error::new_spanned(place, reason))
}

fn expand(options: TokenStream, item: TokenStream) -> syn::Result<TokenStream> {
    let ItemFn {
        attrs,
        vis,
        sig,
        block,
    } = syn::parse2(item)?;
    if !sig.generics.params.is_empty() {
        return refuse(
            &sig.generics,
            "a kernel cannot be generic: call a generic function from it",
        );
    }
    if sig.asyncness.is_some() || !matches!(sig.output, ReturnType::Default) {
        return refuse(
            &sig,
            "a kernel returns nothing: write its results to a `Global<T>`",
        );
    }
    let (name, unsafety) = (&sig.ident, sig.unsafety);
    let symbol = if options.is_empty() {
        syn::ext::IdentExt::unraw(name)
            .to_string()
            .into_token_stream()
    } else {
        match syn::parse2::<MetaNameValue>(options)? {
            option if option.path.is_ident("name") => option.value.into_token_stream(),
            other => return refuse(other, "the only option is `name`"),
        }
    };
    let parameter = |(index, input): (usize, &FnArg)| match input {
        FnArg::Typed(typed) => Parameter::new(index, &typed.ty),
        FnArg::Receiver(_) => refuse(input, "a kernel cannot be a method"),
    };
    let parameters = sig.inputs.iter().enumerate().map(parameter);
    let parameters = parameters.collect::<syn::Result<Vec<_>>>()?;
    let kinds = parameters.iter().map(|it| &it.kind);
    let carriers = parameters.iter().map(|it| &it.carriers);
    let values = parameters.iter().map(|it| &it.value);
    let ptx = match std::env::var_os(PTX) {
        Some(_) => quote!(Some(include_str!(env!(#PTX)))),
        None => quote!(None),
    };
    Ok(quote! {
        ::twinrand_kernel::entry_point! {
            #(#attrs)* #vis fn #name(#(#carriers)*) [#unsafety] -> (#(#kinds,)*);
            symbol = #symbol, ptx = #ptx, call = #name(#(#values),*),
            #[inline(always)] #sig #block
        }
    })
}

#[test]
fn what_cannot_be_a_kernel_is_told_why() {
    for (item, advice) in [
        (
            quote!(
                fn k(out: &mut [f32]) {}
            ),
            "take a `Global<T>`",
        ),
        (
            quote!(
                fn k<T>(value: T) {}
            ),
            "cannot be generic",
        ),
        (
            quote!(
                fn k() -> u32 {
                    1
                }
            ),
            "returns nothing",
        ),
    ] {
        let error = expand(quote!(), item).unwrap_err().to_string();
        assert!(error.contains(advice), "{error}");
    }
}
