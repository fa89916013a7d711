//! Boxes of a larger tensor, and strides. The whole, contiguous fill is the model; recordings of PyTorch in
//! `cases/torch-strides.jsonl` fix the order of each operator.

use std::ops::Range;

use proptest::prelude::*;
use twinrand::torch::{Generator, MtGenerator, Platform, Request, VectorWidth};
use twinrand::{
    AnyBuffer, AnyInput, AnyView, Backend, Card, Cpu, Cuda, DType, Device, Error, Layout, Shard,
    Window, curand, paddle,
};
use twinrand_tests::harness::Suite;
use twinrand_tests::{assert_same_bits, check, filled, on_every_backend, register};

pub fn register(suite: &mut Suite) {
    on_every_backend!(
        suite,
        Nothing,
        [
            a_box_with_any_strides_is_that_part_of_the_whole,
            a_box_spans_pytorchs_pieces_and_a_vast_whole,
            a_strided_fill_goes_in_the_order_of_memory,
            the_cpu_generator_serves_boxes_and_strides,
            only_a_tensors_own_probabilities_are_checked,
        ]
    );
    register!(
        suite.on_gpu,
        Nothing,
        [long_column_shards_are_those_parts_of_the_whole]
    );
    register!(
        suite.once,
        Nothing,
        [
            bad_boxes_and_strides_are_refused,
            other_families_serve_a_box_of_neighbours
        ]
    );
}

const UNTOUCHED: u8 = 0xA5;

type Operator = for<'a> fn(AnyInput<'a>, AnyView<'a>) -> Request<'a>;

const FLOATS: &[DType] = &[DType::F16, DType::BF16, DType::F32, DType::F64];
const MIXED: &[DType] = &[
    DType::U8,
    DType::I16,
    DType::I32,
    DType::I64,
    DType::F32,
    DType::F64,
];

/// Each operator, given a tensor of numbers in (0, 1] and a mask; and its output types.
const OPERATORS: [(Operator, &[DType]); 15] = [
    (
        |_, _| Request::Uniform {
            low: -1.0,
            high: 3.0,
        },
        FLOATS,
    ),
    (
        |_, _| Request::Normal {
            mean: 1.0,
            std: 2.0,
        },
        FLOATS,
    ),
    (
        |_, _| Request::LogNormal {
            mean: 0.0,
            std: 0.5,
        },
        FLOATS,
    ),
    (|_, _| Request::Exponential { rate: 2.0 }, FLOATS),
    (
        |_, _| Request::Cauchy {
            median: 0.0,
            sigma: 1.0,
        },
        FLOATS,
    ),
    (|_, _| Request::Geometric { p: 0.2 }, MIXED),
    (|_, _| Request::Bernoulli { p: 0.4 }, MIXED),
    (|_, _| Request::Randint { low: 3, high: 100 }, MIXED),
    (
        |_, _| Request::Randint {
            low: -5,
            high: 1 << 30,
        },
        &[DType::I32, DType::I64, DType::F64],
    ),
    (|p, _| Request::BernoulliEach { p }, FLOATS),
    (|rate, _| Request::Poisson { rate }, FLOATS),
    (|alpha, _| Request::Gamma { alpha }, FLOATS),
    (
        |input, _| Request::Dropout {
            input,
            p: 0.3,
            width: None,
        },
        FLOATS,
    ),
    (
        |input, mask| Request::NativeDropout {
            mask,
            input,
            p: 0.3,
            width: Some(VectorWidth::One),
        },
        FLOATS,
    ),
    (
        |input, mask| Request::NativeDropout {
            mask,
            input,
            p: 1.0,
            width: None,
        },
        FLOATS,
    ),
];

/// The offset of each element of a tensor, in row-major order.
fn offsets(extents: &[usize], strides: &[usize]) -> Vec<usize> {
    let dimensions = extents.iter().zip(strides);
    dimensions.fold(vec![0], |outer, (&extent, &stride)| {
        outer
            .iter()
            .flat_map(|start| (0..extent).map(move |i| start + i * stride))
            .collect()
    })
}

/// A layout that `twist` leaves packed if it is 0, and otherwise pads and permutes.
fn layout(extents: &[usize], twist: usize) -> Layout {
    let mut order: Vec<_> = (0..extents.len()).rev().collect();
    order.rotate_left(twist / 3 % extents.len());
    let (mut strides, mut stride) = (vec![0; extents.len()], 1 + twist % 3 / 2);
    for dimension in order {
        strides[dimension] = stride;
        stride = stride * extents[dimension].max(1) + twist % 3 % 2;
    }
    Layout::strided(extents, &strides).unwrap()
}

/// Memory that has these elements of `from` where `layout` says, and is untouched elsewhere.
fn scattered(from: &[u8], size: usize, elements: &[usize], layout: &Layout) -> Vec<u8> {
    let places = offsets(layout.extents(), layout.strides());
    let mut bytes = vec![UNTOUCHED; places.iter().max().map_or(0, |last| last + 2) * size];
    for (&element, place) in elements.iter().zip(places) {
        bytes[place * size..][..size].copy_from_slice(&from[element * size..][..size]);
    }
    bytes
}

/// Inner extents that often divide a launch's threads, so that rows share their blocks; and a box.
fn boxes() -> impl Strategy<Value = (Vec<u64>, Vec<Range<u64>>)> {
    let inner = prop_oneof![(0..9u32).prop_map(|log| 1u64 << log), 1..300u64];
    let whole = (1..700u64, prop::collection::vec(1..5u64, 0..3), inner).prop_map(
        |(outer, middle, inner)| {
            let rest = middle.iter().product::<u64>() * inner;
            [vec![outer.min(60_000 / rest)], middle, vec![inner]].concat()
        },
    );
    whole.prop_flat_map(|whole| {
        let range = |&extent: &u64| {
            prop_oneof![
                Just(0..extent),
                (0..extent, 0..extent).prop_map(|(a, b)| a.min(b)..a.max(b) + 1)
            ]
        };
        let ranges: Vec<_> = whole.iter().map(range).collect();
        (Just(whole), ranges)
    })
}

fn a_box_with_any_strides_is_that_part_of_the_whole(backend: Device) {
    let (device, cpu): (Device, Device) = (backend, Cpu::new().into());
    let twists = [(); 3].map(|()| prop_oneof![Just(0), 0..12usize]);
    for (operator, dtypes) in OPERATORS {
        check(
            24,
            (
                boxes(),
                prop::sample::select(dtypes),
                1..4u32,
                twists.clone(),
            ),
            |((whole, ranges), dtype, sms, twists)| {
                let (total, card) = (
                    whole.iter().product::<u64>() as usize,
                    Card::new(sms, 1024).unwrap(),
                );
                let [mut out, mut input] =
                    [(); 2].map(|()| AnyBuffer::zeros(&cpu, dtype, total).unwrap());
                let _ = curand::Generator::philox(Cpu::new(), 1)
                    .fill(curand::Request::Uniform, input.view(..).unwrap());
                let mut mask =
                    AnyBuffer::from_bytes(&cpu, DType::U8, &vec![UNTOUCHED; total]).unwrap();
                let mut model = Generator::new(Cpu::new(), 7, card);
                model
                    .fill(
                        operator(input.as_input(), mask.view(..).unwrap()),
                        out.view(..).unwrap(),
                    )
                    .unwrap();

                let shape: Vec<_> = whole.iter().map(|&extent| extent as usize).collect();
                let (packed, extents) = (
                    Layout::packed(&shape),
                    Vec::from_iter(
                        ranges
                            .iter()
                            .map(|range| (range.end - range.start) as usize),
                    ),
                );
                let corner: usize = ranges
                    .iter()
                    .zip(packed.strides())
                    .map(|(range, stride)| range.start as usize * stride)
                    .sum();
                let elements = Vec::from_iter(
                    offsets(&extents, packed.strides())
                        .iter()
                        .map(|offset| corner + offset),
                );
                let layouts = twists.map(|twist| layout(&extents, twist));
                let tensors = [&out, &input, &mask];
                let expected = [0, 1, 2].map(|k| {
                    scattered(
                        &tensors[k].to_bytes().unwrap(),
                        tensors[k].dtype().size(),
                        &elements,
                        &layouts[k],
                    )
                });
                let [mut out, input, mut mask] = [0, 1, 2].map(|k| {
                    let blank = vec![UNTOUCHED; expected[k].len()];
                    AnyBuffer::from_bytes(
                        &device,
                        tensors[k].dtype(),
                        if k == 1 { &expected[k] } else { &blank },
                    )
                    .unwrap()
                });

                let (shard, mut rng) = (
                    Shard::new(&whole, &ranges).unwrap(),
                    Generator::new(device.clone(), 7, card),
                );
                let request = operator(
                    input.as_input().strided(&layouts[1]).unwrap(),
                    mask.view(..).unwrap().strided(&layouts[2]).unwrap(),
                );
                let view = out.view(..).unwrap().strided(&layouts[0]).unwrap();
                rng.fill(request, view.of_shard(&shard).unwrap()).unwrap();
                assert_same_bits(&out.to_bytes().unwrap(), &expected[0], "the output");
                assert_same_bits(&mask.to_bytes().unwrap(), &expected[2], "the mask");
                assert_eq!(rng.offset(), model.offset());
            },
        );
    }
}

fn the_cpu_generator_serves_boxes_and_strides(backend: Device) {
    let new = || MtGenerator::new(backend.clone(), 3, Platform::Linux);
    // The first is longer than one stretch. Each box reaches the normals that are drawn again at the end.
    for (whole @ [rows, columns], ranges) in [
        ([4101, 4099], [1..4101, 4090..4099]),
        ([7, 9], [2..7, 3..8]),
    ] {
        let (shard, mut model) = (Shard::new(&whole, &ranges).unwrap(), new());
        let all: Vec<f32> = filled(&backend, (rows * columns) as usize, 0, |out| {
            model.randn(out)
        });
        let [of_rows, of_columns] = ranges;
        let indices = of_rows.flat_map(|row| of_columns.clone().map(move |at| row * columns + at));
        let expected = Vec::from_iter(indices.map(|index| all[index as usize]));
        let mut rng = new();
        let found = filled(&backend, expected.len(), 1, |out| {
            rng.randn(&mut Window::of_shard(out, &shard)?)
        });
        assert_same_bits(&found, &expected, whole);
        assert!(rng.state() == model.state());
    }

    // `x[:, ::2].t().normal_()`: in the order of memory, and in the form for tensors that are not contiguous.
    let (layout, mut model) = (Layout::strided(&[5, 8], &[2, 10]).unwrap(), new());
    let dense: Vec<f32> = filled(&backend, 40, 0, |out| {
        model.normal_non_contiguous(out, 0.0, 1.0)
    });
    let mut memory = backend.zeros::<f32>(80).unwrap();
    new()
        .randn(&mut Window::strided(&mut memory, &layout).unwrap())
        .unwrap();
    let expected = Vec::from_iter(dense.iter().flat_map(|&value| [value, 0.0]));
    assert_same_bits(&backend.download(&memory).unwrap(), &expected, "strides");
}

fn a_box_spans_pytorchs_pieces_and_a_vast_whole(backend: Device) {
    // The first has four pieces, whose ends cut rows. In the last, every row is in another piece.
    let cases = [
        ([262_147, 8192], [131_000..131_200, 1000..1040]),
        ([1 << 18, 8191], [65_500..65_600, 8100..8191]),
        (
            [1 << 14, 1 << 34],
            [16_000..16_050, (1 << 33) - 2..(1 << 33) + 3],
        ),
    ];
    for (whole @ [rows, columns], ranges) in cases {
        let (shard, new) = (Shard::new(&whole, &ranges).unwrap(), || {
            Generator::new(Cpu::new(), 3, Card::H100_SXM)
        });
        let mut rng = Generator::new(backend.clone(), 3, Card::H100_SXM);
        let found: Vec<f32> = filled(&backend, shard.len() as usize, 1, |out| {
            rng.randn(&mut Window::of_shard(out, &shard)?)
        });
        let [of_rows, of_columns] = ranges;
        let width = (of_columns.end - of_columns.start) as usize;
        for (row, found) in of_rows.zip(found.chunks(width)) {
            let (mut model, start) = (new(), row * columns + of_columns.start);
            let expected = filled(&Cpu::new(), width, 0, |out| {
                model.randn(&mut Window::new(out, start, rows * columns)?)
            });
            assert_same_bits(found, &expected, (whole, row));
            assert_eq!(rng.offset(), model.offset());
        }
    }
}

fn a_strided_fill_goes_in_the_order_of_memory(backend: Device) {
    let card = Card::new(1, 1024).unwrap();
    check(
        40,
        (prop::collection::vec(1..30usize, 1..4), 0..12usize),
        |(extents, twist)| {
            let layout = layout(&extents, twist);
            let mut places = offsets(&extents, layout.strides());
            places.sort_unstable();
            let mut expected = vec![-1.0f32; places[places.len() - 1] + 1];
            let mut memory = backend.upload(&expected).unwrap();
            let dense = filled(&Cpu::new(), places.len(), 0, |out| {
                Generator::new(Cpu::new(), 1, card).randn(out)
            });
            places
                .iter()
                .zip(dense)
                .for_each(|(&place, value)| expected[place] = value);
            let mut rng = Generator::new(backend.clone(), 1, card);
            rng.randn(&mut Window::strided(&mut memory, &layout).unwrap())
                .unwrap();
            assert_same_bits(&backend.download(&memory).unwrap(), &expected, &layout);
        },
    );
}

fn only_a_tensors_own_probabilities_are_checked(backend: Device) {
    let memory = backend.upload(&[1.0f32, f32::NAN, 0.0, 7.0]).unwrap();
    let mut rng = Generator::new(backend.clone(), 1, Card::A100);
    let mut coins = |strides: [usize; 2]| {
        let layout = Layout::strided(&[2, 2], &strides).unwrap();
        rng.sample_vec::<bool>(
            Request::BernoulliEach {
                p: AnyInput::new(&memory).strided(&layout)?,
            },
            4,
        )
    };
    assert_eq!(coins([2, 0]), Ok(vec![true, true, false, false]));
    assert!(matches!(coins([0, 3]), Err(Error::Parameter { .. })));
}

fn bad_boxes_and_strides_are_refused() {
    let cause = |result: twinrand::Result<()>| result.unwrap_err().to_string();
    assert!(
        cause(Shard::new(&[4, 6], &[0..4, 2..7]).map(drop))
            .contains("2..7 in dimension 1, of extent 6")
    );
    assert!(cause(Shard::new(&[4, 6, 2], &[0..4, 0..6]).map(drop)).contains("list of ranges"));
    assert!(
        cause(Shard::new(&[1 << 40, 1 << 40], &[0..1, 0..1]).map(drop)).contains("past the limit")
    );

    let (mut memory, mut rng) = (vec![0.0f32; 512], Generator::new(Cpu::new(), 1, Card::A100));
    let columns = Shard::new(&[4, 6], &[0..4, 2..4]).unwrap();
    assert!(
        cause(Window::of_shard(&mut memory, &columns).map(drop))
            .contains("has 512 elements, but needs 8")
    );
    for (extents, strides, why) in [([2, 2], [600, 1], "reach"), ([2, 2], [1, 1], "overlap")] {
        let layout = Layout::strided(&extents, &strides).unwrap();
        assert!(cause(Window::strided(&mut memory, &layout).map(drop)).contains(why));
    }
    let (transposed, gaps) = (
        Layout::packed(&[2, 4]),
        Layout::strided(&[8], &[2]).unwrap(),
    );
    let view = AnyView::new(&mut memory)
        .strided(&transposed)
        .unwrap()
        .of_shard(&columns)
        .unwrap();
    assert!(
        cause(rng.fill(
            Request::Normal {
                mean: 0.0,
                std: 1.0
            },
            view
        ))
        .contains("[2, 4] beside [4, 2]")
    );
    let nine = Shard::new(&[3; 9], &[const { 0..2 }; 9]).unwrap();
    assert!(
        cause(rng.rand(&mut Window::of_shard(&mut memory, &nine).unwrap())).contains("limit of 8")
    );
    let view = AnyView::new(&mut memory).strided(&gaps).unwrap();
    assert!(
        cause(curand::Generator::philox(Cpu::new(), 1).fill(curand::Request::Uniform, view))
            .contains("contiguous")
    );
    assert_eq!((memory, rng.offset()), (vec![0.0; 512], Ok(0)));

    // An empty box still moves the stream.
    let nothing = Shard::new(&[4, 6], &[0..4, 6..6]).unwrap();
    rng.rand(&mut Window::of_shard(&mut [0f32; 0], &nothing).unwrap())
        .unwrap();
    assert_eq!(rng.offset(), Ok(4));
}

fn other_families_serve_a_box_of_neighbours() {
    let new = || paddle::Generator::new(Cpu::new(), 1, Card::A100);
    let whole: Vec<f32> = filled(&Cpu::new(), 24, 0, |out| new().normal(out, 0.0, 1.0));
    let mut part = [0.0f32; 12];
    let mut fill = |ranges: [Range<u64>; 2]| {
        let shard = Shard::new(&[4, 6], &ranges).unwrap();
        new().normal(&mut Window::of_shard(&mut part, &shard).unwrap(), 0.0, 1.0)
    };
    assert_eq!(fill([1..3, 0..6]), Ok(()));
    assert!(
        fill([0..4, 0..3])
            .unwrap_err()
            .to_string()
            .contains("of neighbouring elements")
    );
    assert_same_bits(&part, &whole[6..18], "two rows");
}

/// A GPU's thread hops from element to element of a long shard whose width shares no blocks, and shares them between
/// every other row where it can.
#[allow(clippy::single_range_in_vec_init)]
fn long_column_shards_are_those_parts_of_the_whole(gpu: Cuda) {
    const LEN: u64 = 3_000_000;
    // Its threads are one and a half times 16,384.
    let rng = || Generator::new(gpu.clone(), 3, Card::new(12, 2048).unwrap());
    for (inner, taken) in [
        (vec![3], vec![1..2]),
        (vec![33], vec![1..32]),
        (vec![41], vec![5..37]),
        (vec![16_384], vec![4096..9001]),
        (vec![1377], vec![300..1301]),
        (vec![1_000_001], vec![7..999_999]),
        (vec![19, 101], vec![2..17, 10..95]),
    ] {
        let shape = [vec![LEN / inner.iter().product::<u64>()], inner].concat();
        let ranges = [vec![0..shape[0]], taken].concat();
        let total = shape.iter().product::<u64>();
        let whole: Vec<f32> = filled(&gpu, total as usize, 0, |out| rng().randn(out));
        let is_taken = |mut index: u64| {
            shape.iter().zip(&ranges).rev().all(|(extent, range)| {
                let coordinate = index % extent;
                index /= extent;
                range.contains(&coordinate)
            })
        };
        let expected = Vec::from_iter(
            (0..total)
                .filter(|&at| is_taken(at))
                .map(|at| whole[at as usize]),
        );
        let shard = Shard::new(&shape, &ranges).unwrap();
        let found: Vec<f32> = filled(&gpu, expected.len(), 0, |out| {
            rng().randn(&mut Window::of_shard(out, &shard)?)
        });
        assert_same_bits(&found, &expected, shape);
    }
}
