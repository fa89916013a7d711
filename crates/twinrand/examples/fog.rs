//! Draws the points of the fog sampler's three generators side by side.
//!
//! `cargo run --example fog > fog.svg`. The third needs libcurand on the loader's path.

use twinrand::Cpu;
use twinrand::fog::{Sampler, Source};

const POINTS: usize = 512;
const SIDE: f32 = 256.0;
const MARGIN: f32 = 16.0;
const CAPTION: f32 = 24.0;

fn main() -> Result<(), twinrand::Error> {
    let mut sampler = Sampler::new(Cpu::new(), 12_345, 2, 100_000)?;
    let mut panels = String::new();
    let mut left = MARGIN;
    for source in [Source::Xorwow, Source::Sobol, Source::ScrambledSobol] {
        sampler.select(source)?;
        // With round caps, a line of no length is a dot.
        let mut dots = String::new();
        for _ in 0..POINTS {
            let (x, y) = (sampler.uniform()?, sampler.uniform()?);
            dots += &format!("M{:.1} {:.1}h0", x * SIDE, (1.0 - y) * SIDE);
        }
        panels += &format!(
            r##"<g transform="translate({left} {MARGIN})">
<rect width="{SIDE}" height="{SIDE}" fill="none" stroke="#bbb"/>
<path stroke="#1f5fa8" stroke-width="3.5" stroke-linecap="round" d="{dots}"/>
<text x="{}" y="{}" text-anchor="middle">{sampler}</text>
</g>
"##,
            SIDE / 2.0,
            SIDE + CAPTION,
        );
        left += SIDE + MARGIN;
    }
    let height = SIDE + CAPTION + 2.0 * MARGIN;
    println!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {left} {height}" font-family="sans-serif" font-size="14">
<rect width="100%" height="100%" fill="white"/>
{panels}</svg>"#
    );
    Ok(())
}
