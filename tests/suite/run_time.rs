//! Devices, element types and requests that are chosen at run time.

use twinrand::cutlass::{Layout, Streams, TensorViewMut};
use twinrand::request::{Argument, Kind, Operator};
use twinrand::{
    AnyBuffer, AnyInput, AnyView, Backend, Card, Cpu, Cuda, DType, Device, Error, Result, View,
    curand, cutlass, cutlass4, dgl, megengine, paddle, rocrand, torch,
};
use twinrand_tests::harness::Suite;
use twinrand_tests::{assert_same_bits, filled, on_every_backend, register};

pub fn register(suite: &mut Suite) {
    on_every_backend!(
        suite,
        Nothing,
        [
            every_request_on_every_type_gives_the_cpus_bytes_or_an_error,
            new_memory_holds_what_a_typed_fill_writes,
            bools_are_the_bytes_of_u8,
            an_operator_that_works_in_place_takes_its_output_as_input,
            other_overlaps_are_refused,
            tensors_of_the_wrong_type_and_windows_are_refused,
        ]
    );
    register!(
        suite.once,
        Nothing,
        [
            devices_parse_as_people_type_them,
            bad_arguments_are_named,
            bad_bytes_and_addresses_are_refused,
            gpu_memory_is_refused_on_a_cpu,
        ]
    );
    register!(suite.on_gpu, Nothing, [host_memory_is_refused_on_a_gpu]);
}

const LEN: usize = 24;

type Arguments<'a> = Vec<(&'static str, Argument<'a>)>;
type Run = fn(&Device, &str, Arguments, AnyView) -> Result<()>;

/// Each family's operators, and one call on a new generator.
const FAMILIES: [(&[Operator], Run); 13] = [
    (
        curand::Request::OPERATORS,
        |device, name, arguments, out| {
            curand::Generator::xorwow(device.clone(), 7)
                .fill(curand::Request::from_arguments(name, arguments)?, out)
        },
    ),
    (torch::Request::OPERATORS, |device, name, arguments, out| {
        torch::Generator::new(device.clone(), 7, Card::A100)
            .fill(torch::Request::from_arguments(name, arguments)?, out)
    }),
    (torch::Request::OPERATORS, |device, name, arguments, out| {
        torch::MtGenerator::new(device.clone(), 7, torch::Platform::Linux)
            .with_release(torch::Release::V2_16)
            .fill(torch::Request::from_arguments(name, arguments)?, out)
    }),
    (
        paddle::Request::OPERATORS,
        |device, name, arguments, out| {
            paddle::Generator::new(device, 7, Card::A100)
                .with_release(paddle::Release::V3_3)
                .fill(paddle::Request::from_arguments(name, arguments)?, out)
        },
    ),
    // The others are refused.
    (
        rocrand::Request::OPERATORS.split_at(2).0,
        |device, name, arguments, out| {
            rocrand::Generator::philox(device, 7)
                .fill(rocrand::Request::from_arguments(name, arguments)?, out)
        },
    ),
    (
        rocrand::Request::OPERATORS.split_at(2).0,
        |device, name, arguments, out| {
            rocrand::Generator::xorwow(device, 7)
                .fill(rocrand::Request::from_arguments(name, arguments)?, out)
        },
    ),
    (
        cutlass4::Request::OPERATORS,
        |device, name, arguments, out| {
            cutlass4::Generator::new(device, 7, cutlass4::Source::Host)
                .fill(cutlass4::Request::from_arguments(name, arguments)?, out)
        },
    ),
    (
        cutlass4::Request::OPERATORS,
        |device, name, arguments, out| {
            cutlass4::Generator::new(device, 7, cutlass4::Source::Device(Card::A100))
                .fill(cutlass4::Request::from_arguments(name, arguments)?, out)
        },
    ),
    // The header of 2022 has only these.
    (
        paddle::Request::OPERATORS.split_at(3).0,
        |device, name, arguments, out| {
            paddle::Generator::new(device.clone(), 7, Card::A100)
                .fill(paddle::Request::from_arguments(name, arguments)?, out)
        },
    ),
    (
        megengine::Request::OPERATORS,
        |device, name, arguments, out| {
            megengine::AnyOperator::new(device.clone(), 7)
                .fill(megengine::Request::from_arguments(name, arguments)?, out)
        },
    ),
    (dgl::Request::OPERATORS, |device, name, arguments, out| {
        dgl::Generator::new(device.clone(), dgl::Engine::Pcg32, 7)
            .fill(dgl::Request::from_arguments(name, arguments)?, out)
    }),
    (dgl::Request::OPERATORS, |device, name, arguments, out| {
        dgl::ParallelGenerator::new(device.clone(), 7)
            .fill(dgl::Request::from_arguments(name, arguments)?, out)
    }),
    (
        cutlass::Request::OPERATORS,
        |device, name, arguments, out| {
            let request = cutlass::Request::from_arguments(name, arguments)?;
            cutlass::fill(
                device,
                Streams::new(7, Card::A100),
                Layout::packed(&[4, LEN / 4]),
                request,
                out,
            )
        },
    ),
];

/// Uniforms where the type is a float, and zeros otherwise.
fn tensor(device: &Device, dtype: DType) -> AnyBuffer {
    let mut tensor = AnyBuffer::zeros(device, dtype, LEN).unwrap();
    let _ = curand::Generator::philox(device.clone(), 1)
        .fill(curand::Request::Uniform, tensor.view(..).unwrap());
    tensor
}

/// Calls an operator knowing only its description.
fn described_call(
    device: &Device,
    operator: &Operator,
    run: Run,
    [dtype, input]: [DType; 2],
) -> Result<Vec<u8>> {
    let (mut out, input) = (AnyBuffer::zeros(device, dtype, LEN)?, tensor(device, input));
    let is_mask = operator
        .parameters
        .iter()
        .any(|parameter| parameter.name == "mask");
    let mut second = AnyBuffer::zeros(device, if is_mask { DType::Bool } else { DType::I32 }, LEN)?;
    let mut second_view = Some(second.view(..)?);
    let required = operator
        .parameters
        .iter()
        .filter(|parameter| parameter.default.is_none());
    let arguments = required.map(|parameter| {
        let argument = match parameter.kind {
            Kind::Input => Argument::Input(input.as_input()),
            Kind::Output => Argument::Output(second_view.take().unwrap()),
            Kind::Flag => Argument::Flag(true),
            _ => Argument::Integer(2),
        };
        (parameter.name, argument)
    });
    run(device, operator.name, arguments.collect(), out.view(..)?)?;
    Ok([out.to_bytes()?, second.to_bytes()?].concat())
}

fn every_request_on_every_type_gives_the_cpus_bytes_or_an_error(backend: Device) {
    let (device, cpu) = (
        backend,
        Cpu::with_isa(twinrand::Isa::Scalar).unwrap().into(),
    );
    for (operators, run) in FAMILIES {
        for operator in operators {
            let usual = described_call(&device, operator, run, [operator.usual_dtype, DType::F32]);
            assert!(usual.is_ok(), "{}: {usual:?}", operator.name);
            for &dtype in DType::ALL {
                for input in [dtype, DType::F64, DType::I32] {
                    let found = described_call(&device, operator, run, [dtype, input]);
                    let context = format!("{} from {input} to {dtype}", operator.name);
                    assert_eq!(
                        found,
                        described_call(&cpu, operator, run, [dtype, input]),
                        "{context}"
                    );
                    if let (Ok(bytes), DType::Bool) = (found, dtype) {
                        assert!(bytes[..LEN].iter().all(|&byte| byte <= 1), "{context}");
                    }
                }
            }
        }
    }
}

fn new_memory_holds_what_a_typed_fill_writes(backend: Device) {
    let mut typed = curand::Generator::philox(Cpu::new(), 3);
    let mut expected = || filled::<f32>(&Cpu::new(), 1001, 0, |out| typed.normal(out, 0.1, 0.3));
    let (mut rng, request) = (
        curand::Generator::philox(backend.clone(), 3),
        curand::Request::Normal {
            mean: 0.1,
            std: 0.3,
        },
    );
    assert_same_bits(
        &rng.sample_vec(request, 1001).unwrap(),
        &expected(),
        "a Vec",
    );
    let buffer = rng.sample(request, 1001).unwrap();
    assert_same_bits(&backend.download(&buffer).unwrap(), &expected(), "a buffer");
    assert!(rng.sample_vec::<f32>(request, usize::MAX / 2).is_err());
    assert_same_bits(
        &rng.sample_vec(request, 1001).unwrap(),
        &expected(),
        "after a refusal",
    );
}

fn bools_are_the_bytes_of_u8(backend: Device) {
    let new = || torch::Generator::new(backend.clone(), 5, Card::A100);
    let bytes = |bools: Vec<bool>| bools.into_iter().map(u8::from).collect::<Vec<_>>();
    let mut coins = backend.zeros::<bool>(1001).unwrap();
    new().bernoulli(&mut coins, 0.3).unwrap();
    assert_eq!(
        bytes(backend.download(&coins).unwrap()),
        filled::<u8>(&backend, 1001, 0, |out| new().bernoulli(out, 0.3))
    );
    new().randint(&mut coins, 0, 2).unwrap();
    assert_eq!(
        bytes(backend.download(&coins).unwrap()),
        filled::<u8>(&backend, 1001, 0, |out| new().randint(out, 0, 2))
    );
    assert!(matches!(
        new().randint(&mut coins, 0, 3),
        Err(Error::Parameter { .. })
    ));
}

/// Probabilities on a device, and the address of the first.
fn address(device: &Device, len: usize) -> (Box<dyn std::any::Any>, u64) {
    let values: Vec<f32> = (0..len).map(|i| (i % PERIOD + 1) as f32 / 100.0).collect();
    match device {
        Device::Cuda(gpu) => {
            let buffer = Box::new(gpu.upload(&values).unwrap());
            let address = buffer.address();
            (buffer, address)
        }
        _ => {
            let mut values = Box::new(values);
            let address = values.as_mut_ptr().expose_provenance() as u64;
            (values, address)
        }
    }
}

/// Runs `call` on an output and an input that starts `gap` elements later in the same memory, and returns
/// the output's bytes.
fn on_one_buffer(
    device: &Device,
    len: usize,
    gap: usize,
    call: impl FnOnce(AnyView, AnyInput) -> Result<()>,
) -> Result<Vec<u8>> {
    let (_memory, address) = address(device, len + gap);
    // SAFETY: the memory outlives the views, and only one call at a time has them.
    let (out, input, result) = unsafe {
        (
            AnyView::from_raw_parts(device, address, DType::F32, len),
            AnyInput::from_raw_parts(device, address + 4 * gap as u64, DType::F32, len),
            || AnyInput::from_raw_parts(device, address, DType::F32, len),
        )
    };
    call(out, input)?;
    let mut copy = AnyBuffer::zeros(device, DType::F32, len)?;
    let identity = torch::Request::Dropout {
        input: result(),
        p: 0.0,
        width: None,
    };
    torch::Generator::new(device.clone(), 0, Card::A100).fill(identity, copy.view(..)?)?;
    copy.to_bytes()
}

/// The inputs repeat after this many elements.
const PERIOD: usize = 97;

const IN_PLACE: [fn(AnyInput) -> torch::Request; 4] = [
    |input| torch::Request::Dropout {
        input,
        p: 0.3,
        width: None,
    },
    |p| torch::Request::BernoulliEach { p },
    |rate| torch::Request::Poisson { rate },
    |alpha| torch::Request::Gamma { alpha },
];

fn an_operator_that_works_in_place_takes_its_output_as_input(backend: Device) {
    // A GPU has fewer threads than this, so its samplers sort the elements into groups.
    let (device, len) = (backend, 320_000_usize.next_multiple_of(PERIOD));
    for request in IN_PLACE {
        let [in_place, apart] = [0, len].map(|gap| {
            let mut rng = torch::Generator::new(device.clone(), 9, Card::A100);
            on_one_buffer(&device, len, gap, |out, input| {
                rng.fill(request(input), out)
            })
            .unwrap()
        });
        assert!(in_place == apart);
    }
}

fn other_overlaps_are_refused(backend: Device) {
    let device: Device = backend;
    let mut rng = torch::Generator::new(device.clone(), 9, Card::A100);
    for request in IN_PLACE {
        let refusal = on_one_buffer(&device, 100, 99, |out, input| rng.fill(request(input), out));
        assert!(matches!(refusal, Err(Error::Overlap { .. })));
    }
    assert_eq!(rng.offset(), Ok(0));

    let mut indices = AnyBuffer::zeros(&device, DType::I32, 10).unwrap();
    let mut shuffle = megengine::AnyOperator::new(device.clone(), 9);
    let refusal = on_one_buffer(&device, 100, 0, |out, input| {
        let indices = indices.view(..)?;
        shuffle.fill(megengine::Request::Shuffle { indices, input }, out)
    });
    assert_eq!(
        refusal.unwrap_err().to_string(),
        "the output and the input overlap in memory"
    );
    assert_eq!(shuffle.offset(), 0);
}

fn tensors_of_the_wrong_type_and_windows_are_refused(backend: Device) {
    let device: Device = backend;
    let mut rng = torch::Generator::new(device.clone(), 9, Card::A100);
    let (mut out, doubles) = (tensor(&device, DType::F32), tensor(&device, DType::F64));
    let rate = doubles.as_input();
    let refusal = rng.fill(torch::Request::Poisson { rate }, out.view(..).unwrap());
    assert_eq!(
        refusal.unwrap_err().to_string(),
        "the rate must be of type f32, but is of type f64"
    );

    let window = out.view(..).unwrap().window(1, 100).unwrap();
    let refusal = rng.fill(torch::Request::Randperm, window).unwrap_err();
    assert!(refusal.to_string().contains("a whole tensor"), "{refusal}");
    assert_eq!(out.to_bytes(), tensor(&device, DType::F32).to_bytes());
    assert_eq!(rng.offset(), Ok(0));
}

fn devices_parse_as_people_type_them() {
    assert_eq!(" CPU".parse::<Device>().unwrap().to_string(), "cpu");
    let gpu = Cuda::new(0).map(|_| "cuda:0".to_owned());
    for name in ["cuda", "cuda:0"] {
        assert_eq!(name.parse::<Device>().map(|device| device.to_string()), gpu);
    }
    assert_eq!(Device::best().to_string(), gpu.unwrap_or("cpu".into()));
    for name in ["", "tpu", "cuda:", "cuda:-1", "cuda:x"] {
        assert!(
            matches!(name.parse::<Device>(), Err(Error::Parameter { .. })),
            "{name}"
        );
    }
}

fn bad_arguments_are_named() {
    use Argument::{Integer, Real};
    let refusals = [
        ("gauss", vec![], "must be one of `uniform` `normal`"),
        (
            "randint",
            vec![],
            "high must be an integer from -2^63 to 2^63 - 1, but is missing",
        ),
        ("randint", vec![("high", Real(1.5))], "but is 1.5"),
        (
            "randint",
            vec![("high", Integer(1 << 63))],
            "but is 9223372036854775808",
        ),
        (
            "normal",
            vec![("sigma", Real(1.0))],
            "normal takes: `mean` `std`, but is \"sigma\"",
        ),
        (
            "normal",
            vec![("std", Real(1.0)), ("std", Real(2.0))],
            "given once",
        ),
        ("randperm", vec![("n", Integer(1))], "randperm takes none"),
    ];
    for (operator, arguments, cause) in refusals {
        let refusal = torch::Request::from_arguments(operator, arguments).unwrap_err();
        assert!(refusal.to_string().contains(cause), "{refusal}");
    }
}

fn bad_bytes_and_addresses_are_refused() {
    let cpu = Cpu::new().into();
    assert!(AnyBuffer::from_bytes(&cpu, DType::Bool, &[0, 2]).is_err());
    assert!(AnyBuffer::from_bytes(&cpu, DType::F32, &[0; 6]).is_err());
    assert!(AnyBuffer::zeros(&cpu, DType::F64, usize::MAX).is_err());

    let mut rng = curand::Generator::philox(Cpu::new(), 1);
    let mut fill = |address, len| {
        // SAFETY: each view is empty, or is refused before it is written.
        let out = unsafe { AnyView::from_raw_parts(&cpu, address, DType::F32, len) };
        rng.fill(curand::Request::Uniform, out)
    };
    assert_eq!(fill(0, 0), Ok(()));
    for (address, len) in [(0, 1), (4098, 1), (4096, usize::MAX)] {
        assert!(fill(address, len).is_err());
    }
}

fn gpu_memory_is_refused_on_a_cpu() {
    // SAFETY: the view is refused before it is written.
    let mut out = unsafe { View::<f32>::from_raw_parts(4096, 8) }.for_device();
    let refusal = curand::Generator::philox(Device::from(Cpu::new()), 1).uniform(&mut out);
    assert_eq!(
        refusal.unwrap_err().to_string(),
        "the buffer is on the GPU, but the generator runs on the CPU"
    );
}

fn host_memory_is_refused_on_a_gpu(gpu: Cuda) {
    let (cpu, gpu) = (Device::from(Cpu::new()), Device::from(gpu));
    let mut out = cpu.zeros::<f32>(8).unwrap();
    let wrong = Error::WrongDevice {
        buffer: "the CPU".into(),
        generator: "the GPU".into(),
    };
    let mut rng = curand::Generator::philox(gpu.clone(), 1);
    assert_eq!(rng.uniform(&mut out), Err(wrong.clone()));
    assert_eq!(gpu.download(&out), Err(wrong.clone()));
    assert_eq!(
        TensorViewMut::new(&gpu, &mut out, Layout::packed(&[8])).err(),
        Some(wrong)
    );
    assert!(matches!(rng.move_to(cpu), Err(Error::Parameter { .. })));
}
