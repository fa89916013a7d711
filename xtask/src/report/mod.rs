//! From the benchmark's JSON to the tables and the chart in `docs/`.

mod sizes;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fmt::Write;

use anyhow::{Context, Result};
use serde::Deserialize;
use xshell::Shell;

/// The manual's page has the rows with a target, and the contributors' has the rest.
const MANUAL: &str = "docs/benchmarks.md";
const PROFILES: &str = "docs/profiles.md";
/// A page's text ends with this line, and the tables follow it.
const MARKER: &str = "<!-- `cargo xtask bench` writes everything below. -->\n";
/// A work that has more sizes than this is charted.
const FEW_SIZES: usize = 4;
/// How many cells of the sweep beside cuRAND are listed, and the ratio that none should be under.
const WORST_CELLS: usize = 10;
const LEAST_CELL: f64 = 0.95;

const HEAD: &str = "| Device | Work | n | Peer | Peer, µs | Ours, µs | Memset, µs | Ratio |";
const RULE: &str = "|---|---|--:|---|--:|--:|--:|--:|";

#[derive(Deserialize)]
#[serde(untagged)]
enum Line {
    Times(Row),
    Memory {
        work: String,
        n: u64,
        peer_bytes: u64,
        ours_bytes: u64,
    },
    Failure {
        device: String,
        work: String,
        n: u64,
        failure: String,
    },
}

#[derive(Deserialize)]
struct Row {
    device: String,
    work: String,
    n: u64,
    hardware: String,
    peer: String,
    peer_us: f64,
    ours_us: f64,
    limit_us: f64,
}

fn size(n: u64) -> String {
    if n.is_power_of_two() {
        format!("2^{}", n.ilog2())
    } else {
        n.to_string()
    }
}

impl Row {
    fn ratio(&self) -> f64 {
        self.peer_us / self.ours_us
    }

    /// As a line of `bench/targets.csv` starts.
    fn key(&self) -> String {
        format!("{},{},{},{}", self.device, self.work, self.n, self.peer)
    }

    fn cells(&self) -> String {
        let Self {
            device,
            work,
            peer,
            peer_us,
            ours_us,
            limit_us,
            ..
        } = self;
        let (n, ratio) = (size(self.n), self.ratio());
        format!(
            "| {device} | {work} | {n} | {peer} | {peer_us:.1} | {ours_us:.1} | {limit_us:.1} | {ratio:.2} |"
        )
    }
}

fn table<'a>(rows: impl IntoIterator<Item = &'a Row>) -> String {
    let lines: String = rows.into_iter().map(|row| row.cells() + "\n").collect();
    format!("{HEAD}\n{RULE}\n{lines}")
}

/// `json` has a row on each line, with or without the commas and the brackets of a list. A run on a second machine
/// may follow the first.
pub fn write(sh: &Shell, json: &str) -> Result<()> {
    let texts = json
        .lines()
        .map(|line| line.trim_matches([' ', ',', '[', ']']));
    let texts: Vec<_> = texts.filter(|text| !text.is_empty()).collect();
    let json = format!("[\n  {}\n]\n", texts.join(",\n  "));
    let lines: Vec<Line> = serde_json::from_str(&json).context("reading the benchmark's output")?;
    let (mut rows, mut memory, mut failures) = (Vec::new(), String::new(), String::new());
    for line in lines {
        match line {
            Line::Times(row) => rows.push(row),
            Line::Memory {
                work,
                n,
                peer_bytes,
                ours_bytes,
            } => {
                let [peer, ours] =
                    [peer_bytes, ours_bytes].map(|bytes| bytes as f64 / f64::from(1 << 20));
                writeln!(memory, "| {work} | {} | {peer:.0} | {ours:.0} |", size(n))?;
            }
            Line::Failure {
                device,
                work,
                n,
                failure,
            } => {
                let failure = failure.replace(['`', '\n'], " ");
                writeln!(failures, "- {device}, {work}, {}: `{failure}`", size(n))?;
            }
        }
    }

    let mut manual = String::from("\n## Rows with a target\n\n");
    for (device, hardware) in
        BTreeSet::from_iter(rows.iter().map(|row| (&row.device, &row.hardware)))
    {
        writeln!(manual, "- `{device}`: {hardware}")?;
    }
    let mut seen = HashSet::new();
    let (rows, second_run): (Vec<_>, Vec<_>) =
        rows.into_iter().partition(|row| seen.insert(row.key()));
    let targets = sh.read_file("bench/targets.csv")?;
    let targets = HashMap::from_iter(targets.lines().filter_map(|line| line.rsplit_once(',')));
    manual += &target_table(&rows, &second_run, &targets)?;
    if !failures.is_empty() {
        write!(manual, "\n## Rows that failed\n\n{failures}")?;
    }

    let is_cell = |row: &Row| row.work.starts_with("sweep/") || row.work.starts_with("pattern/");
    let (cells, rows): (Vec<_>, Vec<_>) = rows.into_iter().partition(is_cell);
    let charted = charted(&rows);
    let listed = HashSet::<_>::from_iter(charted.iter().flatten().map(|row| row.key()));
    let is_other = |key: String| !targets.contains_key(&*key) && !listed.contains(&key);
    let others = table(rows.iter().filter(|row| is_other(row.key())));
    let profiles = format!(
        "\n## Other rows\n\n{others}{}\n## Peak memory\n\n\
         | Work | n | PyTorch, MiB | Ours, MiB |\n|---|--:|--:|--:|\n{memory}{}",
        worst_cells(cells),
        sizes::table(&charted),
    );
    sh.write_file("docs/benchmarks.svg", sizes::chart(&charted)?)?;
    sh.write_file("docs/benchmarks.json", json)?;
    write_tables(sh, MANUAL, &manual)?;
    write_tables(sh, PROFILES, &profiles)
}

fn write_tables(sh: &Shell, page: &str, tables: &str) -> Result<()> {
    let old = sh.read_file(page)?;
    let (text, _) =
        (old.split_once(MARKER)).with_context(|| format!("{page} has lost its marker"))?;
    Ok(sh.write_file(page, format!("{text}{MARKER}{tables}"))?)
}

/// The rows of each work that has many sizes, the smallest first.
fn charted(rows: &[Row]) -> Vec<Vec<&Row>> {
    let mut works = BTreeMap::<_, Vec<_>>::new();
    for row in rows {
        works.entry((&row.device, &row.work)).or_default().push(row);
    }
    let mut charted = Vec::from_iter(works.into_values().filter(|rows| rows.len() > FEW_SIZES));
    charted
        .iter_mut()
        .for_each(|rows| rows.sort_by_key(|row| row.n));
    charted
}

fn target_table(rows: &[Row], second_run: &[Row], targets: &HashMap<&str, &str>) -> Result<String> {
    let mut text = String::from(
        "\n| Work | n | Peer | Ours, µs | Ratios | Target |\n|---|--:|---|--:|--:|--:|\n",
    );
    for row in rows {
        let Some(least) = targets.get(&*row.key()) else {
            continue;
        };
        let least: f64 = least.parse()?;
        let again = second_run.iter().filter(|it| it.key() == row.key());
        let ratios = [row].into_iter().chain(again).map(|row| match row.ratio() {
            ratio if ratio < least => format!("**{ratio:.2}**"),
            ratio => format!("{ratio:.2}"),
        });
        let (n, ratios) = (size(row.n), Vec::from_iter(ratios).join(", "));
        let Row {
            device,
            work,
            peer,
            ours_us,
            ..
        } = row;
        writeln!(
            text,
            "| {device}/{work} | {n} | {peer} | {ours_us:.1} | {ratios} | {least} |"
        )?;
    }
    Ok(text)
}

fn worst_cells(mut cells: Vec<Row>) -> String {
    cells.sort_by(|a, b| a.ratio().total_cmp(&b.ratio()));
    let (count, losing) = (
        cells.len(),
        cells.partition_point(|cell| cell.ratio() < LEAST_CELL),
    );
    let median = cells.get(count / 2).map_or(f64::NAN, Row::ratio);
    format!(
        "\n## The sweep beside cuRAND\n\nOf {count} cells and patterns, {losing} are under {LEAST_CELL}, and the \
         median ratio is {median:.2}. These are the worst:\n\n{}",
        table(cells.iter().take(WORST_CELLS))
    )
}
