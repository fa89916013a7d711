//! Which functions each kernel of a PTX module can reach.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use rustc_demangle::demangle;

use crate::Error;

/// The functions that the driver supplies.
const SYSTEM_CALLS: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

#[derive(Default)]
struct Function<'a> {
    is_kernel: bool,
    is_external: bool,
    /// Every word of its body, so a function whose address is taken counts as called.
    mentions: BTreeSet<&'a str>,
}

/// Refuses a module with no kernel, or with one that can reach a panic or an undefined function.
pub fn check(ptx: &str, allows_panics: bool) -> Result<(), Error> {
    let functions = parse(ptx);
    let mut kernels = functions.iter().filter(|(_, it)| it.is_kernel).peekable();
    kernels.peek().ok_or(Error::NoKernel)?;
    kernels.try_for_each(|(kernel, _)| check_kernel(kernel, &functions, allows_panics))
}

/// Goes breadth first, so that an error shows the shortest way to the panic.
fn check_kernel(
    kernel: &str,
    functions: &BTreeMap<&str, Function>,
    allows_panics: bool,
) -> Result<(), Error> {
    let mut seen = BTreeSet::from([kernel]);
    let mut queue = VecDeque::from([(&functions[kernel], Vec::new())]);
    while let Some((caller, calls)) = queue.pop_front() {
        for &symbol in &caller.mentions {
            let Some(callee) = functions.get(symbol).filter(|_| seen.insert(symbol)) else {
                continue;
            };
            let (kernel, function) = (kernel.to_owned(), format!("{:#}", demangle(symbol)));
            let calls = [&calls[..], std::slice::from_ref(&function)].concat();
            if !allows_panics && function.starts_with("core::panicking::") {
                return Err(Error::PanicPath { kernel, calls });
            }
            if callee.is_external && !SYSTEM_CALLS.contains(&symbol) {
                return Err(Error::Undefined { kernel, function });
            }
            queue.push_back((callee, calls));
        }
    }
    Ok(())
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$')
        .filter(|word| !word.is_empty())
}

/// Reads LLVM's layout, in which a declaration starts with a dot in the first column. A table counts as a
/// function, because one of pointers leads to those that it lists.
fn parse(ptx: &str) -> BTreeMap<&str, Function<'_>> {
    let mut functions = BTreeMap::<_, Function>::new();
    let mut current = None;
    for line in ptx.lines() {
        let mut body = line.split("//").next().unwrap_or_default();
        let is_code = body.contains(".entry ") || body.contains(".func ");
        if body.starts_with('.') && (is_code || body.contains(" = ")) {
            // The name follows any `(.param ...)` of the result, and comes before the parameters or size.
            let head = body.split_once(") ").filter(|_| is_code);
            let head = head.map_or(body, |(_, rest)| rest);
            let end = head.find(['(', '[', '=']).unwrap_or(head.len());
            current = words(&head[..end]).last();
            if let Some(name) = current {
                let function = functions.entry(name).or_default();
                function.is_kernel = body.contains(".entry ");
                function.is_external = body.starts_with(".extern");
            }
            body = &head[end..];
        }
        if let Some(function) = current.and_then(|name| functions.get_mut(name)) {
            function.mentions.extend(words(body));
        }
    }
    functions
}
