//! Fills a cudarc slice on cudarc's own stream: `cargo run -p ecosystem --example cudarc --features cuda`.

use cudarc::driver::{CudaContext, DevicePtrMut};
use twinrand::{Cpu, Cuda, View, curand};

const LEN: usize = 1 << 20;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let stream = CudaContext::new(0)?.new_stream()?;
    let mut slice = stream.alloc_zeros::<f32>(LEN)?;

    // SAFETY: the stream outlives the back end, and all that uses the slice is enqueued on it.
    let gpu = unsafe { Cuda::new(0)?.on_raw_stream(stream.cu_stream().cast())? };
    let mut rng = curand::Generator::philox(gpu, 1234);
    {
        // When the guard drops, cudarc records that this stream has written the slice.
        let (address, _guard) = slice.device_ptr_mut(&stream);
        // SAFETY: the slice has `LEN` elements, and cudarc frees it in stream order.
        rng.normal(
            &mut unsafe { View::<_, f32>::from_raw_parts(address, LEN) },
            0.0,
            1.0,
        )?;
    }
    let values = stream.clone_dtoh(&slice)?;
    stream.synchronize()?;

    let mut twin = vec![0.0f32; LEN];
    curand::Generator::philox(Cpu::new(), 1234).normal(&mut twin, 0.0, 1.0)?;
    assert!(
        values
            .iter()
            .zip(&twin)
            .all(|(a, b)| a.to_bits() == b.to_bits())
    );
    println!("cudarc's slice starts {:?}, as on the CPU", &values[..3]);
    Ok(())
}
