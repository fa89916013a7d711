//! The table and the chart of the works that are measured at every size.

use std::collections::BTreeSet;

use anyhow::Result;
use plotters::prelude::*;

use super::Row;

const COLOURS: [RGBColor; 5] = [
    RGBColor(0, 114, 178),
    RGBColor(86, 180, 233),
    RGBColor(213, 94, 0),
    RGBColor(230, 159, 0),
    RGBColor(0, 158, 115),
];

pub fn table(sweeps: &[Vec<&Row>]) -> String {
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

pub fn chart(sweeps: &[Vec<&Row>]) -> Result<String> {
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
            .build_cartesian_2d(10.0..28.0, ratios)?;
        chart
            .configure_mesh()
            .light_line_style(TRANSPARENT)
            .label_style(("sans-serif", 15))
            .x_desc("values in the call")
            .y_desc("peer's time / ours")
            .x_label_formatter(&|bits| format!("2^{bits}"))
            .y_label_formatter(&|ratio| format!("{ratio}x"))
            .draw()?;
        chart.draw_series(LineSeries::new([(10.0, 1.0), (28.0, 1.0)], BLACK))?;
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
