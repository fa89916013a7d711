//! twinrand-kernel's primitives on every device, beside plain models of CUDA's rules.

#[path = "../kernels/src/kit.rs"]
mod kit;

use std::fmt::Debug;

use bytemuck::Pod;
use kit::*;
use twinrand::device::State;
use twinrand::{Backend, Cpu, Cuda, Device, Error, Kernel, Shape};
use twinrand_kernel::Global;
use twinrand_tests::harness::Suite;
use twinrand_tests::{assert_same_bits, on_every_backend, register};

pub fn register(suite: &mut Suite) {
    on_every_backend!(
        suite,
        Nothing,
        [
            places_in_three_dimensions,
            parameters_of_every_kind,
            shared_arrays_are_apart,
            shuffles,
            votes,
            atomics,
            atomic_sums_of_subnormals,
            tickets_are_distinct,
            states_are_kept_in_buffers,
            both_devices_refuse_the_same_shapes,
        ]
    );
    register!(suite.on_gpu, Nothing, [the_hosts_memory_is_refused]);
}

/// What `launch` writes to `len` zeros.
fn output<T: Pod>(
    device: &Device,
    len: usize,
    launch: impl FnOnce(&mut twinrand::Buffer<T>) -> twinrand::Result<()>,
) -> Vec<T> {
    let mut out = device.zeros(len).unwrap();
    launch(&mut out).unwrap();
    device.download(&out).unwrap()
}

fn places_in_three_dimensions(device: Device) {
    let (grid, block) = ([2, 3, 4], [5, 4, 3]);
    let places = |[x, y, z]: [u32; 3]| {
        (0..z).flat_map(move |k| (0..y).flat_map(move |j| (0..x).map(move |i| [i, j, k])))
    };
    let mut expected = Vec::new();
    for block_idx in places(grid) {
        for (thread_idx, rank) in places(block).zip(0..) {
            let index = [0, 1, 2].map(|axis| block_idx[axis] * block[axis] + thread_idx[axis]);
            let flags = [rank % 32, expected.is_empty().into(), index[1]];
            expected.push([thread_idx, block_idx, block, grid, index, flags]);
        }
    }
    let shape = Shape::new((2, 3, 4), (5, 4, 3));
    let found = output(&device, expected.len(), |out| {
        device.launch(kit_places(), shape, (out,))
    });
    assert_eq!(found, expected);
}

fn parameters_of_every_kind(device: Device) {
    let (xs, none) = (
        device.upload(&[1.0, 2.0, 4.0]).unwrap(),
        device.zeros(0).unwrap(),
    );
    let (line, shape) = (
        Line {
            slope: 0.5,
            intercept: 10.0,
        },
        Shape::covering(3, 64),
    );
    let found = output(&device, 4, |out| {
        device.launch(
            kit_parameters(),
            shape,
            (true, line, 300, &xs, &none, &mut out.view(1..)?),
        )
    });
    assert_same_bits(&found, &[0.0, -310.5, -311.0, -312.0], "parameters");

    // SAFETY: there are two threads, and two elements on each side.
    let (kernel, words) = (unsafe { kit_pointers() }, device.upload(&[0, 7]).unwrap());
    let found = output(&device, 2, |out| {
        device.launch(kernel, Shape::new(2, 1), (&words, out))
    });
    assert_eq!(found, [!0, !7]);
}

fn shared_arrays_are_apart(device: Device) {
    let shape = Shape::new(50, 96).with_shared_bytes(8 * 96);
    let found = output(&device, 50 * 96, |out| {
        device.launch(kit_mirror(), shape, (out,))
    });
    let mirrored = (0..50 * 96).map(|index: u64| index / 96 * 96 + 95 - index % 96);
    let expected = mirrored.map(|other| {
        [
            other % 256,
            255 - other % 256,
            other + 1000,
            other << 16,
            other << 40,
        ]
    });
    assert_eq!(found, Vec::from_iter(expected));
}

fn shuffles(device: Device) {
    for (width, operand) in [1, 2, 8, 32]
        .into_iter()
        .flat_map(|width| [0, 1, 5, 8, 31].map(|operand| (width, operand)))
    {
        let found = output(&device, 128, |out| {
            device.launch(kit_shuffles(), Shape::new(2, 64), (operand, width, out))
        });
        for (own, found) in (0..).zip(found) {
            let (within, group) = (own % width, own / width);
            let sources = [
                Some(group * width + operand % width),
                (within >= operand).then(|| own - operand),
                (within + operand < width).then_some(own + operand),
                Some(own ^ operand).filter(|other| other / width <= group),
            ];
            let value = |source: Option<u32>| {
                (0x1_0000_0001 * u64::from(source.unwrap_or(own)))
                    | u64::from(source.is_some()) << 63
            };
            assert_eq!(
                found,
                sources.map(value),
                "thread {own}, {operand} within {width}"
            );
        }
    }
}

/// The last warp has only 16 threads.
fn votes(device: Device) {
    for limit in [0, 1, 45, 79, 80] {
        let found = output(&device, 80, |out| {
            device.launch(kit_votes(), Shape::new(1, 80), (limit, out))
        });
        for (own, found) in (0..).zip(found) {
            let warp = (0..80).filter(|other| other / 32 == own / 32);
            let ballot = |threads: &[u32]| {
                threads
                    .iter()
                    .filter(|&&other| other < limit)
                    .map(|other| 1 << (other % 32))
                    .sum::<u32>()
            };
            let alike = Vec::from_iter(warp.clone().filter(|other| other % 2 == own % 2));
            let expected = [
                own ^ 2,
                limit,
                (limit == 80).into(),
                (limit > 0).into(),
                ballot(&alike),
                alike.iter().all(|&other| other < limit).into(),
                alike.iter().any(|&other| other < limit).into(),
                if own < limit {
                    ballot(&Vec::from_iter(warp))
                } else {
                    0
                },
            ];
            assert_eq!(found, expected, "thread {own} with {limit}");
        }
    }
}

type Atomics<T> = Kernel<(&'static [T], Global<'static, T>)>;

/// The totals in global memory, and then those in shared memory.
fn totals<T: Pod + Sync>(
    device: &Device,
    kernel: Atomics<T>,
    values: &[T],
    starts: &[T],
) -> Vec<T> {
    let (values, mut totals) = (
        device.upload(values).unwrap(),
        device.upload(&starts.repeat(2)).unwrap(),
    );
    let shape = Shape::new(1, values.len() as u32);
    device
        .launch(kernel, shape, (&values, &mut totals))
        .unwrap();
    device.download(&totals).unwrap()
}

fn atomics(device: Device) {
    fn check<T: Pod + Sync + Debug>(
        device: &Device,
        kernel: Atomics<T>,
        values: &[T],
        start: T,
        operations: &[fn(T, T) -> T],
    ) {
        let found = totals(device, kernel, values, &vec![start; operations.len()]);
        let expected = Vec::from_iter(
            operations
                .iter()
                .map(|operation| values.iter().copied().fold(start, operation)),
        )
        .repeat(2);
        assert!(
            bytemuck::cast_slice::<T, u8>(&found) == bytemuck::cast_slice::<T, u8>(&expected),
            "{found:?}, not {expected:?}"
        );
    }
    // Both signs occur. Bit 4 is always set and bit 5 never, so that "and" and "or" keep something.
    let words = (1..=100u64).map(|index| index.wrapping_mul(0x9E37_79B9_7F4A_7C15) & !32 | 16);
    macro_rules! integers {
        ($($kernel:ident $type:ty),*) => {$(
            let values = Vec::from_iter(words.clone().map(|word| word as $type));
            let operations = [<$type>::wrapping_add, <$type>::wrapping_sub, Ord::min, Ord::max, |a, b| a & b, |a, b| a | b, |a, b| a ^ b];
            check(&device, $kernel(), &values, 0x7654_3210, &operations);
        )*};
    }
    integers!(kit_atomics_u32 u32, kit_atomics_i32 i32, kit_atomics_u64 u64, kit_atomics_i64 i64);
    // These sums are exact, and so the same in any order.
    let values = Vec::from_iter(words.map(|word| f32::from(word as i16) / 4.0));
    check(
        &device,
        kit_atomics_f32(),
        &values,
        0.5,
        &[|a, b| a + b, |a, b| a - b],
    );
    let values = Vec::from_iter(values.into_iter().map(f64::from));
    check(
        &device,
        kit_atomics_f64(),
        &values,
        0.5,
        &[|a, b| a + b, |a, b| a - b],
    );
}

/// PTX's manual, under `atom`: only `f32` in global memory is flushed.
fn atomic_sums_of_subnormals(device: Device) {
    let found = totals(
        &device,
        kit_atomics_f32(),
        &[f32::from_bits(1); 4],
        &[0.0; 2],
    );
    assert_same_bits(&found, &[0, 0, 4, 1 << 31 | 4].map(f32::from_bits), "f32");
    let found = totals(
        &device,
        kit_atomics_f64(),
        &[f64::from_bits(1); 4],
        &[0.0; 2],
    );
    assert_same_bits(
        &found,
        &[4, 1 << 63 | 4, 4, 1 << 63 | 4].map(f64::from_bits),
        "f64",
    );
}

fn tickets_are_distinct(device: Device) {
    let mut counters = device.zeros(2).unwrap();
    let found = output(&device, 1024, |out| {
        device.launch(kit_tickets(), Shape::new(32, 32), (&mut counters, out))
    });
    for (column, last) in device.download(&counters).unwrap().into_iter().enumerate() {
        let mut numbers = Vec::from_iter(found.iter().map(|pair| pair[column]).chain([last]));
        numbers.sort_unstable();
        assert_eq!(numbers, Vec::from_iter(0..=1024));
    }
}

/// The second launch gets the normals that the first has left in the states' caches.
fn states_are_kept_in_buffers(device: Device) {
    let mut philox = [0, 1, 2].map(|thread| State::philox(7, thread, 1));
    let mut xorwow = [0, 1, 2].map(|thread| State::xorwow(7, thread, 1));
    let mut mrg = [0, 1, 2].map(|thread| State::mrg32k3a(7, thread, 1).unwrap());
    let (mut a, mut b, mut c) = (
        device.upload(&philox).unwrap(),
        device.upload(&xorwow).unwrap(),
        device.upload(&mrg).unwrap(),
    );
    for launch in 0..3 {
        let found = output(&device, 3, |out| {
            device.launch(
                kit_states(),
                Shape::new(1, 3),
                (&mut a, &mut b, &mut c, out),
            )
        });
        let expected = [0, 1, 2].map(|thread| {
            [
                philox[thread].normal(),
                xorwow[thread].normal(),
                mrg[thread].normal(),
            ]
        });
        assert_same_bits(found.as_flattened(), expected.as_flattened(), launch);
    }
}

fn both_devices_refuse_the_same_shapes(device: Device) {
    let mut out = device.zeros(0).unwrap();
    for (shape, limit) in [
        (Shape::new(1, 0), "1 to 1024 threads"),
        (Shape::new(1, (32, 33)), "1 to 1024 threads"),
        (Shape::new(1, (1, 1, 65)), "64 along z"),
        (Shape::new((1, 1 << 16), 1), "under 2^16"),
        (Shape::new(1, 1).with_shared_bytes(49_153), "48 KiB"),
    ] {
        let error = device
            .launch(kit_places(), shape, (&mut out,))
            .unwrap_err()
            .to_string();
        assert!(error.contains(limit), "{error}");
    }
    // A thread would end the kernel, since the output is empty.
    device
        .launch(kit_places(), Shape::covering(0, 32), (&mut out,))
        .unwrap();
    device.synchronize().unwrap();
}

fn the_hosts_memory_is_refused(gpu: Cuda) {
    let shape = Shape::new(1, 1);
    let on_gpu = gpu.launch(kit_places(), shape, (&mut [[[0; 3]; 6]],));
    let on_cpu = Cpu::new().launch(kit_places(), shape, (&mut gpu.zeros(1).unwrap(),));
    assert!(matches!(
        [on_gpu, on_cpu],
        [
            Err(Error::WrongDevice { .. }),
            Err(Error::WrongDevice { .. })
        ]
    ));
}
