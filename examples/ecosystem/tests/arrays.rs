//! ndarray's arrays and views get the values that a slice gets.

use ndarray::{ArcArray2, Array1, Array2, Array3, ShapeBuilder, s};
use twinrand::curand::{Generator, Request};
use twinrand::{Card, Cpu, Error, Window, fill_array, torch};

fn rng() -> Generator {
    Generator::xorwow(Cpu::new(), 7)
}

fn words(len: usize) -> Vec<u32> {
    rng().sample_vec(Request::Bits, len).unwrap()
}

#[test]
fn arrays_and_their_rows_are_memory() {
    let (mut rng, mut array) = (rng(), Array3::<u32>::zeros((3, 4, 5)));
    rng.bits(&mut array.slice_mut(s![..2, .., ..])).unwrap();
    rng.bits(&mut array.slice_mut(s![2, .., ..]).into_dyn())
        .unwrap();
    assert_eq!(array.as_slice().unwrap(), words(60));
    rng.bits(&mut Array2::<u32>::zeros((0, 3))).unwrap();
    rng.bits(&mut Window::new(&mut array, 10, 70).unwrap())
        .unwrap();
    assert_eq!(array.as_slice().unwrap(), &words(130)[70..]);
}

#[test]
fn a_shared_array_is_copied_before_it_is_filled() {
    let original = ArcArray2::<u32>::zeros((4, 4));
    let mut part = original.clone().slice_move(s![1..2, ..]);
    rng().bits(&mut part).unwrap();
    assert_eq!(part.as_slice().unwrap(), words(4));
    assert!(original.iter().all(|&word| word == 0));
}

#[test]
fn a_view_that_is_only_read_is_an_input() {
    let p = Array1::from_iter((0..100).map(|i| i as f32 / 100.0));
    let rng = || torch::Generator::new(Cpu::new(), 7, Card::A100);
    let (mut coins, mut expected) = (Array1::<u8>::zeros(90), [0u8; 90]);
    rng()
        .bernoulli_each(&mut coins, &*p.slice(s![10..]))
        .unwrap();
    rng()
        .bernoulli_each(&mut expected, &p.to_vec()[10..])
        .unwrap();
    assert_eq!(coins.to_vec(), expected);
}

#[test]
fn other_layouts_are_refused_as_memory_and_nothing_moves() {
    let (mut rng, mut array) = (rng(), Array2::<u32>::zeros((4, 6)));
    let errors = [
        rng.bits(&mut array.column_mut(5)),
        rng.bits(&mut array.slice_mut(s![..;-1, ..])),
        rng.bits(&mut array.view_mut().reversed_axes()),
    ];
    for error in errors.map(Result::unwrap_err) {
        assert!(matches!(error, Error::Parameter { .. }));
        assert!(error.to_string().contains("fill_array"), "{error}");
    }
    assert!(array.iter().all(|&word| word == 0));
    assert_eq!(rng.sample_vec::<u32>(Request::Bits, 4).unwrap(), words(4));
}

#[test]
fn fill_array_takes_any_strides_in_the_logical_order() {
    for is_column_major in [false, true] {
        for part in [s![.., ..], s![1..;2, ..;-3], s![..;-1, 2..3], s![..0, ..]] {
            let mut array = Array2::<u32>::zeros((6, 7).set_f(is_column_major));
            let mut view = array.slice_mut(part);
            fill_array(&mut view, |out| rng().bits(out)).unwrap();
            assert_eq!(Vec::from_iter(view.iter().copied()), words(view.len()));
            view.fill(0);
            assert!(array.iter().all(|&word| word == 0));
        }
    }
}

#[test]
fn fill_array_shows_the_old_values_to_an_operator_in_place() {
    let rng = || torch::Generator::new(Cpu::new(), 7, Card::A100);
    let (mut array, mut expected) = (Array2::from_elem((50, 2), 3.0f32), [3.0f32; 50]);
    fill_array(&mut array.column_mut(0), |it| {
        rng().dropout_in_place(it, 0.5)
    })
    .unwrap();
    rng().dropout_in_place(&mut expected, 0.5).unwrap();
    assert_eq!(array.column(0).to_vec(), expected);
}
