//! The routines' tables. `data/README.md` says where the numbers come from.

/// `ROWS` rows from number `first` on. Rows past the `stored` ones are zero, so that a masked index is
/// always inside the table.
const fn table<const ROWS: usize, const COLUMNS: usize>(
    first: usize,
    stored: usize,
) -> [[f64; COLUMNS]; ROWS] {
    let numbers = include_bytes!("../../../data/glibc.bin").as_chunks().0;
    let (mut rows, mut i) = ([[0.0; COLUMNS]; ROWS], 0);
    while i < stored * COLUMNS {
        rows[i / COLUMNS][i % COLUMNS] = f64::from_le_bytes(numbers[first + i]);
        i += 1;
    }
    rows
}

/// For a point `c` in each of 128 intervals: `1 / c` and `ln c`.
pub const LOG: &[[f64; 2]; 128] = &table(0, 128);
/// For `2^(i / 128)`: its relative rounding error, and its bits less `i << 45`.
pub const EXP: &[[f64; 2]; 128] = &table(256, 128);
/// As [`LOG`], with the logarithm in two parts.
pub const POW: &[[f64; 3]; 128] = &table(512, 128);
/// The sine and the cosine of `i / 128`, each in two parts.
pub const SIN_COS: &[[f64; 4]; 128] = &table(896, 110);
/// A point near `(i + 16) / 256`, its tangent and its cotangent.
pub const TAN: &[[f64; 3]; 256] = &table(1336, 186);
/// As [`LOG`], for 16 intervals.
pub const LOGF: &[[f64; 2]; 16] = &table(1894, 16);
