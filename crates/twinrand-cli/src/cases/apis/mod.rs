//! One module for each `api` of the case files.

mod curand;
mod cutlass;
mod device;
mod dgl;
mod fog;
mod megengine;
mod paddle;
mod torch;

use std::rc::Rc;

use anyhow::Context;
use serde::Deserialize;
use serde_json::{Map, Value};
use twinrand::Backend;

use super::{Api, Program};

type Object = Map<String, Value>;

/// Checks a case's fields. An unknown `api` is not malformed: it fails when it is run.
pub(super) fn program<B: Backend>(
    api: &str,
    setup: Object,
    calls: Vec<Object>,
) -> Result<Program<B>, String> {
    let compile = match api {
        "curand" => compile::<B, curand::Curand<B>>,
        "paddle" => compile::<B, paddle::Paddle<B>>,
        "torch" => compile::<B, torch::Torch<B>>,
        "fog" => compile::<B, fog::Fog<B>>,
        "megengine" => compile::<B, megengine::MegEngine<B>>,
        "cutlass" => compile::<B, cutlass::Cutlass>,
        "dgl" => compile::<B, dgl::Dgl<B>>,
        "device" => compile::<B, device::Thread<B>>,
        _ => {
            let cause = format!("there is no api {api:?}");
            return Ok(Box::new(move |_| Err(anyhow::anyhow!(cause.clone()))));
        }
    };
    compile(setup, calls)
}

fn compile<B: Backend, A: Api<B> + 'static>(
    setup: Object,
    calls: Vec<Object>,
) -> Result<Program<B>, String> {
    let setup = A::Setup::deserialize(Value::Object(setup))
        .map_err(|error| format!("the setup: {error}"))?;
    let calls = calls.into_iter().enumerate().map(|(index, call)| {
        let op = call.get("op").map(Value::to_string).unwrap_or_default();
        let call = A::Call::deserialize(Value::Object(call));
        Ok((op, call.map_err(|error| format!("call {index}: {error}"))?))
    });
    let calls: Rc<[(String, A::Call)]> = calls.collect::<Result<_, String>>()?;
    Ok(Box::new(move |outputs| {
        let (mut state, calls) = (A::start(&outputs.backend, &setup)?, calls.clone());
        Ok(Box::new((0..calls.len()).map(move |index| {
            let (op, call) = &calls[index];
            state
                .call(call, outputs)
                .with_context(|| format!("op {op}"))
        })))
    }))
}
