//! The typed methods with tensors or options that are the same for both of PyTorch's generators.

macro_rules! shared_methods {
    () => {
        /// `random_()`, or with `low`, `random_(low, None)`: integers from 0 or `low` up to the greatest that
        /// `T` holds without a gap. From `i64::MIN` they are any `i64`, rounded to `T`.
        ///
        /// # Errors
        /// If `low` is outside that range. PyTorch has no `u32` or `u64` form.
        #[doc(alias = "random_")]
        pub fn random<T: $crate::Storable>(
            &mut self,
            out: &mut (impl $crate::Output<B, T> + ?Sized),
            low: Option<i64>,
        ) -> $crate::Result<()> {
            self.fill($crate::torch::Request::Random { low }, $crate::AnyView::new(out))
        }

        /// `dropout` with `inplace=True`, in training. The CUDA generator's mask is not that of
        /// [`dropout`](Self::dropout). With `p` of 0 or 1 the generator does not move.
        ///
        /// # Errors
        /// Unless `p` is from 0 to 1.
        #[doc(alias = "dropout_")]
        pub fn dropout_in_place<T: $crate::Float>(
            &mut self,
            tensor: &mut (impl $crate::Output<B, T> + ?Sized),
            p: f64,
        ) -> $crate::Result<()> {
            let (out, input) = $crate::AnyView::new(tensor).in_place();
            self.fill($crate::torch::Request::DropoutInPlace { input, p }, out)
        }

        shared_methods! {
            /// `torch.normal` with two tensors: a standard normal times `std` plus `mean`, each step rounded
            /// to `T`. On a GPU it waits for a check of `std`, except while a CUDA graph is being captured.
            ///
            /// # Errors
            /// If an element of `std` is negative or NaN, or the lengths differ.
            #[doc(alias = "torch.normal")]
            normal_each(mean, std;) => NormalEach;
            /// `torch.normal` with a tensor of means and one `std`.
            ///
            /// # Errors
            /// Unless `std` is at least 0, and the lengths agree.
            #[doc(alias = "torch.normal")]
            normal_each_mean(mean; std: f64) => NormalEachMean;
            /// `torch.normal` with a tensor `std` and one `mean`.
            ///
            /// # Errors
            /// As [`normal_each`](Self::normal_each).
            #[doc(alias = "torch.normal")]
            normal_each_std(std; mean: f64) => NormalEachStd;
            /// `dropout1d`, `dropout2d` and `dropout3d` in training: [`dropout`](Self::dropout) of whole
            /// channels, each of which is `channel_len` neighbouring elements.
            ///
            /// # Errors
            /// Unless `p` is from 0 to 1, the lengths agree, and the tensor is a whole number of channels.
            #[doc(alias("dropout1d", "dropout2d", "dropout3d"))]
            feature_dropout(input; p: f64, channel_len: usize) => FeatureDropout;
            /// `feature_alpha_dropout` in training, or with a `channel_len` of 1, `alpha_dropout`: the
            /// dropout that keeps the mean and the variance of a SELU's output.
            ///
            /// A dropped element becomes SELU's lower limit, and an affine map then restores both (Klambauer
            /// and others, 2017).
            ///
            /// # Errors
            /// As [`feature_dropout`](Self::feature_dropout).
            #[doc(alias("feature_alpha_dropout", "AlphaDropout"))]
            alpha_dropout(input; p: f64, channel_len: usize) => AlphaDropout;
        }
    };
    ($(
        $(#[$doc:meta])*
        $name:ident($($tensor:ident),+; $($number:ident: $type:ty),*) => $variant:ident;
    )+) => {$(
        $(#[$doc])*
        ///
        /// # Windows
        /// For a [`Window`](crate::Window), a tensor holds the window's part.
        pub fn $name<T: $crate::Float>(
            &mut self,
            out: &mut (impl $crate::Output<B, T> + ?Sized),
            $($tensor: &(impl $crate::Memory<B, T> + ?Sized),)+
            $($number: $type),*
        ) -> $crate::Result<()> {
            let request = $crate::torch::Request::$variant {
                $($tensor: $crate::AnyInput::new($tensor),)+
                $($number: $number as _),*
            };
            self.fill(request, $crate::AnyView::new(out))
        }
    )+};
}
