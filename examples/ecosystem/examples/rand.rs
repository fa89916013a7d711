//! cuRAND's engines under `rand` and `rand_distr`: `cargo run -p ecosystem --example rand`.

use rand::prelude::*;
use rand_distr::Gamma;
use twinrand::engine::Philox;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The words of curand_init(1234, 0, 0).
    let mut rng = Philox::seed_from_u64(1234);
    assert_eq!(rng.next_u32(), 0x2090_b348);

    let mut deck: Vec<u8> = (1..=10).collect();
    deck.shuffle(&mut rng);
    // rand_distr uses the platform's math library, so only the words under it are the same everywhere.
    let wait: f64 = rng.sample(Gamma::new(2.0, 1.5)?);
    println!(
        "die {}, wait {wait:.3}, deck {deck:?}",
        rng.random_range(1..=6)
    );
    Ok(())
}
