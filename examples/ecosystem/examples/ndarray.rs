//! Fills an ndarray array with `torch.randn(2, 3, device="cuda")`: `cargo run -p ecosystem --example ndarray`.

use ndarray::Array2;
use twinrand::{Card, Cpu, fill_array, torch};

fn main() -> twinrand::Result<()> {
    let mut rng = torch::Generator::new(Cpu::new(), 10, Card::A100);
    let mut weights = Array2::<f32>::zeros((2, 3));
    rng.randn(&mut weights)?;
    assert_eq!(
        format!("{:.4}", weights.row(0)),
        "[-0.1029, 1.6810, -0.2708]"
    );

    // A column's elements are not neighbours.
    fill_array(&mut weights.column_mut(2), |column| rng.rand(column))?;
    println!("{weights:.4}");
    Ok(())
}
