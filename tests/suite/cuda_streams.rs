//! Raw GPU memory, streams and CUDA graphs.

use twinrand::curand::{Generator, Request};
use twinrand::{Backend, Card, Cpu, Cuda, Device, Error, View, torch};
use twinrand_tests::harness::Suite;
use twinrand_tests::{assert_same_bits, filled, graph, register};

pub fn register(suite: &mut Suite) {
    register!(
        suite.on_gpu,
        Nothing,
        [
            bad_addresses_are_refused,
            memory_past_its_allocation_is_refused,
            a_generator_moves_between_streams_in_order,
            a_threads_own_stream_is_in_order_on_other_threads,
        ]
    );
    register!(
        suite.alone_on_gpu,
        Nothing,
        [
            each_replay_gives_the_next_numbers,
            a_fill_that_would_repeat_is_not_captured,
            a_capture_survives_another_threads_back_end,
            a_capture_survives_its_own_refusals_and_drops,
            a_generator_moves_into_a_capture_and_out,
        ]
    );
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
    fn whole_life(backend: Device) -> Vec<i64> {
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
        let other = std::thread::spawn(|| whole_life(Cuda::new(0).unwrap().into()));
        assert_same_bits(
            &other.join().unwrap(),
            &whole_life(Cpu::new().into()),
            "theirs",
        );
        rng.uniform(&mut out).unwrap();
    });
    graph.launch();
    let expected = filled(&Cpu::new(), out.len(), 0, |out| {
        Generator::philox(Cpu::new(), 42).uniform(out)
    });
    assert_same_bits(&gpu.download(&out).unwrap(), &expected, "the replay");
}

fn memory_past_its_allocation_is_refused(gpu: Cuda) {
    let (mut rng, buffer) = (
        Generator::philox(gpu.clone(), 1),
        gpu.zeros::<u32>(1000).unwrap(),
    );
    // SAFETY: the view is inside the buffer, or is refused.
    let mut fill =
        |len| rng.bits::<u32>(&mut unsafe { View::from_raw_parts(buffer.address() + 40, len) });
    assert_eq!(fill(990), Ok(()));
    assert_eq!(
        fill(991),
        Err(Error::PastAllocation {
            bytes: 3964,
            available: 3960
        })
    );
}

/// Long enough that a fill which did not wait for it would find the lanes where they were.
const SLOW: usize = 1 << 25;

fn twin_after_slow_fills(fills: usize) -> Vec<u32> {
    let mut twin = Generator::mtgp32(Cpu::new(), 1);
    twin.bits(&mut twinrand::Window::new(&mut [0u32; 0], 0, (fills * SLOW) as u64).unwrap())
        .unwrap();
    twin.sample_vec(Request::Bits, 100_000).unwrap()
}

fn a_generator_moves_between_streams_in_order(gpu: Cuda) {
    let streams = [(); 2].map(|()| graph::Stream::new(&gpu).backend());
    let mut buffers = streams
        .each_ref()
        .map(|stream| stream.zeros::<u32>(SLOW).unwrap());
    let mut rng = Generator::mtgp32(gpu.clone(), 1);
    for turn in 0..4 {
        rng.move_to(streams[turn % 2].clone()).unwrap();
        rng.bits(&mut buffers[turn % 2]).unwrap();
    }
    rng.move_to(gpu).unwrap();
    assert_same_bits(
        &rng.sample_vec(Request::Bits, 100_000).unwrap(),
        &twin_after_slow_fills(4),
        "the last",
    );
}

fn a_threads_own_stream_is_in_order_on_other_threads(_: Cuda) {
    const PER_THREAD: usize = 2;
    // SAFETY: this stream lasts as long as the thread, which outlives all that is made on it.
    let gpu = unsafe { Cuda::new(0).unwrap().on_raw_stream(PER_THREAD as _) }.unwrap();
    let (mut rng, mut out) = (
        Generator::mtgp32(gpu.clone(), 1),
        gpu.zeros::<u32>(SLOW).unwrap(),
    );
    rng.bits(&mut out).unwrap();
    std::thread::scope(|scope| scope.spawn(|| rng.bits(&mut out).unwrap()).join().unwrap());
    rng.bits(&mut out).unwrap();
    let found = std::thread::spawn(move || rng.sample_vec(Request::Bits, 100_000)).join();
    assert_same_bits(
        &found.unwrap().unwrap(),
        &twin_after_slow_fills(3),
        "the last",
    );
}

fn a_capture_survives_its_own_refusals_and_drops(gpu: Cuda) {
    let stream = graph::Stream::new(&gpu);
    let gpu = stream.backend();
    let (mut rng, mut out) = (
        Generator::philox(gpu.clone(), 42),
        gpu.zeros::<f32>(1000).unwrap(),
    );
    let mut dropped = Generator::xorwow(gpu.clone(), 1);
    let spare = dropped.sample::<f32>(Request::Uniform, 1 << 20).unwrap();
    rng.make_capturable().unwrap();
    let graph = stream.capture(|| {
        assert_eq!(gpu.download(&spare), Err(Error::NotCapturable));
        assert_eq!(gpu.synchronize(), Err(Error::NotCapturable));
        assert_eq!(
            rng.sample_vec::<f32>(Request::Uniform, 8),
            Err(Error::NotCapturable)
        );
        drop((dropped, spare));
        rng.uniform(&mut out).unwrap();
    });
    graph.launch();
    let expected = Generator::philox(Cpu::new(), 42).sample_vec(Request::Uniform, 1000);
    assert_same_bits(
        &gpu.download(&out).unwrap(),
        &expected.unwrap(),
        "the replay",
    );
}

fn a_generator_moves_into_a_capture_and_out(gpu: Cuda) {
    let (eager, captured) = (graph::Stream::new(&gpu).backend(), graph::Stream::new(&gpu));
    let mut rng = torch::Generator::new(eager.clone(), 42, Card::A100);
    let mut twin = torch::Generator::new(Cpu::new(), 42, Card::A100);
    let mut expected = || filled::<f32>(&Cpu::new(), 1000, 0, |out| twin.randn(out));
    let mut out = eager.zeros::<f32>(1000).unwrap();
    rng.make_capturable().unwrap();
    rng.randn(&mut out).unwrap();
    expected();
    let graph = captured.capture(|| {
        rng.move_to(captured.backend()).unwrap();
        rng.randn(&mut out).unwrap();
        rng.move_to(eager.clone()).unwrap();
    });
    graph.launch();
    assert_same_bits(
        &captured.backend().download(&out).unwrap(),
        &expected(),
        "the replay",
    );
    rng.randn(&mut out).unwrap();
    assert_same_bits(&eager.download(&out).unwrap(), &expected(), "afterwards");
}
