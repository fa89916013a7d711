//! `nn.init` over PyTorch's two generators, beyond its recordings.

use twinrand::torch::init::{self, Mode, Nonlinearity};
use twinrand::torch::{Generator, MtGenerator, Platform, Request};
use twinrand::{AnyView, Backend, Cpu, Device, Error, Float, Window, bf16};
use twinrand_tests::harness::Suite;
use twinrand_tests::{assert_same_bits, filled, on_every_backend, register};

use crate::grid_model::small_card;

pub fn register(suite: &mut Suite) {
    on_every_backend!(
        suite,
        Nothing,
        [
            a_window_of_an_inverted_normal_is_part_of_the_whole,
            rejection_keeps_each_elements_first_normal_inside,
            rejection_serves_a_window_if_no_normal_can_miss,
            bad_truncations_write_and_move_nothing,
        ]
    );
    register!(
        suite.once,
        Nothing,
        [bounds_are_pytorchs, odd_shapes_give_a_request_or_an_error]
    );
}

/// The bound or the deviation of a request that is centred on zero.
fn scale(request: twinrand::Result<Request>) -> (&'static str, f64) {
    match request.unwrap() {
        Request::Uniform { low, high } if low == -high => ("uniform", high),
        Request::Normal { mean: 0.0, std } => ("normal", std),
        other => panic!("{other:?}"),
    }
}

/// The numbers are those that PyTorch 2.11's `nn.init` and layers pass to `uniform_` and `normal_`.
fn bounds_are_pytorchs() {
    use Nonlinearity::{LeakyRelu, Relu, Selu, Tanh};

    #[rustfmt::skip]
    let recorded: [(&[u64], [f64; 8]); 5] = [
        (&[10, 784], [0.0869291381699617, 0.08364760220474927, 0.08748177652797065, 0.7595545253127498,
            0.4472135954999579, 0.026785714285714284, 0.03571428571428571, 0.03571428571428571]),
        (&[3072, 768], [0.039528470752104736, 0.03803628871563654, 0.08838834764831845, 0.043335952830096024,
            0.025515518153991442, 0.02706329386826371, 0.03608439182435161, 0.036084391824351615]),
        (&[64, 3, 7, 7], [0.04275040011889855, 0.04113659169435048, 0.20203050891044216, 0.042891469769219766,
            0.02525381361380527, 0.06185895741317419, 0.08247860988423224, 0.08247860988423225]),
        (&[48, 37, 3], [0.15339299776947407, 0.1476024809233492, 0.2324952774876386, 0.2001601922563589,
            0.11785113019775793, 0.07118684968143743, 0.09491579957524988, 0.0949157995752499]),
        (&[5, 11, 3, 3, 3], [0.11785113019775792, 0.11340230290662862, 0.14213381090374028, 0.20672455764868075,
            0.12171612389003693, 0.04351941398892446, 0.05802588531856594, 0.058025885318565944]),
    ];
    for (shape, expected) in recorded {
        let found = [
            ("uniform", init::xavier_uniform(shape, 1.0)),
            ("normal", init::xavier_normal(shape, Tanh.gain())),
            ("uniform", init::kaiming_uniform(shape, Mode::FanIn, Relu)),
            (
                "uniform",
                init::kaiming_uniform(shape, Mode::FanOut, LeakyRelu(0.2)),
            ),
            ("normal", init::kaiming_normal(shape, Mode::FanOut, Relu)),
            ("normal", init::kaiming_normal(shape, Mode::FanIn, Selu)),
            ("uniform", init::layer_weight(shape)),
            ("uniform", init::layer_bias(shape)),
        ];
        for ((operator, request), expected) in found.into_iter().zip(expected) {
            assert_eq!(scale(request), (operator, expected), "{shape:?}");
        }
    }
    assert_eq!(scale(Ok(init::embedding())), ("normal", 1.0));
}

fn odd_shapes_give_a_request_or_an_error() {
    for short in [&[][..], &[5]] {
        let error = init::layer_weight(short).unwrap_err().to_string();
        assert!(error.contains("two dimensions"), "{error}");
    }
    let huge = init::xavier_normal(&[u64::MAX; 4], 1.0);
    assert!(matches!(huge, Err(Error::TooLarge { .. })));
    let mut rng = Generator::new(Cpu::new(), 1, small_card());
    for empty in [
        init::layer_weight(&[3, 0]),
        init::xavier_uniform(&[0, 0], 1.0),
    ] {
        assert_eq!(rng.sample_vec::<f32>(empty.unwrap(), 0), Ok(vec![]));
    }
    let bias = rng.sample_vec::<f32>(init::layer_bias(&[3, 0]).unwrap(), 3);
    assert_same_bits(&bias.unwrap(), &[0.0; 3], "a bias with no inputs");
}

/// Serves a request, and gives the generator's state afterwards.
type Serve = Box<dyn FnMut(Request, AnyView) -> (twinrand::Result<()>, Vec<u8>)>;

/// A new generator: the CUDA one, or the CPU one.
fn generator(backend: &impl Backend, is_cuda: bool) -> Serve {
    if is_cuda {
        let mut rng = Generator::new(backend.clone(), 5, small_card());
        Box::new(move |request, out| (rng.fill(request, out), rng.rng_state().unwrap().into()))
    } else {
        let mut rng = MtGenerator::new(backend.clone(), 5, Platform::Linux);
        Box::new(move |request, out| (rng.fill(request, out), rng.rng_state().into()))
    }
}

/// The elements from `start` on of `total`, and the state afterwards.
fn drawn<T: Float>(
    backend: &impl Backend,
    serve: &mut Serve,
    request: Request,
    (start, total): (usize, usize),
) -> (Vec<T>, Vec<u8>) {
    let mut state = Vec::new();
    let values = filled(backend, total - start, 1, |out| {
        let mut window = Window::new(out, start as u64, total as u64)?;
        let result;
        (result, state) = serve(request, AnyView::new(&mut window));
        result
    });
    (values, state)
}

fn a_window_of_an_inverted_normal_is_part_of_the_whole(backend: Device) {
    let (mean, std, a, b) = (0.5, 3.0, f64::NEG_INFINITY, 1.0);
    for is_cuda in [true, false] {
        let [(whole, end), (part, after)] = [0, 3001].map(|start| {
            let request = Request::TruncNormalInverting { mean, std, a, b };
            let serve = &mut generator(&backend, is_cuda);
            drawn::<f32>(&backend, serve, request, (start, 4000))
        });
        assert_same_bits(&part, &whole[3001..], is_cuda);
        assert_eq!(after, end);
    }
}

fn rejection_keeps_each_elements_first_normal_inside(backend: Device) {
    let (mean, std, a, b) = (0.5, 3.0, -1.0, 4.0);
    for (is_cuda, n) in [(true, 0), (true, 4001), (false, 7), (false, 4001)] {
        let serve = &mut generator(&backend, is_cuda);
        let normal = || Request::Normal { mean, std };
        let (mut expected, mut end) = drawn::<bf16>(&backend, serve, normal(), (0, n));
        let is_outside = |value: &bf16| !(a..=b).contains(&value.to_f64());
        while expected.iter().any(is_outside) {
            let fresh;
            (fresh, end) = drawn(&backend, serve, normal(), (0, n));
            for (value, fresh) in expected.iter_mut().zip(fresh) {
                *value = if is_outside(value) { fresh } else { *value };
            }
        }
        let request = Request::TruncNormalRejecting { mean, std, a, b };
        let (found, after) = drawn(&backend, &mut generator(&backend, is_cuda), request, (0, n));
        assert_same_bits(&found, &expected, (is_cuda, n));
        assert_eq!(after, end);
    }
}

fn rejection_serves_a_window_if_no_normal_can_miss(backend: Device) {
    let (mean, std, a, b) = (0.5, 0.02, -2.0, 2.0);
    let [(whole, end), (part, after)] = [0, 3001].map(|start| {
        let request = Request::TruncNormalRejecting { mean, std, a, b };
        let serve = &mut generator(&backend, true);
        drawn::<f32>(&backend, serve, request, (start, 4000))
    });
    assert_same_bits(&part, &whole[3001..], "the window");
    assert_eq!(after, end);
}

fn bad_truncations_write_and_move_nothing(backend: Device) {
    let (nan, infinity) = (f64::NAN, f64::INFINITY);
    // What is below this rounds down to 1, and what is above it rounds up. PyTorch would never finish.
    let edge = 1.0 + 0.5f64.powi(8) + 0.5f64.powi(24);
    for is_cuda in [true, false] {
        let mut serve = generator(&backend, is_cuda);
        let normal = Request::Normal {
            mean: 0.0,
            std: 1.0,
        };
        let (_, state) = drawn::<bf16>(&backend, &mut serve, normal, (0, 20));
        let mut out = backend.upload(&[bf16::PI; 20]).unwrap();
        let mut refuses = |request, total, cause| {
            let mut window = Window::new(&mut out, 0, total).unwrap();
            let (result, after) = serve(request, AnyView::new(&mut window));
            let error = result.unwrap_err().to_string();
            assert!(error.contains(cause) && after == state, "{error}");
        };
        for (mean, std, a, b, cause) in [
            (nan, 1.0, -2.0, 2.0, "the mean"),
            (0.0, 0.0, -2.0, 2.0, "std"),
            (0.0, infinity, -2.0, 2.0, "std"),
            (0.0, 1.0, nan, 2.0, "a must"),
            (0.0, 1.0, 2.0, -2.0, "b must"),
        ] {
            refuses(Request::TruncNormal { mean, std, a, b }, 20, cause);
            refuses(Request::TruncNormalRejecting { mean, std, a, b }, 20, cause);
        }
        for (mean, std, a, b, total, cause) in [
            (0.0, 1.0, -2.0, 2.0, 21, "window"),
            (0.0, 1.0, 3.0, infinity, 20, "range"),
            (0.0, 1.0, 3.0, 1e9, 20, "10,000"),
            (edge - 1e-12, 1e-10, edge + 1e-12, 2.0, 20, "rounding"),
        ] {
            let request = Request::TruncNormalRejecting { mean, std, a, b };
            refuses(request, total, cause);
        }
        assert_same_bits(&backend.download(&out).unwrap(), &[bf16::PI; 20], is_cuda);
    }
}
