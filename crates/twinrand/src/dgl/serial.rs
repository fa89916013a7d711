//! DGL's samplers, which draw one index after another.

use std::collections::HashSet;

use twinrand_core::math::Real;

use super::arguments::{check_total, check_weights};
use super::engine::{Engine, ThreadEngine};
use super::{Replacement, hash_order};
use crate::error::with_room;
use crate::{Error, Result};

/// From this many distinct samples on, DGL keeps them in a hash set, and gives them in its order.
const LEAST_HASHED: u64 = 64;

/// `(0..len).map(item)`, or an error if there is no room for it.
pub(super) fn collect<T>(len: u64, item: impl FnMut(u64) -> T) -> Result<Vec<T>> {
    let mut items = with_room(usize::try_from(len).unwrap_or(usize::MAX))?;
    items.extend((0..len).map(item));
    Ok(items)
}

/// `UniformChoice`.
pub(super) fn uniform(
    stream: &mut ThreadEngine,
    count: u64,
    population: u64,
    replacement: Replacement,
) -> Result<Vec<i64>> {
    if replacement == Replacement::With {
        return collect(count, |_| stream.below(population) as i64);
    }
    if count < population / 10 {
        let (mut taken, room) = (HashSet::new(), count as usize);
        taken.try_reserve(room).map_err(|_| Error::OutOfMemory {
            bytes: room.saturating_mul(size_of::<u64>()),
        })?;
        let mut members = collect(count, |_| {
            loop {
                let member = stream.below(population);
                if taken.insert(member) {
                    break member as i64;
                }
            }
        })?;
        if count >= LEAST_HASHED {
            hash_order::arrange(&mut members)?;
        }
        return Ok(members);
    }
    let mut members = collect(population, |member| member as i64)?;
    for place in 0..count {
        let other = place + stream.below(population - place);
        members.swap(place as usize, other as usize);
    }
    members.truncate(count as usize);
    Ok(members)
}

/// `Choice`. DGL sums in the weights' own type before 1.0, and in `f64` from then on.
pub(super) fn weighted<W: Real + Into<f64>>(
    stream: &mut ThreadEngine,
    count: u64,
    weights: &[W],
    replacement: Replacement,
) -> Result<Vec<i64>> {
    check_weights(weights)?;
    if stream.engine == Engine::Minstd && size_of::<W>() == size_of::<f32>() {
        SumTree::new(weights)?.sample(stream, ThreadEngine::fraction_f32, count, replacement)
    } else {
        SumTree::new(weights)?.sample(stream, ThreadEngine::fraction_f64, count, replacement)
    }
}

/// Node 1 is the root, node `k` is the sum of `2k` and `2k + 1`, and the second half holds the weights.
struct SumTree<F>(Vec<F>);

impl<F: Real> SumTree<F> {
    fn new<W: Real>(weights: &[W]) -> Result<Self> {
        let leaves = weights.len().next_power_of_two();
        let mut tree = Self(collect(2 * leaves as u64, |_| F::ZERO)?);
        for (leaf, weight) in tree.0[leaves..].iter_mut().zip(weights) {
            *leaf = F::from_f64(weight.to_f64());
        }
        (1..leaves).rev().for_each(|node| tree.add_up(node));
        check_total(tree.0[1].to_f64())?;
        Ok(tree)
    }

    fn leaves(&self) -> usize {
        self.0.len() / 2
    }

    fn add_up(&mut self, node: usize) {
        self.0[node] = self.0[2 * node] + self.0[2 * node + 1];
    }

    fn leaf_at(&self, point: F) -> usize {
        let (mut node, mut start) = (1, F::ZERO);
        while node < self.leaves() {
            node *= 2;
            let middle = start + self.0[node];
            if point > middle && self.0[node + 1] > F::ZERO {
                (node, start) = (node + 1, middle);
            }
        }
        node
    }

    fn remove(&mut self, leaf: usize) {
        self.0[leaf] = F::ZERO;
        (1..=leaf.ilog2()).for_each(|height| self.add_up(leaf >> height));
    }

    fn sample(
        mut self,
        stream: &mut ThreadEngine,
        fraction: fn(&mut ThreadEngine) -> F,
        count: u64,
        replacement: Replacement,
    ) -> Result<Vec<i64>> {
        collect(count, |_| {
            let total = self.0[1];
            if stream.engine == Engine::Pcg32 && total == F::ZERO {
                return -1;
            }
            let leaf = self.leaf_at(fraction(stream) * total);
            if replacement == Replacement::Without {
                self.remove(leaf);
            }
            (leaf - self.leaves()) as i64
        })
    }
}
