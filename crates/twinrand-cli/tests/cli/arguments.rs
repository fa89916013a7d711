//! How `gen` reads its arguments.

use twinrand::request::Kind;
use twinrand::{curand, torch};

use crate::{raw, run};

fn assert_same(typed: &str, plain: &str) {
    let values = raw::<u8>(&format!("gen {plain}"));
    assert!(
        !values.is_empty() && raw::<u8>(&format!("gen {typed}")) == values,
        "{typed}"
    );
}

#[test]
fn negative_numbers_are_values_in_any_notation() {
    for (typed, plain) in [
        ("normal --mean -1e-3", "normal --mean=-0.001"),
        ("log-normal --mean -.5", "log-normal --mean=-0.5"),
        (
            "uniform --low -2E-1 --high -1e-1",
            "uniform --low=-0.2 --high=-0.1",
        ),
        ("cauchy --median -1e+2", "cauchy --median=-100"),
        (
            "randint --low -1e3 --high -1e1",
            "randint --low=-1000 --high=-10",
        ),
        ("--seed -1", "--seed 18446744073709551615"),
        (
            "normal -s -9223372036854775808",
            "normal -s 9223372036854775808",
        ),
    ] {
        let torch = |arguments| format!("{arguments} -g torch --card a100");
        assert_same(&torch(typed), &torch(plain));
    }
}

#[test]
fn whole_numbers_are_read_exactly() {
    for count in ["1.2e3", "12E2", "1_200", "1200.0", "12000e-1", "1.2e+03"] {
        assert_same(&format!("-n {count}"), "-n 1200");
    }
    assert_same("--seed 9.007199254740993e15", "--seed 9007199254740993");
}

#[test]
fn pytorchs_and_numpys_names_are_taken() {
    assert_same("randn", "normal");
    assert_same("rand", "uniform");
    for (dtype, names) in [
        ("f16", "float16 half torch.float16 np.half fp16"),
        ("bf16", "bfloat16 torch.bfloat16 BF16"),
        ("f32", "float32 float torch.float numpy.single"),
        ("f64", "float64 double"),
        ("u8", "uint8 np.ubyte"),
        ("i8", "int8 np.byte"),
        ("i16", "int16 short"),
        ("i32", "int32 int np.intc"),
        ("i64", "int64 torch.long"),
    ] {
        for name in names.split(' ') {
            let call = |dtype| format!("randint --high 99 -g torch --card a100 --dtype {dtype}");
            assert_same(&call(name), &call(dtype));
        }
    }
    assert_same("bits --dtype uint32", "bits");
}

#[test]
fn other_spellings_are_taken() {
    assert_same("log_normal", "log-normal");
    assert_same("lognormal", "log-normal");
    assert_same("poisson --lambda 7", "poisson --rate 7");
    assert_same("uniform --low 0 --high 1", "uniform");
    assert_same("bits -g sobol64", "bits -g sobol64 --dtype u64");
    let torch = |arguments| format!("{arguments} -g torch --card a100");
    assert_same(&torch("geometric -p 0.1"), &torch("geometric --p 0.1"));
    assert_same(&torch("poisson"), &torch("poisson --rate 1"));
}

#[test]
fn the_device_and_the_threads_change_no_byte() {
    for place in ["--threads 1", "--threads 3", "--device best"] {
        assert_same(&format!("normal -n 1e6 {place}"), "normal -n 1e6");
    }
}

/// A parameter that had the name of one of `gen`'s own flags would fail here.
#[test]
fn every_operator_of_numbers_is_a_subcommand() {
    let operators = [curand::Request::OPERATORS, torch::Request::OPERATORS].concat();
    for operator in operators {
        let mut kinds = operator.parameters.iter().map(|parameter| parameter.kind);
        if kinds.any(|kind| matches!(kind, Kind::Input | Kind::Output)) {
            continue;
        }
        let (status, help, errors) = run(&format!("gen {} --help", operator.name));
        assert!(status == 0 && help.contains(operator.summary), "{errors}");
        for parameter in operator.parameters {
            let flag = format!("--{}", parameter.name.replace('_', "-"));
            assert!(help.contains(&flag), "{help}");
        }
    }
}

#[test]
fn bad_arguments_name_their_cause_and_write_nothing() {
    for (arguments, cause) in [
        ("gen -o x --ordering seeded", "seeded, which philox lacks"),
        ("gen -o x --ordering dynamic", "no portable definition"),
        ("gen -o x normal --std nan", "finite"),
        ("gen -o x -g sobol32 --dimensions 3", "multiple"),
        ("gen -o x -g mt19937 --offset 1", "has no offset"),
        ("gen -o x -g torch", "--card"),
        ("gen -o x --card a100", "--card"),
        ("gen -o x --dtype u8", "f16, bf16, f32, f64"),
        ("gen -o x.npy --dtype bf16", "NumPy has no bf16"),
        ("gen -o x -n 18446744073709551615", "not in"),
        ("gen -o missing/x", "cannot write missing/x"),
        ("gen -o x --device cuda --gpu 99", "GPU"),
        (
            "gen -o x.npz",
            ".npy, .safetensors, raw (.bin, .raw) and text",
        ),
        ("gen -o x.PT", "cannot write .PT files"),
        ("gen -o x.npy.gz", "cannot write .gz files"),
        ("gen -o x/", "names a folder"),
        ("gen -o .", "names a folder"),
        ("gen -o x.npy --name w", "--name"),
        ("gen -o x.safetensors --name __metadata__", "reserves"),
        ("gen -o x --seed -1", "18446744073709551615"),
        ("gen -o x --seed -9223372036854775809", "range of i64"),
        ("gen -o x -n -1", "range of u64"),
        ("gen -o x -n 1e99", "range of u64"),
        ("gen -o x -n 1.5", "whole number"),
        ("gen -o x -n 1e-1", "whole number"),
        ("gen -o x -n .-5e2", "whole number"),
        ("gen -o x -n 1,000", "whole number"),
        ("gen -o x --shape 4,,4", "whole number"),
        ("gen -o x --shape 0,1e9,1e9", "2^48"),
        ("gen -o x -n 5 normal --shape 2,3", "holds 6"),
        ("gen -o x --window 5:11", "length 10"),
        ("gen -o x --window 11:", "length 10"),
        ("gen -o x --window 5:4", "before it starts"),
        ("gen -o x --window 5", "START:END"),
        ("gen -o x --gpu 1", "the device is \"cpu\""),
        ("gen -o x -g torch --card 4x4090", "4090 threads"),
        ("gen -o x -g torch_cpu --release 2.99", "--release 2.16"),
        (
            "gen exponential -o x -g torch_cpu --release 2.4 --dtype f64",
            "exponential in f64",
        ),
        ("gen -o x --window :,1:2", "has 2 axes"),
        ("gen -o x --shape 4,4 --window :,1:5", "axis 1 has length 4"),
        ("gen -o x --shape () --window :1", "scalar"),
        ("gen -o x --dtype np.float", "the types are"),
        ("gen -o x --dtype bool", "bernoulli"),
        ("gen -o x -g torch_cpu --offset 4", "takes no --offset"),
        ("gen -o x -g torch_cpu --card a100", "takes no --card"),
        ("gen -o x --release 2.16", "takes no --release"),
        ("gen -o x -g torch --card a100 --release 2.0", "to `2.16`"),
        ("gen -o x -g torch --card h100", "`h100-pcie`"),
        ("gen -o x --platform linux", "takes no --platform"),
        ("gen -o x --device tpu", "`cuda:N`"),
        ("gen -o x --device cuda:99", "GPU"),
        ("gen -o x --device cuda:1 --gpu 2", "--gpu goes with"),
        ("gen -o x --threads 0", "--threads"),
        ("gen -o x uniform --high 2", "takes no --high"),
        ("gen -o x bits --dtype f32", "writes u32, but not f32"),
        ("gen -o x bits -g torch --card a100", "--generator philox"),
        ("gen -o x randint -g torch --card a100", "--high"),
        ("gen -o x randint --high 1e19 -g torch --card a100", "2^63"),
        (
            "gen -o x randint --high 3 --dtype bool -g torch --card a100",
            "high",
        ),
        ("gen -o x randperm", "--generator torch"),
        ("gen -o x randperm -g torch --card a100 -n 1e12", "limit"),
        ("gen -o x poisson -g torch --card a100 -n 1e12", "2^32"),
        (
            "gen -o x poisson -g torch --card a100 --rate -1",
            "0 or more",
        ),
        ("replay missing", "cannot read missing"),
        ("verify cases", "has no cases"),
    ] {
        let (status, output, errors) = run(arguments);
        assert!(
            status == 2 && output.is_empty() && errors.contains(cause),
            "{arguments}: {errors}"
        );
    }
}
