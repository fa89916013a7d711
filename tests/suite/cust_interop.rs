//! cust's memory, streams and contexts.

use cust::context::legacy;
use cust::prelude::*;
use twinrand::curand::Generator;
use twinrand::{Backend, Cpu, Cuda, Error, View, bf16, megengine};
use twinrand_tests::harness::Suite;
use twinrand_tests::{assert_same_bits, filled, register};

pub fn register(suite: &mut Suite) {
    register!(
        suite.on_gpu,
        Nothing,
        [
            custs_reads_come_after_a_fill,
            a_buffer_may_be_dropped_right_after_a_fill,
            a_back_end_may_be_dropped_right_after_a_fill,
            one_slice_is_not_two_outputs,
            another_context_is_filled_only_on_its_own_stream,
            threads_with_their_own_streams_give_their_solo_results,
        ]
    );
    register!(
        suite.alone_on_gpu,
        Nothing,
        [a_new_context_at_an_old_address_gets_its_own_kernels]
    );
}

fn custs_reads_come_after_a_fill(_: Cuda) {
    let n = 1 << 24;
    let (mut rng, mut twin) = (
        Generator::philox(Cuda::new(0).unwrap(), 1),
        Generator::philox(Cpu::new(), 1),
    );
    let mut floats = DeviceBuffer::<f32>::zeroed(n).unwrap();
    rng.uniform(&mut floats).unwrap();
    assert_same_bits(
        &floats.as_host_vec().unwrap(),
        &filled(&Cpu::new(), n, 0, |out| twin.uniform(out)),
        "a buffer",
    );

    let words = DeviceBuffer::<u16>::zeroed(100).unwrap();
    rng.normal(
        &mut View::new(&mut words.index(1..99)).cast::<bf16>(),
        0.0,
        1.0,
    )
    .unwrap();
    let expected: Vec<bf16> = filled(&Cpu::new(), 98, 0, |out| twin.normal(out, 0.0, 1.0));
    assert_eq!(
        words.as_host_vec().unwrap(),
        [&[0], bytemuck::cast_slice(&expected), &[0u16]].concat()
    );
}

fn a_buffer_may_be_dropped_right_after_a_fill(_: Cuda) {
    let gpu = Cuda::new(0).unwrap();
    let mut rng = Generator::xorwow(gpu.clone(), 1);
    for _ in 0..3 {
        rng.normal(&mut DeviceBuffer::<f64>::zeroed(1 << 22).unwrap(), 0.0, 1.0)
            .unwrap();
        let reused = gpu.zeros::<u64>(1 << 22).unwrap();
        assert!(gpu.download(&reused).unwrap().iter().all(|&word| word == 0));
    }
}

fn a_back_end_may_be_dropped_right_after_a_fill(_: Cuda) {
    const LEN: usize = 1 << 22;
    let _current = Cuda::new(0).unwrap();
    let stream = Stream::new(StreamFlags::NON_BLOCKING, None).unwrap();
    // SAFETY: the buffer is read after the fills have written all of it.
    let mut out = unsafe { DeviceBuffer::<f64>::uninitialized(LEN) }.unwrap();
    // SAFETY: the stream is dropped last, and the buffer is read after the wait.
    let gpu = unsafe { Cuda::new(0).unwrap().on_stream(&stream) }.unwrap();
    // Philox owns no memory, so dropping it waits for nothing while the fills are queued.
    let mut rng = Generator::philox(gpu, 1);
    for _ in 0..100 {
        rng.normal(&mut out, 0.0, 1.0).unwrap();
    }
    let last = rng.state().unwrap();
    rng.normal(&mut out, 0.0, 1.0).unwrap();
    drop(rng);
    stream.synchronize().unwrap();

    let mut twin = Generator::resume(Cpu::new(), &last).unwrap();
    let expected = filled(&Cpu::new(), LEN, 0, |out| twin.normal(out, 0.0, 1.0));
    assert_same_bits(&out.as_host_vec().unwrap(), &expected, "the last fill");
}

fn another_context_is_filled_only_on_its_own_stream(gpu: Cuda) {
    const LEN: usize = 300_001;
    let device = cust::device::Device::get_device(0).unwrap();
    let _context = legacy::Context::create_and_push(legacy::ContextFlags::empty(), device).unwrap();
    let stream = Stream::new(StreamFlags::DEFAULT, None).unwrap();
    let mut out = DeviceBuffer::<f32>::zeroed(LEN).unwrap();
    let refusal = Generator::xorwow(gpu.clone(), 1).uniform(&mut out);
    assert_eq!(refusal, Err(Error::WrongContext));

    // SAFETY: the stream and its context are dropped last, and the buffer is read after the wait.
    let theirs = unsafe { gpu.on_stream(&stream) }.unwrap();
    Generator::xorwow(theirs.clone(), 1)
        .uniform(&mut out)
        .unwrap();
    theirs.synchronize().unwrap();
    let expected = filled(&Cpu::new(), LEN, 0, |out| {
        Generator::xorwow(Cpu::new(), 1).uniform(out)
    });
    assert_same_bits(&out.as_host_vec().unwrap(), &expected, "their buffer");
}

fn threads_with_their_own_streams_give_their_solo_results(_: Cuda) {
    fn run(backend: &impl Backend) -> Vec<f32> {
        let mut rngs = [Generator::philox, Generator::xorwow].map(|new| new(backend.clone(), 42));
        (0..8)
            .flat_map(|call| {
                filled(backend, 300_000 + call, 0, |out| {
                    rngs[call % 2].uniform(out)
                })
            })
            .collect()
    }
    let solo = run(&Cpu::new());
    std::thread::scope(|scope| {
        for thread in 0..6 {
            let solo = &solo;
            scope.spawn(move || {
                let default = Cuda::new(0).unwrap();
                let stream = Stream::new(StreamFlags::NON_BLOCKING, None).unwrap();
                // SAFETY: the stream is dropped last, and each buffer is used on it alone.
                let gpu = unsafe { default.on_stream(&stream) }.unwrap();
                assert_same_bits(&run(&gpu), solo, thread);
            });
        }
    });
}

fn one_slice_is_not_two_outputs(_: Cuda) {
    let mut shuffle = megengine::Shuffle::new(Cuda::new(0).unwrap(), 1);
    let [buffer, input] = [(); 2].map(|()| DeviceBuffer::<i32>::zeroed(100).unwrap());
    let (mut out, mut indices) = (*buffer.as_slice(), *buffer.as_slice());
    let refusal = shuffle.forward(&mut out, &mut indices, &input);
    assert!(matches!(refusal, Err(Error::Overlap { .. })));
}

fn a_new_context_at_an_old_address_gets_its_own_kernels(gpu: Cuda) {
    let expected: Vec<f32> = filled(&Cpu::new(), 300_000, 0, |out| {
        Generator::xorwow(Cpu::new(), 1).uniform(out)
    });
    for round in 0..4 {
        let device = cust::device::Device::get_device(0).unwrap();
        let _context =
            legacy::Context::create_and_push(legacy::ContextFlags::empty(), device).unwrap();
        // SAFETY: the context is dropped last.
        let theirs = unsafe { gpu.on_raw_stream(std::ptr::null_mut()) }.unwrap();
        let found = filled(&theirs, 300_000, 0, |out| {
            Generator::xorwow(theirs.clone(), 1).uniform(out)
        });
        assert_same_bits(&found, &expected, round);
    }
}
