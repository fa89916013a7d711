//! Splitting rustc's one PTX module into a file for each family of kernels.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::{Context, Result, ensure};

/// The assembler aims at few registers, and to get there works out Philox's round keys or a normal's constants again in
/// every turn. With these many it keeps them, and each of these kernels is 1 to 9% faster on an H100.
const REGISTERS: [(&str, u32); 7] = [
    ("philox_log_normal_f32", 80),
    ("philox_normal_f32", 80),
    ("philox_normal_f64", 96),
    ("philox_poisson_alias", 80),
    ("torch_bernoulli_u8", 96),
    ("torch_normal_bf16", 80),
    ("torch_uniform_bf16", 96),
];

/// Rust has no attribute for this directive.
fn with_registers(name: &str, kernel: String) -> String {
    match REGISTERS.iter().find(|(listed, _)| *listed == name) {
        Some((_, count)) => kernel.replacen("\n{", &format!("\n.maxnreg {count}\n{{"), 1),
        None => kernel,
    }
}

/// A top-level declaration: a table, a function or a kernel.
struct Item {
    name: String,
    text: String,
}

pub struct Module {
    /// The `.version`, `.target` and `.address_size` lines.
    header: String,
    shared: Vec<Item>,
    kernels: BTreeMap<String, String>,
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '$')
        .filter(|word| !word.is_empty())
}

/// Removes the function's number from `$L__BB7_2`, so that a new kernel leaves the others' text alone.
fn without_function_numbers(line: &str) -> String {
    let mut parts = line.split("$L__BB");
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |line, part| {
        line + "$L" + part.trim_start_matches(|c: char| c.is_ascii_digit())
    })
}

impl Module {
    pub fn parse(ptx: &str) -> Result<Self> {
        let mut module = Self {
            header: String::new(),
            shared: Vec::new(),
            kernels: BTreeMap::new(),
        };
        let (mut text, mut depth) = (String::new(), 0);
        for line in ptx.lines() {
            let line =
                without_function_numbers(line.split("//").next().unwrap_or_default().trim_end());
            if line.is_empty() {
                continue;
            }
            if [".version", ".target", ".address_size"]
                .iter()
                .any(|start| line.starts_with(start))
            {
                module.header += &format!("{line}\n");
                continue;
            }
            text += &format!("{line}\n");
            depth += line.matches('{').count();
            depth -= line.matches('}').count();
            if depth == 0 && line.ends_with([';', '}']) {
                module.add(std::mem::take(&mut text))?;
            }
        }
        module.name_tables_by_content();
        Ok(module)
    }

    fn add(&mut self, text: String) -> Result<()> {
        let first_line = text.lines().next().unwrap_or_default();
        if let Some((_, rest)) = first_line.split_once(".entry ") {
            let name = rest.trim_end_matches('(').to_owned();
            let text = with_registers(&name, text);
            self.kernels.insert(name, text);
        } else if !first_line.contains(".func") {
            let declared = first_line
                .split(['[', '=', ';'])
                .next()
                .and_then(|start| words(start).last());
            let name = declared
                .with_context(|| format!("unknown PTX: {first_line}"))?
                .to_owned();
            self.shared.push(Item {
                name,
                text: text.trim_start_matches(".visible ").to_owned(),
            });
        }
        Ok(())
    }

    /// Refuses a call, which is a missed inlining, and whose function a family's file would lack. A tuned kernel may not use local
    /// memory either, which is an array indexed at run time.
    pub fn check(&self, tuned: bool) -> Result<()> {
        for (name, text) in &self.kernels {
            ensure!(!text.contains("\tcall"), "kernel {name} calls a function");
            ensure!(
                !tuned || !text.contains("__local_depot"),
                "kernel {name} uses local memory"
            );
        }
        Ok(())
    }

    /// rustc's names hold a hash of the checkout's path, which would make every build differ.
    fn name_tables_by_content(&mut self) {
        for item in self
            .shared
            .iter_mut()
            .filter(|item| !item.text.contains(".shared"))
        {
            let content = item.text.replace(&item.name, "");
            let hash = content
                .bytes()
                .fold(0xCBF2_9CE4_8422_2325_u64, |hash, byte| {
                    (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3)
                });
            let name = format!("table_{hash:016x}");
            for text in self.kernels.values_mut().chain([&mut item.text]) {
                *text = [";", "[", "]", "+", " ", ","].iter().fold(
                    std::mem::take(text),
                    |text, after| {
                        text.replace(&format!("{}{after}", item.name), &format!("{name}{after}"))
                    },
                );
            }
            item.name = name;
        }
        self.shared.sort_by(|a, b| a.name.cmp(&b.name));
        self.shared.dedup_by(|a, b| a.name == b.name);
    }

    /// The part of each kernel's name before its first underscore.
    pub fn families(&self) -> BTreeSet<&str> {
        self.kernels
            .keys()
            .filter_map(|name| name.split('_').next())
            .collect()
    }

    /// A module with the chosen kernels and the tables that they use. Each kernel follows a marker
    /// line, by which the library cuts it out.
    pub fn file(&self, banner: &str, chosen: impl Fn(&str) -> bool) -> String {
        let kernels: Vec<_> = self
            .kernels
            .iter()
            .filter(|(name, _)| chosen(name))
            .collect();
        let used: BTreeSet<&str> = kernels.iter().flat_map(|(_, text)| words(text)).collect();
        let mut file = format!("{banner}\n{}", self.header);
        file.extend(
            self.shared
                .iter()
                .filter(|item| used.contains(&*item.name))
                .map(|item| &*item.text),
        );
        file.extend(
            kernels
                .iter()
                .map(|(name, text)| format!("\n// kernel {name}\n{text}")),
        );
        file
    }
}
