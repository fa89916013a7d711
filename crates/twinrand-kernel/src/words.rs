//! A value as the unsigned words that an instruction can move.

use bytemuck::{Pod, bytes_of, bytes_of_mut, pod_read_unaligned};

/// Evaluates `$body` with `$word` as the widest unsigned type for which `$type` is aligned.
macro_rules! with_word {
    ($type:ty, |$word:ident| $body:expr) => {
        match align_of::<$type>() {
            1 => {
                type $word = u8;
                $body
            }
            2 => {
                type $word = u16;
                $body
            }
            4 => {
                type $word = u32;
                $body
            }
            _ => {
                type $word = u64;
                $body
            }
        }
    };
}
pub(crate) use with_word;

/// The value whose words are `word(0)`, `word(1)` and so on.
#[inline(always)]
pub fn join<T: Pod, W: Pod>(word: impl Fn(usize) -> W) -> T {
    let mut value = T::zeroed();
    for index in 0..size_of::<T>() / size_of::<W>() {
        bytes_of_mut(&mut value)[index * size_of::<W>()..][..size_of::<W>()]
            .copy_from_slice(bytes_of(&word(index)));
    }
    value
}

/// Hands each word of `value` to `take`, with its index.
#[inline(always)]
pub fn split<T: Pod, W: Pod>(value: T, take: impl Fn(usize, W)) {
    for index in 0..size_of::<T>() / size_of::<W>() {
        take(
            index,
            pod_read_unaligned(&bytes_of(&value)[index * size_of::<W>()..][..size_of::<W>()]),
        );
    }
}

/// The bits of a value of at most eight bytes, in the low end.
#[inline(always)]
pub fn widen<T: Pod>(value: T) -> u64 {
    const { assert!(size_of::<T>() <= 8 && cfg!(target_endian = "little")) };
    let mut bytes = [0; 8];
    bytes[..size_of::<T>()].copy_from_slice(bytes_of(&value));
    u64::from_le_bytes(bytes)
}

/// The inverse of [`widen`].
#[inline(always)]
pub fn narrow<T: Pod>(bits: u64) -> T {
    pod_read_unaligned(&bits.to_le_bytes()[..size_of::<T>()])
}
