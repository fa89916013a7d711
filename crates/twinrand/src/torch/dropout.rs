//! The fused dropout kernel.

use twinrand_core::plan::Span;
use twinrand_core::plan::any_span::AnySpan;
use twinrand_core::plan::order::grid::GridZip;
use twinrand_core::plan::torch::dropout::Dropout;

use super::fill::run_zip;
use super::stream::Operation;
use super::{Generator, Release, Request};
use crate::error::{require, require_len, require_same_type, require_type};
use crate::memory::{Arranged, Call, Order, Target};
use crate::{AnyInput, AnyView, Backend, DType, Float, Memory, Output, Result, bf16, f16};

/// How many elements a thread of PyTorch's dropout takes at a time, which decides the mask.
///
/// PyTorch derives it from the input's type, length and address. Here it is a parameter, so that the
/// address of your memory changes nothing. The functions here give the choice of releases from 2.7 on, and
/// [`Release::dropout_width`] that of any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum VectorWidth {
    /// For an odd length or address, and for an input that is not dense.
    One = 1,
    /// The usual one for `f64`.
    Two = 2,
    /// The usual one for `f32`.
    Four = 4,
    /// The usual one for `f16` and `bf16`.
    Eight = 8,
}

field!('a, Option<VectorWidth>, Integer, "1, 2, 4 or 8",
    Integer(1) => Some(Some(VectorWidth::One)), Integer(2) => Some(Some(VectorWidth::Two)),
    Integer(4) => Some(Some(VectorWidth::Four)), Integer(8) => Some(Some(VectorWidth::Eight)));

impl VectorWidth {
    /// PyTorch's choice for a tensor of `len` elements that has an allocation of its own.
    pub fn aligned<T: Float>(len: u64) -> Self {
        Self::at_address::<T>(len, 0)
    }

    /// PyTorch's choice for a dense tensor of `len` elements whose `data_ptr()` is `address`.
    pub fn at_address<T: Float>(len: u64, address: u64) -> Self {
        Self::for_tensor(T::DTYPE, len, address)
    }

    /// [`at_address`](Self::at_address) for a type that is known only at run time.
    pub fn for_tensor(dtype: DType, len: u64, address: u64) -> Self {
        Release::default().dropout_width(dtype, len, address)
    }
}

impl<B: Backend> Generator<B> {
    /// `torch.nn.functional.dropout` in training: zeroes each element with probability `p`, and divides
    /// the others by `1 - p`. With `p` of 0 or 1 the generator does not move.
    ///
    /// For a [`Window`](crate::Window), `input` holds the window's part, and `width` is the whole
    /// tensor's.
    ///
    /// ```
    /// use twinrand::torch::{Generator, VectorWidth};
    /// use twinrand::{Card, Cpu};
    ///
    /// let (input, mut out) = ([1.0f32; 64], [0.0; 64]);
    /// let mut rng = Generator::new(Cpu::new(), 42, Card::A100);
    /// rng.dropout(&mut out, &input, 0.5, VectorWidth::aligned::<f32>(64))?;
    /// assert!(out.iter().all(|&x| x == 0.0 || x == 2.0));
    /// # Ok::<(), twinrand::Error>(())
    /// ```
    ///
    /// # Errors
    /// If `p` is not from 0 to 1, the lengths differ, or PyTorch has no such width for this type and length.
    #[doc(alias = "torch.dropout")]
    pub fn dropout<T: Float>(
        &mut self,
        out: &mut (impl Output<B, T> + ?Sized),
        input: &(impl Memory<B, T> + ?Sized),
        p: f64,
        width: VectorWidth,
    ) -> Result<()> {
        let (input, width) = (AnyInput::new(input), Some(width));
        self.fill(Request::Dropout { input, p, width }, AnyView::new(out))
    }

    /// `torch.native_dropout` in training: [`dropout`](Self::dropout) with its mask, which is 1 where an
    /// element is kept. Unlike that, it draws when `p` is 0, and gives +0 everywhere when `p` is 1.
    ///
    /// # Errors
    /// As [`dropout`](Self::dropout).
    #[doc(alias = "torch.native_dropout")]
    pub fn native_dropout<T: Float>(
        &mut self,
        out: &mut (impl Output<B, T> + ?Sized),
        mask: &mut (impl Memory<B, u8> + ?Sized),
        input: &(impl Memory<B, T> + ?Sized),
        p: f64,
        width: VectorWidth,
    ) -> Result<()> {
        let request = Request::NativeDropout {
            mask: AnyView::new(mask),
            input: AnyInput::new(input),
            p,
            width: Some(width),
        };
        self.fill(request, AnyView::new(out))
    }
}

impl<'a> Operation<'a> {
    /// With a mask it is `native_dropout`.
    pub fn dropout(
        &mut self,
        out: AnyView<'a>,
        mask: Option<AnyView<'a>>,
        input: AnyInput<'a>,
        p: f64,
        width: Option<VectorWidth>,
    ) -> Result<u64> {
        let width = width.unwrap_or_else(|| match out.is_whole() && !input.is_dense() {
            true => VectorWidth::One,
            false => self.release.dropout_width(out.dtype(), out.total(), 0),
        });
        // Only PyTorch's kernel without vectors finds an element by its coordinates.
        let order = match width {
            VectorWidth::One => Order::Logical,
            _ => Order::MemoryOf(1),
        };
        mask.iter().try_for_each(require_mask_type)?;
        let mask = mask.map(|mask| ("the mask", mask));
        let Arranged {
            target,
            others: [input, mask],
            walk,
            ..
        } = self
            .call
            .arrange(out, &[("the input", input)], mask, order)?;
        let (Target { out, start, total }, walk) = (target, walk.as_deref());
        let input = input.expect("it was lent");
        require_same_type("the input", input.dtype, out.dtype)?;
        let expected =
            "a divisor of the length, and at most 16 bytes, or 4 elements before release 2.7";
        let fits = total.is_multiple_of(width as u64)
            && width as u64 <= self.release.widest_dropout(out.dtype);
        require(fits, "the vector width", expected, width as u32)?;

        let copies = p == 0.0 && mask.is_none();
        let threads = self.card.threads_for(total);
        let whole_blocks = self.release.dropout_uses_whole_blocks();
        match mask {
            _ if out.len == 0 => {}
            Some(mask) if p == 1.0 => {
                self.call.clear_tensor(out, walk, 0)?;
                self.call.clear_tensor(mask, walk, 2)?;
            }
            _ => with_dtype!("dropout", out.dtype, [f16, bf16, f32, f64], |E| {
                run_zip(
                    &mut self.call,
                    walk,
                    GridZip {
                        key: self.key,
                        threads,
                        width: width as u32,
                        whole_blocks,
                        start,
                        input: input.span(),
                        out: out.span(),
                        mask: mask.map_or(Span::EMPTY, AnySpan::bits),
                        zip: if copies {
                            Dropout::<E>::IDENTITY
                        } else {
                            Dropout::new(p)
                        },
                    },
                )
            })?,
        }
        // Otherwise `dropout_cuda` counts on four values a round whatever the width, and can read past that.
        let round = if whole_blocks { 4.max(width as u64) } else { 4 };
        let words = round * total.div_ceil(round * u64::from(threads));
        Ok(if copies || p == 1.0 { 0 } else { words })
    }
}

fn require_mask_type(mask: &AnyView) -> Result<()> {
    require_type(
        "the mask",
        mask.dtype(),
        "bool or u8",
        &[DType::Bool, DType::U8],
    )
}

/// Lends `native_dropout`'s mask of `len` neighbouring elements to the call.
pub(super) fn lend_mask<'a>(call: &mut Call<'a>, mask: AnyView<'a>, len: u64) -> Result<Span<u8>> {
    require_mask_type(&mask)?;
    require_len("the mask", mask.len() as u64, len)?;
    Ok(call.output("the mask", mask)?.bits())
}
