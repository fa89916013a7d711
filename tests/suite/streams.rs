//! Other people's memory and streams, and CUDA graphs.

use twinrand::curand::Generator;
use twinrand::cust::context::legacy;
use twinrand::cust::prelude::*;
use twinrand::{Backend, Card, Cpu, Cuda, Error, View, bf16, torch};
use twinrand_tests::graph;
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
            bad_addresses_are_refused,
            another_context_is_filled_only_on_its_own_stream,
            threads_with_their_own_streams_give_their_solo_results,
        ]
    );
    register!(
        suite.alone_on_gpu,
        Nothing,
        [
            each_replay_gives_the_next_numbers,
            a_fill_that_would_repeat_is_not_captured,
            a_capture_survives_another_threads_back_end,
        ]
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
    // Philox owns no memory, so nothing but its kernel is given back while the fills are queued.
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

fn bad_addresses_are_refused(gpu: Cuda) {
    let (mut rng, buffer, host) = (
        Generator::philox(gpu.clone(), 1),
        gpu.zeros::<u32>(8).unwrap(),
        vec![0u32; 4],
    );
    // SAFETY: neither view is written, since both calls are refused.
    let mut fill = |address| rng.bits::<u32>(&mut unsafe { View::from_raw_parts(address, 4) });
    assert!(matches!(
        fill(buffer.address() + 1),
        Err(Error::Parameter { .. })
    ));
    assert!(matches!(
        fill(host.as_ptr().addr() as u64),
        Err(Error::NotGpuMemory { .. })
    ));
}

fn another_context_is_filled_only_on_its_own_stream(gpu: Cuda) {
    const LEN: usize = 300_001;
    let device = Device::get_device(0).unwrap();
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
    fn run<B: Backend>(backend: &B) -> Vec<f32> {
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

fn each_replay_gives_the_next_numbers(gpu: Cuda) {
    let stream = graph::Stream::new(&gpu);
    let gpu = stream.backend();
    let (mut rng, mut eager) = (
        Generator::philox(gpu.clone(), 42),
        Generator::philox(Cpu::new(), 42),
    );
    let (mut singles, mut doubles) = (
        gpu.zeros::<f32>(300_001).unwrap(),
        gpu.zeros::<f64>(70_002).unwrap(),
    );
    rng.make_capturable().unwrap();
    let graph = stream.capture(|| {
        rng.normal(&mut singles, 0.0, 1.0).unwrap();
        rng.uniform(&mut doubles).unwrap();
    });
    for replay in 0..4 {
        if replay == 3 {
            rng.seed(7).unwrap();
            eager.seed(7).unwrap();
        }
        graph.launch();
        let expected = filled(&Cpu::new(), singles.len(), 0, |out| {
            eager.normal(out, 0.0, 1.0)
        });
        assert_same_bits(&gpu.download(&singles).unwrap(), &expected, replay);
        let expected = filled(&Cpu::new(), doubles.len(), 0, |out| eager.uniform(out));
        assert_same_bits(&gpu.download(&doubles).unwrap(), &expected, replay);
        assert_eq!(rng.state().unwrap(), eager.state().unwrap());
    }
}

fn a_fill_that_would_repeat_is_not_captured(gpu: Cuda) {
    let stream = graph::Stream::new(&gpu);
    let gpu = stream.backend();
    let (mut rng, mut out) = (
        Generator::xorwow(gpu.clone(), 42),
        gpu.zeros::<f32>(8).unwrap(),
    );
    assert!(matches!(
        rng.make_capturable(),
        Err(Error::Unsupported { .. })
    ));
    stream.capture(|| assert_eq!(rng.uniform(&mut out), Err(Error::NotCapturable)));
}

fn a_capture_survives_another_threads_back_end(gpu: Cuda) {
    /// Loads kernels, allocates, clears, copies both ways, waits, and gives it all back.
    fn whole_life<B: Backend>(backend: B) -> Vec<i64> {
        let weights: Vec<f32> = filled(&backend, 300_000, 0, |out| {
            Generator::xorwow(backend.clone(), 1).uniform(out)
        });
        let (weights, mut classes) = (
            backend.upload(&weights).unwrap(),
            backend.zeros(1000).unwrap(),
        );
        torch::Generator::new(backend.clone(), 1, Card::A100)
            .multinomial(&mut classes, &weights, 1)
            .unwrap();
        backend.download(&classes).unwrap()
    }
    let stream = graph::Stream::new(&gpu);
    let gpu = stream.backend();
    let (mut rng, mut out) = (
        Generator::philox(gpu.clone(), 42),
        gpu.zeros::<f32>(1000).unwrap(),
    );
    rng.make_capturable().unwrap();
    let graph = stream.capture(|| {
        let other = std::thread::spawn(|| whole_life(Cuda::new(0).unwrap()));
        assert_same_bits(&other.join().unwrap(), &whole_life(Cpu::new()), "theirs");
        rng.uniform(&mut out).unwrap();
    });
    graph.launch();
    let expected = filled(&Cpu::new(), out.len(), 0, |out| {
        Generator::philox(Cpu::new(), 42).uniform(out)
    });
    assert_same_bits(&gpu.download(&out).unwrap(), &expected, "the replay");
}
