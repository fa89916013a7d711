// The cudarc example of the released docs/interop.md.
{
    let mut rng = curand::Generator::philox(Cuda::new(0)?, 1234);
    let mut slice = stream.alloc_zeros::<f32>(1 << 20)?;
    rng.normal(&mut slice, 0.0, 1.0)?;
    let values = stream.clone_dtoh(&slice)?;
    values
}
