//! From the benchmark's JSON to the tables and the chart in `docs/`.

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use anyhow::{Context, Result};
use plotters::prelude::*;
use serde::Deserialize;
use xshell::Shell;

const PAGE: &str = "docs/benchmarks.md";
/// The page's text ends with this line, and the tables follow it.
const MARKER: &str = "<!-- `cargo xtask bench` writes everything below. -->\n";
/// A work that has more sizes than this is a sweep.
const FEW_SIZES: usize = 4;
const COLOURS: [RGBColor; 5] = [
    RGBColor(0, 114, 178),
    RGBColor(86, 180, 233),
    RGBColor(213, 94, 0),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
];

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

impl Row {
    fn ratio(&self) -> f64 {
        self.peer_us / self.ours_us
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
        let (bits, ratio) = (self.n.ilog2(), self.ratio());
        format!(
            "| {device} | {work} | 2^{bits} | {peer} | {peer_us:.1} | {ours_us:.1} | {limit_us:.1} | {ratio:.2} |"
        )
    }
}

pub fn write(sh: &Shell, json: &str) -> Result<()> {
    let rows: Vec<Row> = serde_json::from_str(json).context("reading the benchmark's output")?;
    let targets = sh.read_file("bench/targets.csv")?;
    let targets: HashMap<_, _> = targets
        .lines()
        .filter_map(|line| line.rsplit_once(','))
        .collect();
    let target = |row: &Row| {
        targets.get(&*format!(
            "{},{},{},{}",
            row.device, row.work, row.n, row.peer
        ))
    };
    let mut sweeps: Vec<Vec<&Row>> = Vec::new();
    for (device, work) in rows
        .iter()
        .map(|row| (&row.device, &row.work))
        .collect::<BTreeSet<_>>()
    {
        let mut sweep: Vec<_> = rows
            .iter()
            .filter(|row| (&row.device, &row.work) == (device, work))
            .collect();
        sweep.sort_by_key(|row| row.n);
        sweeps.extend((sweep.len() > FEW_SIZES).then_some(sweep));
    }
    let is_swept = |row: &Row| {
        sweeps
            .iter()
            .flatten()
            .any(|other| std::ptr::eq(*other, row))
    };

    let old = sh.read_file(PAGE)?;
    let mut page = format!(
        "{}{MARKER}\n## Hardware\n\n",
        old.split_once(MARKER)
            .context("the page has lost its marker")?
            .0
    );
    for (device, hardware) in rows
        .iter()
        .map(|row| (&row.device, &row.hardware))
        .collect::<BTreeSet<_>>()
    {
        writeln!(page, "- `{device}`: {hardware}")?;
    }
    let head = "| Device | Work | n | Peer | Peer, µs | Ours, µs | Memset, µs | Ratio |";
    let rule = "|---|---|--:|---|--:|--:|--:|--:|";
    writeln!(
        page,
        "\n## Rows with a target\n\n{head} Target |\n{rule}--:|"
    )?;
    for (row, least) in rows.iter().filter_map(|row| Some((row, target(row)?))) {
        let verdict = if row.ratio() < least.parse()? {
            " **missed**"
        } else {
            ""
        };
        writeln!(page, "{} {least}{verdict} |", row.cells())?;
    }
    writeln!(page, "\n## Other rows\n\n{head}\n{rule}")?;
    for row in rows
        .iter()
        .filter(|row| target(row).is_none() && !is_swept(row))
    {
        writeln!(page, "{}", row.cells())?;
    }
    page += &sweep_table(&sweeps);
    sh.write_file("docs/benchmarks.svg", chart(&sweeps)?)?;
    sh.write_file("docs/benchmarks.json", json)?;
    Ok(sh.write_file(PAGE, page)?)
}

fn sweep_table(sweeps: &[Vec<&Row>]) -> String {
    let mut table = String::from(
        "\n## Every size\n\n![The peer's time over ours, by size](benchmarks.svg)\n\n",
    );
    table += "Our time in µs, and in brackets the ratio.\n\n| n |";
    table.extend(sweeps.iter().map(|sweep| format!(" {} |", sweep[0].work)));
    table += &format!("\n|--:|{}\n", "--:|".repeat(sweeps.len()));
    for n in sweeps
        .iter()
        .flatten()
        .map(|row| row.n)
        .collect::<BTreeSet<_>>()
    {
        table += &format!("| 2^{} |", n.ilog2());
        for row in sweeps
            .iter()
            .map(|sweep| sweep.iter().find(|row| row.n == n))
        {
            table += &row.map_or(" |".into(), |row| {
                format!(" {:.1} ({:.2}) |", row.ours_us, row.ratio())
            });
        }
        table += "\n";
    }
    table
}

fn chart(sweeps: &[Vec<&Row>]) -> Result<String> {
    let mut svg = String::new();
    {
        let area = SVGBackend::with_string(&mut svg, (820, 440)).into_drawing_area();
        area.fill(&WHITE)?;
        let ratios = (0.5..16.0)
            .log_scale()
            .with_key_points(vec![0.5, 1.0, 2.0, 4.0, 8.0, 16.0]);
        let mut chart = ChartBuilder::on(&area)
            .margin(16)
            .x_label_area_size(44)
            .y_label_area_size(56)
            .build_cartesian_2d(10.0..30.0, ratios)?;
        chart
            .configure_mesh()
            .light_line_style(TRANSPARENT)
            .label_style(("sans-serif", 15))
            .x_desc("values in the call")
            .y_desc("peer's time / ours")
            .x_label_formatter(&|bits| format!("2^{bits}"))
            .y_label_formatter(&|ratio| format!("{ratio}x"))
            .draw()?;
        chart.draw_series(LineSeries::new([(10.0, 1.0), (30.0, 1.0)], BLACK))?;
        for (sweep, colour) in sweeps.iter().zip(COLOURS.iter().cycle()) {
            let line = colour.stroke_width(2);
            chart
                .draw_series(LineSeries::new(
                    sweep.iter().map(|row| (row.n.ilog2().into(), row.ratio())),
                    line,
                ))?
                .label(&sweep[0].work)
                .legend(move |(x, y)| PathElement::new([(x, y), (x + 20, y)], line));
        }
        let mut legend = chart.configure_series_labels();
        legend
            .position(SeriesLabelPosition::UpperLeft)
            .label_font(("sans-serif", 15))
            .background_style(WHITE)
            .draw()?;
    }
    Ok(svg)
}
