//! The typed form of each operator.

use super::MtGenerator;
use crate::torch::Request;
use crate::{AnyInput, AnyView, Backend, Element, Float, Memory, Output, Result, Storable};

impl<B: Backend> MtGenerator<B> {
    scalar_methods!();
    shared_methods!();

    /// `normal_` on a tensor that is not row-major contiguous, such as a transposed or channels-last one,
    /// and so `randn_like` of it. PyTorch draws those differently. `out` is the tensor in memory order.
    ///
    /// # Errors
    /// Unless `std` is at least 0.
    pub fn normal_non_contiguous<T: Float>(
        &mut self,
        out: &mut (impl Output<B, T> + ?Sized),
        mean: f64,
        std: f64,
    ) -> Result<()> {
        self.fill(
            Request::NormalNonContiguous { mean, std },
            AnyView::new(out),
        )
    }

    /// `torch.bernoulli`, and `bernoulli_` with a tensor: each element is 1 with its own probability. For
    /// a [`Window`](crate::Window), `probabilities` holds the window's part. On a GPU it waits for a check
    /// of them.
    ///
    /// # Errors
    /// If a probability is NaN or outside [0, 1], or the lengths differ. PyTorch has no `u32` or `u64` form.
    #[doc(alias("torch.bernoulli", "bernoulli_"))]
    pub fn bernoulli_each<T: Storable, P: Float>(
        &mut self,
        out: &mut (impl Output<B, T> + ?Sized),
        probabilities: &(impl Memory<B, P> + ?Sized),
    ) -> Result<()> {
        let p = AnyInput::new(probabilities);
        self.fill(Request::BernoulliEach { p }, AnyView::new(out))
    }

    /// `torch.nn.functional.dropout` in training: multiplies each element by zero with probability `p`, and
    /// divides the others by `1 - p`. With `p` of 0 or 1 the generator does not move. For a
    /// [`Window`](crate::Window), `input` holds the window's part.
    ///
    /// # Errors
    /// If `p` is not from 0 to 1, or the lengths differ.
    #[doc(alias = "torch.dropout")]
    pub fn dropout<T: Float>(
        &mut self,
        out: &mut (impl Output<B, T> + ?Sized),
        input: &(impl Memory<B, T> + ?Sized),
        p: f64,
    ) -> Result<()> {
        let (input, width) = (AnyInput::new(input), None);
        self.fill(Request::Dropout { input, p, width }, AnyView::new(out))
    }

    /// `torch.native_dropout` in training: [`dropout`](Self::dropout) with its mask, which is 1 where an
    /// element is kept. Unlike that, it draws for every `p`, and it can round the scale differently.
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
    ) -> Result<()> {
        let (mask, input, width) = (AnyView::new(mask), AnyInput::new(input), None);
        self.fill(
            Request::NativeDropout {
                mask,
                input,
                p,
                width,
            },
            AnyView::new(out),
        )
    }

    /// `torch.randperm`: the numbers below the length of `out`, in a random order. It runs on the host, in
    /// 4 bytes of scratch memory for each element.
    ///
    /// It is Fisher and Yates's shuffle.
    ///
    /// # Errors
    /// - If `T` cannot hold all those numbers exactly. As in PyTorch, `bf16` is exempt, and rounds them.
    /// - If there are 2^32 or more. PyTorch has no `u32` or `u64` form.
    #[doc(alias = "torch.randperm")]
    pub fn randperm<T: Element>(&mut self, out: &mut (impl Memory<B, T> + ?Sized)) -> Result<()> {
        self.fill(Request::Randperm, AnyView::new(out))
    }

    /// `torch.multinomial` without replacement: from each of `rows` rows of `weights`, a row of `out` of
    /// distinct classes, in the order drawn. Ties fall as in PyTorch on Linux. The classes are ranked on
    /// the host, so on a GPU the call waits.
    ///
    /// Each class scores its weight over an exponential variate, and the highest scores win (Efraimidis and
    /// Spirakis, 2006).
    ///
    /// # Errors
    /// - If a weight is negative or not finite, or a row has none above 0.
    /// - Unless `rows` divides both lengths, with 1 <= samples <= classes <= 2^24.
    /// - If there are 2^32 weights or more.
    #[doc(alias("torch.multinomial", "Categorical"))]
    pub fn multinomial<T: Float>(
        &mut self,
        out: &mut (impl Memory<B, i64> + ?Sized),
        weights: &(impl Memory<B, T> + ?Sized),
        rows: usize,
    ) -> Result<()> {
        let (weights, rows) = (AnyInput::new(weights), rows as u64);
        self.fill(Request::Multinomial { weights, rows }, AnyView::new(out))
    }

    /// `torch.multinomial` with replacement.
    ///
    /// Each sample is the class in which a uniform falls, among the running sums of the normalised weights.
    ///
    /// # Errors
    /// As [`multinomial`](Self::multinomial), but there may be more samples than classes.
    #[doc(alias = "torch.multinomial")]
    pub fn multinomial_with_replacement<T: Float>(
        &mut self,
        out: &mut (impl Memory<B, i64> + ?Sized),
        weights: &(impl Memory<B, T> + ?Sized),
        rows: usize,
    ) -> Result<()> {
        let (weights, rows) = (AnyInput::new(weights), rows as u64);
        self.fill(
            Request::MultinomialWithReplacement { weights, rows },
            AnyView::new(out),
        )
    }

    /// `torch.poisson`: counts, each with its own rate, rounded to `T`. It runs on the host, so on a GPU the
    /// call waits.
    ///
    /// A count `k` from 0 up has probability `e^-rate rate^k / k!`. Below a rate of 10 it multiplies
    /// uniforms, as Knuth does, and from there it takes Hörmann's PTRS (1993).
    ///
    /// # Errors
    /// If a rate is negative or NaN, or the lengths differ.
    #[doc(alias = "torch.poisson")]
    pub fn poisson<T: Float>(
        &mut self,
        out: &mut (impl Memory<B, T> + ?Sized),
        rate: &(impl Memory<B, T> + ?Sized),
    ) -> Result<()> {
        let rate = AnyInput::new(rate);
        self.fill(Request::Poisson { rate }, AnyView::new(out))
    }

    /// `torch._standard_gamma`, which is behind `Gamma` in `torch.distributions`: gamma variates of scale 1,
    /// each with its own shape. No result is below `T`'s least normal number. It runs on the host, so on a
    /// GPU the call waits.
    ///
    /// The density is `x^(shape - 1) e^-x / Γ(shape)`, for `x` above 0. The method is Marsaglia and Tsang's
    /// (2000).
    ///
    /// # Errors
    /// If a shape is negative or NaN, or the lengths differ. PyTorch has only `f32` and `f64` forms.
    #[doc(alias("_standard_gamma", "Gamma"))]
    pub fn standard_gamma<T: Float>(
        &mut self,
        out: &mut (impl Memory<B, T> + ?Sized),
        shape: &(impl Memory<B, T> + ?Sized),
    ) -> Result<()> {
        let alpha = AnyInput::new(shape);
        self.fill(Request::Gamma { alpha }, AnyView::new(out))
    }

    /// `torch._sample_dirichlet`, which is behind `Dirichlet` and `Beta` in `torch.distributions`: in each of
    /// `rows` rows, gamma variates over their sum. It runs on the host, so on a GPU the call waits.
    ///
    /// # Errors
    /// As [`standard_gamma`](Self::standard_gamma), or if `rows` does not divide the length.
    #[doc(alias("_sample_dirichlet", "Beta"))]
    pub fn dirichlet<T: Float>(
        &mut self,
        out: &mut (impl Memory<B, T> + ?Sized),
        alpha: &(impl Memory<B, T> + ?Sized),
        rows: usize,
    ) -> Result<()> {
        let (alpha, rows) = (AnyInput::new(alpha), rows as u64);
        self.fill(Request::Dirichlet { alpha, rows }, AnyView::new(out))
    }

    /// `torch.binomial`: the successes in `count` trials of probability `p`. It runs on the host, so on a GPU
    /// the call waits.
    ///
    /// A result `k` is from 0 to `count`, with probability `C(count, k) p^k (1 - p)^(count - k)`. For a mean
    /// below 10 it counts geometric gaps, and otherwise takes Hörmann's BTRS (1993).
    ///
    /// # Errors
    /// If the lengths differ. PyTorch has only `f32` and `f64` forms.
    #[doc(alias = "torch.binomial")]
    pub fn binomial<T: Float>(
        &mut self,
        out: &mut (impl Memory<B, T> + ?Sized),
        count: &(impl Memory<B, T> + ?Sized),
        p: &(impl Memory<B, T> + ?Sized),
    ) -> Result<()> {
        let (count, p) = (AnyInput::new(count), AnyInput::new(p));
        self.fill(Request::Binomial { count, p }, AnyView::new(out))
    }

    /// `torch.nn.functional.rrelu` in training: multiplies each element that is not positive by a slope of
    /// its own, uniform between `lower` and `upper`. It runs on the host, so on a GPU the call waits.
    ///
    /// # Errors
    /// If a bound is not finite, `lower` is above `upper`, or the lengths differ. PyTorch has no `f16` form.
    #[doc(alias = "torch.rrelu")]
    pub fn rrelu<T: Float>(
        &mut self,
        out: &mut (impl Memory<B, T> + ?Sized),
        input: &(impl Memory<B, T> + ?Sized),
        lower: f64,
        upper: f64,
    ) -> Result<()> {
        let input = AnyInput::new(input);
        self.fill(
            Request::Rrelu {
                input,
                lower,
                upper,
            },
            AnyView::new(out),
        )
    }
}
