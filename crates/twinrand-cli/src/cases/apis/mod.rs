//! One module for each `api` of the case files.

mod curand;
mod cutlass;
mod device;
mod dgl;
mod fog;
mod megengine;
mod paddle;
mod torch;

use anyhow::{Context, Result};
use twinrand::{Backend, Cpu};

use super::{Api, Case, Operation, Outputs, Steps};

struct Interpreter<B> {
    check: fn(&Case) -> Result<()>,
    start: for<'a> fn(&Case<'a>, &'a Outputs<B>) -> Result<Steps<'a>>,
}

impl<B: Backend> Interpreter<B> {
    fn named(api: &str) -> Option<Self> {
        Some(match api {
            "curand" => Self::of::<curand::Curand<B>>(),
            "paddle" => Self::of::<paddle::Paddle<B>>(),
            "torch" => Self::of::<torch::Torch<B>>(),
            "fog" => Self::of::<fog::Fog<B>>(),
            "megengine" => Self::of::<megengine::MegEngine<B>>(),
            "cutlass" => Self::of::<cutlass::Cutlass>(),
            "dgl" => Self::of::<dgl::Dgl<B>>(),
            "device" => Self::of::<device::Thread>(),
            _ => return None,
        })
    }

    fn of<A: Api<B> + 'static>() -> Self {
        Self {
            check: |case| {
                let setup = case.setup.clone().into_struct::<A::Setup>();
                setup.context("the setup")?;
                case.check_calls(|call| A::Call::read(&call.op, call.arguments).map(drop))
            },
            start: |case, outputs| {
                let mut state = A::start(&outputs.backend, &case.setup.clone().into_struct()?)?;
                Ok(Box::new(case.calls().map(move |call| {
                    let call = call?;
                    state
                        .call(&A::Call::read(&call.op, call.arguments)?, outputs)
                        .with_context(|| format!("op {:?}", call.op))
                })))
            },
        }
    }
}

/// Checks a case's fields. An unknown `api` is not malformed: it fails when it is run.
pub(super) fn check(case: &Case) -> Result<()> {
    // The fields are the same on every back end.
    match Interpreter::<Cpu>::named(&case.api) {
        Some(interpreter) => (interpreter.check)(case),
        None => case.check_calls(|_| Ok(())),
    }
}

pub(super) fn start<'a, B: Backend>(case: &Case<'a>, outputs: &'a Outputs<B>) -> Result<Steps<'a>> {
    let interpreter = Interpreter::named(&case.api);
    let interpreter = interpreter.with_context(|| format!("there is no api {:?}", case.api))?;
    (interpreter.start)(case, outputs)
}
