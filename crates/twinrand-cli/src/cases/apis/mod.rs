//! One module for each `api` of the case files.

mod curand;
mod cutlass;
mod cutlass4;
mod device;
mod dgl;
mod fog;
mod megengine;
mod paddle;
mod rocrand;
mod torch;

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use twinrand::{Card, Device, Vendor};

use super::case::Call;
use super::json::Object;
use super::{Case, Outcome};

/// The generator of one case of some `api`.
trait Api: Sized + 'static {
    type Setup: DeserializeOwned;

    fn start(device: &Device, setup: Self::Setup) -> Result<Self>;

    /// Takes out the fields that the op has. An error other than [`NoSuchOp`] makes the file malformed.
    fn read<'a>(op: &str, fields: &mut Object<'a>) -> Result<Step<'a, Self>>;
}

/// A call that has been read. Running it gives its outcome, if it has an output.
type Step<'a, A> = Box<dyn FnOnce(&mut A, &Device) -> Result<Option<Outcome>> + 'a>;

/// Runs a case's calls as they are asked for.
type Steps<'a> = Box<dyn Iterator<Item = Result<Option<Outcome>>> + 'a>;

/// An unknown op leaves the file sound, and fails when it is run.
#[derive(Debug, thiserror::Error)]
#[error("there is no such op")]
pub struct NoSuchOp;

fn with_output<'a, A>(
    run: impl FnOnce(&mut A, &Device) -> Result<Outcome> + 'a,
) -> Result<Step<'a, A>> {
    Ok(Box::new(|state, device| run(state, device).map(Some)))
}

fn setter<'a, A>(set: impl FnOnce(&mut A) -> Result<()> + 'a) -> Result<Step<'a, A>> {
    Ok(Box::new(|state, _| set(state).map(|()| None)))
}

fn card(sm_count: u32, threads_per_sm: u32, is_amds: bool) -> twinrand::Result<Card> {
    let vendor = if is_amds { Vendor::Amd } else { Vendor::Nvidia };
    Ok(Card::new(sm_count, threads_per_sm)?.with_vendor(vendor))
}

struct Interpreter {
    check: fn(&Case) -> Result<()>,
    start: for<'a> fn(&Case<'a>, &'a Device) -> Result<Steps<'a>>,
}

impl Interpreter {
    fn named(api: &str) -> Option<Self> {
        Some(match api {
            "curand" => Self::of::<twinrand::curand::Generator>(),
            "paddle" => Self::of::<twinrand::paddle::Generator>(),
            "torch" => Self::of::<twinrand::torch::Generator>(),
            "torch_cpu" => Self::of::<twinrand::torch::MtGenerator>(),
            "fog" => Self::of::<twinrand::fog::Sampler>(),
            "megengine" => Self::of::<megengine::Operators>(),
            "cutlass" => Self::of::<twinrand::cutlass::Streams>(),
            "cutlass4" => Self::of::<twinrand::cutlass4::Generator>(),
            "rocrand" => Self::of::<twinrand::rocrand::Generator>(),
            "rocrand_device" => Self::of::<device::Thread<true>>(),
            "dgl" => Self::of::<twinrand::dgl::Generator>(),
            "device" => Self::of::<device::Thread<false>>(),
            _ => return None,
        })
    }

    fn of<A: Api>() -> Self {
        Self {
            check: |case| {
                let setup = case.setup.clone().into_struct::<A::Setup>();
                setup.context("the setup")?;
                case.check_calls(|call| match read::<A>(&call.op, call.arguments) {
                    Err(error) if !error.is::<NoSuchOp>() => Err(error),
                    _ => Ok(()),
                })
            },
            start: |case, device| {
                let mut state = A::start(device, case.setup.clone().into_struct()?)?;
                Ok(Box::new(case.calls().map(move |call| {
                    let Call { op, arguments, .. } = call?;
                    read(&op, arguments)
                        .and_then(|step| step(&mut state, device))
                        .with_context(|| format!("op {op:?}"))
                })))
            },
        }
    }
}

fn read<'a, A: Api>(op: &str, mut fields: Object<'a>) -> Result<Step<'a, A>> {
    let step = A::read(op, &mut fields)?;
    fields.finish().map(|()| step)
}

/// Checks a case's fields. An unknown `api` is not malformed: it fails when it is run.
pub(super) fn check(case: &Case) -> Result<()> {
    match Interpreter::named(&case.api) {
        Some(interpreter) => (interpreter.check)(case),
        None => case.check_calls(|_| Ok(())),
    }
}

pub(super) fn start<'a>(case: &Case<'a>, device: &'a Device) -> Result<Steps<'a>> {
    let interpreter = Interpreter::named(&case.api);
    let interpreter = interpreter.with_context(|| format!("there is no api {:?}", case.api))?;
    (interpreter.start)(case, device)
}
