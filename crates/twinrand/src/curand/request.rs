//! What a call of the host API asks for.

requests! {
    /// A `curandGenerate…` call and its arguments, for [`Generator::fill`](super::Generator::fill). The
    /// generator's typed method of the same name has the details and the errors.
    ///
    /// A mean and a deviation are rounded to `f32`, unless the output is `f64`.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub enum Request {
        /// The generator's own words.
        Bits = bits -> U32,
        /// Values in (0, 1].
        Uniform = uniform -> F32,
        /// Normal values.
        Normal = normal -> F32 { mean: f64 = 0.0, std: f64 = 1.0 },
        /// The exponential of a normal.
        LogNormal = log_normal -> F32 { mean: f64 = 0.0, std: f64 = 1.0 },
        /// Poisson counts.
        Poisson = poisson -> U32 { rate: f64 = 1.0 },
    }
}
