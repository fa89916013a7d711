//! Fills an ndarray array with `torch.randn(2, 3, device="cuda")`: `cargo run -p ecosystem --example ndarray`.

use ndarray::Array2;
use twinrand::{Card, Cpu, torch};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut weights = Array2::<f32>::zeros((2, 3));
    let memory = weights
        .as_slice_memory_order_mut()
        .ok_or("the array has gaps")?;
    torch::Generator::new(Cpu::new(), 10, Card::A100).randn(memory)?;

    println!("{weights:.4}");
    assert_eq!(
        format!("{:.4}", weights.row(0)),
        "[-0.1029, 1.6810, -0.2708]"
    );
    Ok(())
}
