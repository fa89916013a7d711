//! Imports point one way: each module uses only itself and the layers above it.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::Path;

use proc_macro2::{TokenStream, TokenTree};

/// Modules of one line do not use each other.
const LAYERS: &[&[&str]] = &[
    &["error"],
    &["dispatch"],
    &["backend"],
    &["memory"],
    &["request", "state"],
    &["card", "ops"],
    &["curand"],
    &[
        "cutlass",
        "cutlass4",
        "dgl",
        "fog",
        "megengine",
        "paddle",
        "rocrand",
        "torch",
    ],
    &["any"],
    &["internal"],
];

fn layer_of(module: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| layer.contains(&module))
}

/// The tokens without punctuation, so that a path is a row of names.
fn words(tokens: TokenStream) -> Vec<TokenTree> {
    let is_word = |token: &TokenTree| match token {
        TokenTree::Punct(mark) => matches!(mark.as_char(), ',' | ';'),
        _ => true,
    };
    tokens.into_iter().filter(is_word).collect()
}

/// The first name of a path, or of each path in a `{…}` list.
fn heads(token: &TokenTree) -> Vec<String> {
    let TokenTree::Group(list) = token else {
        return vec![token.to_string()];
    };
    let items = words(list.stream());
    let items = items.split(|token| token.to_string() == ",");
    items
        .filter_map(<[_]>::first)
        .map(ToString::to_string)
        .collect()
}

/// The names that code `depth` modules below the root takes from the root, in macros too.
fn taken_from_root(tokens: TokenStream, depth: usize) -> Vec<String> {
    let (words, mut names, mut ups) = (words(tokens), Vec::new(), 0);
    for (at, word) in words.iter().enumerate() {
        let text = word.to_string();
        ups = if text == "super" { ups + 1 } else { 0 };
        if text == "crate" || ups == depth {
            names.extend(words.get(at + 1).map(heads).unwrap_or_default());
        } else if let TokenTree::Group(group) = word {
            let is_module = at >= 2 && words[at - 2].to_string() == "mod";
            names.extend(taken_from_root(
                group.stream(),
                depth + usize::from(is_module),
            ));
        }
    }
    names
}

/// For each name that `lib.rs` exports, the module that it comes from.
fn homes(lib: &str) -> HashMap<String, String> {
    let mut homes = HashMap::new();
    for item in words(lib.parse().unwrap()).split(|token| token.to_string() == ";") {
        let start = item.iter().position(|token| token.to_string() == "use");
        if let Some([_, module, .., last]) = start.map(|start| &item[start..]) {
            homes.extend(
                heads(last)
                    .into_iter()
                    .map(|name| (name, module.to_string())),
            );
        }
    }
    homes
}

/// The modules that a file uses and may not. Its path counts from `src`.
fn forbidden(path: &Path, code: &str, homes: &HashMap<String, String>) -> BTreeSet<String> {
    let path = path.with_extension("");
    let modules: Vec<_> = path.iter().filter(|&name| name != "mod").collect();
    let own = modules[0].to_str().unwrap();
    let layer = layer_of(own).unwrap_or_else(|| panic!("`{own}` is in no layer"));
    let names = taken_from_root(code.parse().unwrap(), modules.len()).into_iter();
    names
        .map(|name| homes.get(&name).cloned().unwrap_or(name))
        .filter(|used| used != own && layer_of(used).is_some_and(|used| used >= layer))
        .collect()
}

#[test]
fn no_module_uses_a_later_layer() {
    let homes = homes(include_str!("../src/lib.rs"));
    let files = glob::glob("src/**/*.rs").unwrap().map(Result::unwrap);
    let files: Vec<_> = files.filter(|file| !file.ends_with("lib.rs")).collect();
    assert!(files.len() > 100);
    let faults = files.iter().filter_map(|file| {
        let code = fs::read_to_string(file).unwrap();
        let used = forbidden(file.strip_prefix("src").unwrap(), &code, &homes);
        (!used.is_empty()).then(|| format!("{} uses {used:?}", file.display()))
    });
    assert_eq!(faults.collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn each_way_to_name_a_later_layer_is_seen() {
    let homes = homes(include_str!("../src/lib.rs"));
    for code in [
        "use crate::card::Card;",
        "use crate::{Result, Card};",
        "use super::super::card::Card;",
        "mod inner { fn f() { super::super::super::Card::A100; } }",
        "macro_rules! m { () => { $crate::Card::A100 } }",
    ] {
        let used = forbidden(Path::new("memory/call.rs"), code, &homes);
        assert_eq!(Vec::from_iter(used), ["card"], "{code}");
    }
}
