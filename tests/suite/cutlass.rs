//! CUTLASS's operations against a model that visits one coordinate after another.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use twinrand::cutlass::{Layout, Scalar, Streams, TensorView, TensorViewMut};
use twinrand::device::State;
use twinrand::{Backend, Card, Device, Error, f16, math};
use twinrand_tests::harness::Suite;
use twinrand_tests::{assert_same_bits, check, filled, on_every_backend, register};

pub fn register(suite: &mut Suite) {
    on_every_backend!(
        suite,
        Nothing,
        [
            random_fills_at_tile_and_chunk_boundaries,
            fills_of_any_layout_at_boundaries,
            values_past_a_type_are_cast_as_nvcc_casts_them,
            copies_convert_and_clip_at_boundaries,
            arithmetic_matches_each_types_own,
            equality_is_of_bits_and_skips_padding,
            bad_input_is_named_and_writes_nothing,
            hostile_arguments_never_panic,
        ]
    );
    register!(suite.once, Nothing, [the_default_streams_follow_the_card]);
}

/// Each type's own casts and arithmetic.
trait Model: Scalar {
    fn of(value: f64) -> Self;
    fn widened(self) -> f64;
    /// The sum, difference, product and quotient.
    fn results(self, other: Self) -> [Self; 4];
}

macro_rules! models {
    ($($type:ty: $of:expr, |$a:ident, $b:ident| $results:expr;)*) => {$(
        impl Model for $type {
            fn of(value: f64) -> Self {
                $of(value)
            }

            fn widened(self) -> f64 {
                self.into()
            }

            fn results(self, $b: Self) -> [Self; 4] {
                let $a = self;
                $results
            }
        }
    )*};
}

models! {
    f16: math::f64_to_f16, |a, b| a.to_f32().results(b.to_f32()).map(f16::from_f32);
    f32: |x| x as f32, |a, b| [a + b, a - b, a * b, a / b];
    f64: |x| x, |a, b| [a + b, a - b, a * b, a / b];
    i32: |x| x as i32, |a, b| [a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a.wrapping_div(b)];
    i8: |x| x as i32 as i8, |a, b| [a.wrapping_add(b), a.wrapping_sub(b), a.wrapping_mul(b), a.wrapping_div(b)];
}

macro_rules! for_every_type {
    ($test:ident$(::<$other:ty>)?($($argument:expr),*)) => {
        $test::<f16 $(, $other)?>($($argument),*);
        $test::<f32 $(, $other)?>($($argument),*);
        $test::<f64 $(, $other)?>($($argument),*);
        $test::<i32 $(, $other)?>($($argument),*);
        $test::<i8 $(, $other)?>($($argument),*);
    };
}

fn strided(extents: &[usize], strides: &[usize]) -> Layout {
    Layout::strided(extents, strides).unwrap()
}

/// Every coordinate, the last one fastest.
fn coordinates(layout: &Layout) -> Vec<Vec<usize>> {
    layout
        .extents()
        .iter()
        .fold(vec![vec![]], |outer, &extent| {
            let longer =
                |head: Vec<usize>| (0..extent).map(move |last| [&head[..], &[last]].concat());
            outer.into_iter().flat_map(longer).collect()
        })
}

fn place(layout: &Layout, at: &[usize]) -> usize {
    at.iter()
        .zip(layout.strides())
        .map(|(at, stride)| at * stride)
        .sum()
}

/// A layout with its coordinates listed, over memory with a few elements to spare.
struct Grid {
    layout: Layout,
    coordinates: Vec<Vec<usize>>,
    len: usize,
}

impl Grid {
    fn new(layout: Layout) -> Self {
        let coordinates = coordinates(&layout);
        let len = coordinates.last().map_or(0, |at| place(&layout, at)) + 3;
        Self {
            layout,
            coordinates,
            len,
        }
    }

    /// The memory with `value` at each coordinate that it gives one for, and 0xA5 bytes elsewhere.
    fn memory<T: Model>(&self, mut value: impl FnMut(usize, &[usize]) -> Option<T>) -> Vec<T> {
        let mut memory = vec![bytemuck::pod_read_unaligned(&[0xA5; 8][..size_of::<T>()]); self.len];
        for (index, at) in self.coordinates.iter().enumerate() {
            if let Some(value) = value(index, at) {
                memory[place(&self.layout, at)] = value;
            }
        }
        memory
    }

    #[track_caller]
    fn expect<T: Model>(
        &self,
        backend: &impl Backend,
        call: impl FnOnce(&mut TensorViewMut<T>) -> twinrand::Result<()>,
        value: impl FnMut(usize, &[usize]) -> Option<T>,
    ) {
        let found = filled(backend, self.len, self.len % 3, |out| {
            call(&mut TensorViewMut::new(backend, out, self.layout.clone())?)
        });
        assert_same_bits(&found, &self.memory(value), (T::DTYPE, &self.layout));
    }

    fn expect_random<T: Model>(
        &self,
        backend: &impl Backend,
        streams: Streams,
        int_scale: Option<u32>,
    ) {
        let count = streams.count() as usize;
        let states: Vec<_> = (0..count.min(self.coordinates.len()))
            .map(|stream| State::xorwow(streams.seed() as u64, stream as u64, 0))
            .collect();
        let cut = |value: f64| match int_scale.map(|places| f64::from(1 << places)) {
            Some(scale) => T::of((value * scale).trunc() / scale + 0.0),
            None => T::of(value),
        };
        let mut own = states.clone();
        self.expect(
            backend,
            |view| view.uniform(streams, -100.3, 120.7, int_scale),
            |i, _| {
                Some(cut(
                    f64::from(own[i % count].uniform()).mul_add(120.7 + 100.3, -100.3)
                ))
            },
        );
        let mut own = states;
        self.expect(
            backend,
            |view| view.gaussian(streams, 0.3, 11.1, int_scale),
            |i, _| Some(cut(f64::from(own[i % count].normal()).mul_add(11.1, 0.3))),
        );
    }
}

fn layouts() -> Vec<Layout> {
    vec![
        Layout::packed(&[]),
        Layout::packed(&[3, 0, 5]),
        Layout::packed(&[7, 5, 9]),
        Layout::matrix(9, 13, 16),
        Layout::matrix(6, 1, 5),
        strided(&[41], &[3]),
        strided(&[11, 7], &[1, 12]),
        strided(&[3, 1, 4, 5], &[100, 0, 10, 2]),
        strided(&[3, 4, 3, 5], &[1, 3, 90, 17]),
    ]
}

fn random_fills_at_tile_and_chunk_boundaries(backend: Device) {
    let sizes = [
        (1, 1),
        (1, 255),
        (1, 257),
        (3, 1537),
        (127, 128),
        (129, 257),
        (129, 258),
        (129, 259),
        (511, 512),
        (513, 512),
        (513, 1025),
        (513, 1540),
        (5, 5 * 512),
        (130, 130 * 257 + 1),
        (u32::MAX, 600),
    ];
    for (count, n) in sizes {
        let streams = Streams::with_count(-7, count).unwrap();
        Grid::new(Layout::packed(&[n])).expect_random::<f32>(&backend, streams, None);
        Grid::new(Layout::matrix(n / 7, 7, 9)).expect_random::<f16>(&backend, streams, Some(3));
    }
}

fn fills_of_any_layout_at_boundaries(backend: Device) {
    fn fills<T: Model>(backend: &impl Backend, grid: &Grid) {
        grid.expect_random::<T>(backend, Streams::with_count(5, 37).unwrap(), Some(1));
        let linear = |_, at: &[usize]| {
            let from_last = |k| at.iter().rev().nth(k).map_or(0.0, |&c| c as f64);
            Some(T::of(
                from_last(0).mul_add(0.33, from_last(1).mul_add(1.01, -3.7)),
            ))
        };
        grid.expect(backend, |view| view.linear(-3.7, 1.01, 0.33), linear);
        let identity = |_, at: &[usize]| Some(T::of(at.iter().all(|&c| c == at[0]).into()));
        grid.expect(backend, |view| view.identity(), identity);

        let (rank, value) = (grid.layout.extents().len(), T::of(-9.0));
        grid.expect(backend, |view| view.fill(value), |_, _| Some(value));
        for (start, size) in [(0, 3), (1, 2), (2, usize::MAX), (usize::MAX, 1)] {
            grid.expect(
                backend,
                |view| {
                    view.region_mut(&vec![start; rank], &vec![size; rank])?
                        .fill(value)
                },
                |_, at| {
                    at.iter()
                        .all(|&c| c >= start && c - start < size)
                        .then_some(value)
                },
            );
        }
    }
    for grid in layouts().into_iter().map(Grid::new) {
        for_every_type!(fills(&backend, &grid));
    }
    // Sixteen dimensions that cannot be merged, and more of extent 1.
    let extents = [[2; 16], [1; 16]].concat();
    let strides: Vec<_> = (0..32).map(|dimension| 1 << (dimension % 16)).collect();
    let deepest = Grid::new(strided(&extents, &strides));
    deepest.expect_random::<f32>(&backend, Streams::with_count(5, 100).unwrap(), None);
}

fn values_past_a_type_are_cast_as_nvcc_casts_them(backend: Device) {
    let values = [300.9, -1.9, 1e10, -1e10, f64::NAN, 2049.0 + 1e-9];
    let source = backend.upload(&values).unwrap();
    let source = TensorView::new(&backend, &source, Layout::packed(&[6])).unwrap();
    let grid = Grid::new(Layout::packed(&[6]));
    let bytes = [44i8, -1, -1, 0, 0, 1];
    grid.expect(
        &backend,
        |view| view.copy_from(&source, &[0]),
        |i, _| Some(bytes[i]),
    );
    let words = [300, -1, i32::MAX, i32::MIN, 0, 2049];
    grid.expect(
        &backend,
        |view| view.copy_from(&source, &[0]),
        |i, _| Some(words[i]),
    );
    // The last would round down to 2048 by way of f32.
    let halves = [0x5CB4, 0xBF9A, 0x7C00, 0xFC00, 0x7FFF, 0x6801].map(f16::from_bits);
    grid.expect(
        &backend,
        |view| view.copy_from(&source, &[0]),
        |i, _| Some(halves[i]),
    );

    let streams = Streams::new(1, Card::T4);
    let held = f64::from(i32::MAX) / f64::from(1 << 30);
    grid.expect(
        &backend,
        |view| view.uniform(streams, 5.0, 6.0, Some(30)),
        |_, _| Some(held),
    );
}

fn copies_convert_and_clip_at_boundaries(backend: Device) {
    fn copies<T: Model, S: Model>(backend: &impl Backend) {
        let (from, to) = (
            Grid::new(strided(&[4, 6], &[1, 5])),
            Grid::new(Layout::matrix(5, 7, 8)),
        );
        let value = |row: usize, column: usize| S::of(row as f64 * 31.7 - column as f64 * 9.3);
        let memory = backend
            .upload(&from.memory(|_, at| Some(value(at[0], at[1]))))
            .unwrap();
        let whole = TensorView::new(backend, &memory, from.layout).unwrap();
        let source = whole.region(&[1, 0], &[9, 5]).unwrap();
        for offset in [[0, 0], [2, 2], [3, 1], [1, 6], [5, 0], [0, usize::MAX]] {
            to.expect(
                backend,
                |view| view.copy_from(&source, &offset),
                |_, at| {
                    let (row, column) =
                        (at[0].checked_sub(offset[0])?, at[1].checked_sub(offset[1])?);
                    (row < 3 && column < 5).then(|| T::of(value(row + 1, column).widened()))
                },
            );
        }
    }
    fn from<S: Model>(backend: &impl Backend) {
        for_every_type!(copies::<S>(backend));
    }
    for_every_type!(from(&backend));
}

fn arithmetic_matches_each_types_own(backend: Device) {
    fn combines<T: Model>(backend: &impl Backend) {
        let mut rng = State::philox(1, 0, 0);
        let edges = [
            -2147483648.0,
            -128.0,
            -1.0,
            1.0,
            127.0,
            2147483647.0,
            1e-7,
            1e-40,
            1e-310,
        ];
        let random = (0..60).map(|_| f64::from(rng.normal()) * 50.0);
        let usable = |value: &T| value.widened().is_normal() || value.widened().is_subnormal();
        let values: Vec<T> = random.chain(edges).map(T::of).filter(usable).collect();
        let (n, memory) = (values.len(), backend.upload(&values).unwrap());
        let by_row = TensorView::new(backend, &memory, strided(&[n, n], &[1, 0])).unwrap();
        let by_column = TensorView::new(backend, &memory, strided(&[n, n], &[0, 1])).unwrap();
        let grid = Grid::new(Layout::matrix(n, n, n + 2));
        for operation in 0..4 {
            let call = |view: &mut TensorViewMut<T>| {
                view.copy_from(&by_row, &[0, 0])?;
                match operation {
                    0 => view.add(&by_column),
                    1 => view.subtract(&by_column),
                    2 => view.multiply(&by_column),
                    _ => view.divide(&by_column),
                }
            };
            grid.expect(backend, call, |_, at| {
                Some(values[at[0]].results(values[at[1]])[operation])
            });
        }
    }
    for_every_type!(combines(&backend));

    let (zeros, layout) = (backend.zeros::<f32>(3).unwrap(), Layout::packed(&[3]));
    let zeros = TensorView::new(&backend, &zeros, layout.clone()).unwrap();
    let quotients = [
        f32::NEG_INFINITY,
        f32::from_bits(0x7FFF_FFFF),
        f32::INFINITY,
    ];
    Grid::new(layout).expect(
        &backend,
        |view| {
            view.linear(-1.0, 0.0, 1.0)
                .and_then(|()| view.divide(&zeros))
        },
        |i, _| Some(quotients[i]),
    );
}

fn equality_is_of_bits_and_skips_padding(backend: Device) {
    fn compares<T: Model>(backend: &impl Backend) {
        let grids = [Layout::matrix(5, 7, 9), strided(&[5, 7], &[1, 6])].map(Grid::new);
        // The first element is a NaN, if the type has one.
        let value = |i: usize| {
            if i == 0 {
                bytemuck::pod_read_unaligned(&[0xFF; 8][..size_of::<T>()])
            } else {
                T::of(i as f64 - 20.0)
            }
        };
        let left = backend
            .upload(&grids[0].memory(|i, _| Some(value(i))))
            .unwrap();
        let left = TensorView::new(backend, &left, grids[0].layout.clone()).unwrap();
        // Flipping the sign of element 20 turns +0 into -0.
        for flipped in [
            None,
            Some((0, 0)),
            Some((20, size_of::<T>() - 1)),
            Some((34, 0)),
        ] {
            let memory = grids[1].memory(|i, _| {
                let mut value = value(i);
                if let Some((_, byte)) = flipped.filter(|flipped| flipped.0 == i) {
                    bytemuck::bytes_of_mut(&mut value)[byte] ^= 0x80;
                }
                Some(value)
            });
            let right = backend.upload(&memory).unwrap();
            let right = TensorView::new(backend, &right, grids[1].layout.clone()).unwrap();
            assert_eq!(left.equals(&right), Ok(flipped.is_none()), "{flipped:?}");
        }
        assert_eq!(
            left.equals(&left.region(&[0, 0], &[5, 6]).unwrap()),
            Ok(false)
        );
    }
    for_every_type!(compares(&backend));
}

fn bad_input_is_named_and_writes_nothing(backend: Device) {
    let (streams, square) = (Streams::new(0, Card::A100), Layout::packed(&[2, 2]));
    let operand = backend.upload(&[1, 2, 3, 0]).unwrap();
    let view_of = |layout| TensorView::new(&backend, &operand, layout);
    let (line, with_zero) = (
        view_of(Layout::packed(&[4])).unwrap(),
        view_of(square.clone()).unwrap(),
    );
    let deep: Vec<_> = (0..17).map(|dimension| dimension % 2).collect();

    let mut memory = backend.upload(&[7; 4]).unwrap();
    let mut refused = |layout| TensorViewMut::new(&backend, &mut memory, layout).map(drop);
    let mut outcomes = vec![
        (
            refused(Layout::matrix(2, 2, 3)),
            "reach of the view into its memory is 5",
        ),
        (refused(Layout::matrix(2, 2, 1)), "overlap"),
        (refused(strided(&[2], &[0])), "overlap"),
        (
            refused(Layout::packed(&[usize::MAX; 3])),
            "number of elements",
        ),
        (Layout::strided(&[2, 2], &[1]).map(drop), "strides has 1"),
        (Streams::with_count(0, 0).map(drop), "number of streams"),
    ];
    let wide = backend.zeros::<i8>(16).unwrap();
    outcomes.push((
        TensorView::new(&backend, &wide, strided(&[2; 17], &deep)).map(drop),
        "merging dimensions is 17",
    ));
    let mut view = TensorViewMut::new(&backend, &mut memory, square).unwrap();
    outcomes.extend([
        (
            view.uniform(streams, f64::NAN, 1.0, None),
            "min must be finite",
        ),
        (view.uniform(streams, f64::MIN, f64::MAX, None), "max - min"),
        (view.uniform(streams, 0.0, 1.0, Some(31)), "int_scale"),
        (view.gaussian(streams, 0.0, f64::INFINITY, None), "std"),
        (view.linear(0.0, f64::NAN, 0.0), "delta_row"),
        (view.region_mut(&[0], &[1, 1]).map(drop), "offset has 1"),
        (view.copy_from(&line, &[0, 0]), "source"),
        (view.add(&line), "extents"),
        (view.divide(&with_zero), "divisor"),
    ]);
    for (outcome, cause) in outcomes {
        let message = outcome.expect_err(cause).to_string();
        assert!(
            message.contains(cause),
            "{message:?} does not name {cause:?}"
        );
    }
    assert_eq!(backend.download(&memory).unwrap(), [7; 4]);
}

fn hostile_arguments_never_panic(backend: Device) {
    let size = || prop_oneof![4 => 0..6usize, 1 => select(&[20, 1 << 32, 1 << 63, usize::MAX][..])];
    let real = || {
        select(
            &[
                0.0,
                -1.5,
                1e300,
                f64::MIN,
                f64::MAX,
                f64::NAN,
                f64::INFINITY,
            ][..],
        )
    };
    let inputs = (
        vec([size(), size(), size(), size()], 0..4),
        [real(), real(), real()],
        (any::<i64>(), select(&[1, 7, u32::MAX][..])),
        proptest::option::of(select(&[0, 30, 31, u32::MAX][..])),
    );
    check(
        300,
        inputs,
        |(dimensions, [a, b, c], (seed, count), int_scale)| {
            let [extents, strides, offset, size] =
                [0, 1, 2, 3].map(|k| dimensions.iter().map(|lists| lists[k]).collect::<Vec<_>>());
            let (streams, ones) = (
                Streams::with_count(seed, count).unwrap(),
                backend.upload(&[1i8; 128]).unwrap(),
            );
            for layout in [strided(&extents, &strides), Layout::packed(&extents)] {
                filled(&backend, 128, 1, |out| {
                    let outcomes = match TensorViewMut::new(&backend, out, layout.clone()) {
                        Err(error) => vec![Err(error)],
                        Ok(mut view) => {
                            let other = TensorView::new(&backend, &ones, layout)?;
                            let part = other.region(&offset, &size)?;
                            vec![
                                view.uniform(streams, a, b, int_scale),
                                view.gaussian(streams, b, c, int_scale),
                                view.linear(a, b, c),
                                view.identity(),
                                view.region_mut(&offset, &size)?.fill(3),
                                view.copy_from(&part, &size),
                                view.multiply(&other),
                                view.divide(&part),
                                view.equals(&part).map(drop),
                            ]
                        }
                    };
                    for error in outcomes.into_iter().filter_map(Result::err) {
                        assert!(
                            matches!(error, Error::Parameter { .. } | Error::TooLarge { .. }),
                            "{error}"
                        );
                    }
                    Ok(())
                });
            }
        },
    );
}

fn the_default_streams_follow_the_card() {
    let counts =
        [Card::H100_SXM, Card::RTX_4090, Card::T4].map(|card| Streams::new(0, card).count());
    assert_eq!(counts, [264 * 128, 128 * 256, 40 * 128]);
}
