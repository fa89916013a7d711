//! `ising [SIDE [SWEEPS [DEVICE]]]` prints what `ising.cu` does, and draws the spins in `ising.png`.

use std::error::Error;
use std::fs::File;

use twinrand::Device;

fn main() -> Result<(), Box<dyn Error>> {
    let argument = |place, default: &str| std::env::args().nth(place).unwrap_or(default.into());
    let (side, sweeps) = (argument(1, "512").parse()?, argument(2, "200").parse()?);
    let device: Device = if cfg!(feature = "gpu") {
        argument(3, "best")
    } else {
        argument(3, "cpu")
    }
    .parse()?;

    let (spins, summary) =
        ising::simulate(&device, side, sweeps).map_err(|error| error.to_string())?;
    println!("{summary}");

    let shades = Vec::from_iter(spins.iter().map(|&spin| if spin > 0 { 0xF0 } else { 0x20 }));
    let picture = png::Encoder::new(File::create("ising.png")?, side, side);
    picture.write_header()?.write_image_data(&shades)?;
    eprintln!("ran on {device}, and drew ising.png");
    Ok(())
}
