//! Fills of cudarc's memory are in order with cudarc's streams. These need a GPU, and `./run` in the GPU test
//! folder runs them one at a time.

use std::sync::Arc;

use cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use cudarc::driver::{CudaContext, CudaSlice, CudaStream};
use twinrand::curand::{Generator, Request};
use twinrand::{AnyView, Backend, Card, Cpu, Cuda, Error, Window, torch};

const LEN: usize = 1 << 16;
/// An order that holds only by luck would not hold this often.
const ROUNDS: usize = 5;

fn rng() -> Generator {
    Generator::philox(Cuda::new(0).unwrap(), 1)
}

/// The words of fill number `round`.
fn expected(round: usize) -> Vec<u32> {
    let (mut words, start) = (vec![0; LEN], (round * LEN) as u64);
    let mut window = Window::new(&mut words, start, start + LEN as u64).unwrap();
    Generator::philox(Cpu::new(), 1).bits(&mut window).unwrap();
    words
}

fn streams() -> [Arc<CudaStream>; 3] {
    let context = CudaContext::new(0).unwrap();
    let own = context.new_stream().unwrap();
    [own, context.per_thread_stream(), context.default_stream()]
}

/// Holds a stream up for milliseconds, so that whatever does not wait for it comes first.
struct Delay {
    stream: Arc<CudaStream>,
    memory: CudaSlice<u8>,
}

impl Delay {
    fn of(stream: &Arc<CudaStream>) -> Self {
        let (stream, memory) = (stream.clone(), stream.alloc_zeros(1 << 30).unwrap());
        Self { stream, memory }
    }

    fn enqueue(&mut self) {
        (0..30).for_each(|_| self.stream.memset_zeros(&mut self.memory).unwrap());
    }
}

#[test]
fn a_fill_comes_after_earlier_writes() {
    for stream in streams() {
        let other = stream.context().new_stream().unwrap();
        for writer in [&stream, &other] {
            let (mut rng, mut delay) = (rng(), Delay::of(writer));
            let mut slice = stream.alloc_zeros::<u32>(LEN).unwrap();
            for round in 0..ROUNDS {
                delay.enqueue();
                writer.memset_zeros(&mut slice).unwrap();
                rng.bits(&mut slice).unwrap();
                stream.context().synchronize().unwrap();
                assert!(stream.clone_dtoh(&slice).unwrap() == expected(round));
            }
        }
    }
}

#[test]
fn later_reads_come_after_a_fill() {
    for stream in streams() {
        let other = stream.context().new_stream().unwrap();
        for reader in [&stream, &other] {
            // The generator is on the default stream.
            let (mut rng, mut delay) = (rng(), Delay::of(&stream.context().default_stream()));
            let mut slice = stream.alloc_zeros::<u32>(LEN + 2).unwrap();
            for round in 0..ROUNDS {
                delay.enqueue();
                rng.bits(&mut slice.slice_mut(1..=LEN)).unwrap();
                let words = reader.clone_dtoh(&slice).unwrap();
                assert!(words == [vec![0], expected(round), vec![0]].concat());
            }
        }
    }
}

#[test]
fn a_slice_may_be_dropped_right_after_a_fill() {
    let [stream, _, default] = streams();
    let (mut rng, mut delay) = (rng(), Delay::of(&default));
    for _ in 0..ROUNDS {
        delay.enqueue();
        rng.bits(&mut stream.alloc_zeros::<u32>(LEN).unwrap())
            .unwrap();
        // The stream's pool gives the same memory again.
        let next = stream.alloc_zeros::<u32>(LEN).unwrap();
        stream.context().synchronize().unwrap();
        assert!(stream.clone_dtoh(&next).unwrap() == [0; LEN]);
    }
}

#[test]
fn later_writes_come_after_an_input_is_read() {
    let [stream, _, default] = streams();
    let (gpu, writer) = (
        Cuda::new(0).unwrap(),
        stream.context().new_stream().unwrap(),
    );
    let mut rng = torch::Generator::new(gpu.clone(), 1, Card::A100);
    let (mut coins, mut delay) = (gpu.zeros::<u8>(LEN).unwrap(), Delay::of(&default));
    for _ in 0..ROUNDS {
        let mut p = stream.clone_htod(&vec![1.0f32; LEN]).unwrap();
        delay.enqueue();
        let view = p.as_view();
        let request = torch::Request::BernoulliEach { p: (&view).into() };
        rng.fill(request, AnyView::new(&mut coins)).unwrap();
        writer.memset_zeros(&mut p).unwrap();
        assert!(gpu.download(&coins).unwrap() == [1; LEN]);
    }
}

#[test]
fn only_a_generator_on_a_captured_stream_may_fill_its_slices() {
    let [stream, ..] = streams();
    // SAFETY: all is on one stream. A capture cannot wait for events from before it.
    unsafe { stream.context().disable_event_tracking() };
    // SAFETY: the stream outlives the generator, which fills only that stream's memory.
    let gpu = unsafe {
        Cuda::new(0)
            .unwrap()
            .on_raw_stream(stream.cu_stream().cast())
    };
    let (mut inside, mut outside) = (Generator::philox(gpu.unwrap(), 1), rng());
    inside.make_capturable().unwrap();
    let mut slice = stream.alloc_zeros::<u32>(LEN).unwrap();

    let mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL;
    stream.begin_capture(mode).unwrap();
    let results = [outside.bits(&mut slice), inside.bits(&mut slice)];
    let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    let graph = stream.end_capture(flags).unwrap().unwrap();
    assert_eq!(results, [Err(Error::NotCapturable), Ok(())]);
    for round in 0..2 {
        graph.launch().unwrap();
        assert!(stream.clone_dtoh(&slice).unwrap() == expected(round));
    }
}

#[test]
fn another_context_and_the_cpu_are_refused() {
    let (mut rng, context) = (rng(), CudaContext::new_non_primary(0, 0).unwrap());
    let mut slice = context.default_stream().alloc_zeros::<u32>(4).unwrap();
    assert_eq!(rng.bits(&mut slice), Err(Error::WrongContext));
    let on_cpu = Generator::philox(Cpu::new(), 1).fill(Request::Bits, AnyView::new(&mut slice));
    assert!(matches!(on_cpu, Err(Error::WrongDevice { .. })));
}

#[test]
#[allow(clippy::all, reason = "the example is frozen")]
fn the_released_manuals_example_runs() -> anyhow::Result<()> {
    use twinrand::curand;

    let stream = CudaContext::new(0)?.default_stream();
    let values = include!("release/cudarc.rs");
    let mut expected = vec![0.0f32; 1 << 20];
    Generator::philox(Cpu::new(), 1234).normal(&mut expected, 0.0, 1.0)?;
    assert!(values == expected);
    Ok(())
}
