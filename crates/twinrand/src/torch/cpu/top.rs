//! `topk` on a CPU, down to the order of ties.
//!
//! PyTorch (`topk_impl_loop`) hands (score, class) pairs to the C++ library, compared by score alone. In a
//! 16-bit type scores often tie, and then the result depends on each step that libstdc++ takes. So these
//! are its algorithms: a heap that sifts to a leaf and back, and Musser's introselect and introsort with a
//! median of three.

/// A class and its score.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub score: f64,
    pub class: u32,
}

/// Whether `a` ranks before `b`. NaN ranks first.
fn before(a: Entry, b: Entry) -> bool {
    a.score > b.score || (a.score.is_nan() && !b.score.is_nan())
}

/// Moves the `k` greatest entries to the front, in falling order. `k` is from 1 to their number.
pub(super) fn rank(entries: &mut [Entry], k: usize) {
    if k == 1 {
        // `argmax`, which takes the first of equals.
        let best = |best: Entry, &next: &Entry| if before(next, best) { next } else { best };
        entries[0] = entries.iter().fold(entries[0], best);
    } else if k <= entries.len() / 64 {
        partial_sort(entries, k);
    } else {
        select(entries, k - 1);
        let leaders = &mut entries[..k - 1];
        roughly_sort(leaders, depth_limit(k - 1));
        insertion_sort(leaders);
    }
}

/// How many partitions may nest before a heap takes over.
fn depth_limit(len: usize) -> u32 {
    2 * len.ilog2()
}

/// Puts `entry` in the subtree of the empty place `top`, in a heap whose root ranks last.
fn sift(heap: &mut [Entry], top: usize, entry: Entry) {
    let mut hole = top;
    while 2 * hole + 1 < heap.len() {
        let (left, right) = (2 * hole + 1, 2 * hole + 2);
        let goes_left = right == heap.len() || before(heap[right], heap[left]);
        let child = if goes_left { left } else { right };
        (heap[hole], hole) = (heap[child], child);
    }
    while hole > top && before(heap[(hole - 1) / 2], entry) {
        (heap[hole], hole) = (heap[(hole - 1) / 2], (hole - 1) / 2);
    }
    heap[hole] = entry;
}

/// Makes the first `k` entries a heap of the greatest.
fn heap_of_greatest(entries: &mut [Entry], k: usize) {
    let (heap, rest) = entries.split_at_mut(k);
    for top in (0..k / 2).rev() {
        sift(heap, top, heap[top]);
    }
    for entry in rest {
        if before(*entry, heap[0]) {
            let entering = std::mem::replace(entry, heap[0]);
            sift(heap, 0, entering);
        }
    }
}

/// `std::partial_sort`.
fn partial_sort(entries: &mut [Entry], k: usize) {
    heap_of_greatest(entries, k);
    for end in (1..k).rev() {
        let last = entries[end];
        entries[end] = entries[0];
        sift(&mut entries[..end], 0, last);
    }
}

/// Hoare's partition of at least four entries. Returns where the second part starts.
fn partition(entries: &mut [Entry]) -> usize {
    let (a, b, c) = (1, entries.len() / 2, entries.len() - 1);
    let ranks = |i: usize, j: usize| before(entries[i], entries[j]);
    let median = match (ranks(a, b), ranks(b, c), ranks(a, c)) {
        (true, true, _) | (false, false, false) => b,
        (true, false, true) | (false, true, false) => c,
        (true, false, false) | (false, _, true) => a,
    };
    entries.swap(0, median);
    let (pivot, mut left, mut right) = (entries[0], 1, c);
    loop {
        while before(entries[left], pivot) {
            left += 1;
        }
        while before(pivot, entries[right]) {
            right -= 1;
        }
        if left >= right {
            return left;
        }
        entries.swap(left, right);
        (left, right) = (left + 1, right - 1);
    }
}

/// `std::nth_element`.
fn select(mut entries: &mut [Entry], mut nth: usize) {
    let mut depth = depth_limit(entries.len());
    while entries.len() > 3 {
        if depth == 0 {
            heap_of_greatest(entries, nth + 1);
            return entries.swap(0, nth);
        }
        depth -= 1;
        let cut = partition(entries);
        if cut <= nth {
            (entries, nth) = (&mut entries[cut..], nth - cut);
        } else {
            entries = &mut entries[..cut];
        }
    }
    insertion_sort(entries);
}

/// The first phase of `std::sort`, which leaves runs of up to 16 entries unsorted.
fn roughly_sort(entries: &mut [Entry], depth: u32) {
    if entries.len() <= 16 {
        return;
    }
    if depth == 0 {
        return partial_sort(entries, entries.len());
    }
    let cut = partition(entries);
    let (first, second) = entries.split_at_mut(cut);
    roughly_sort(first, depth - 1);
    roughly_sort(second, depth - 1);
}

fn insertion_sort(entries: &mut [Entry]) {
    for sorted in 1..entries.len() {
        let (entry, mut place) = (entries[sorted], sorted);
        while place > 0 && before(entry, entries[place - 1]) {
            entries[place] = entries[place - 1];
            place -= 1;
        }
        entries[place] = entry;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Random scores never exhaust the depth limit. These ranks do: they
    /// come from McIlroy's adversary for quicksort. The classes are what PyTorch 2.11's `topk` gave.
    #[test]
    fn ties_fall_as_in_pytorch_where_a_heap_takes_over() {
        let cases: [([u8; 64], &[u32]); 2] = [
            (
                [
                    32, 1, 29, 3, 30, 5, 27, 7, 28, 9, 25, 11, 26, 13, 31, 15, 64, 17, 64, 19, 64,
                    21, 64, 23, 38, 36, 34, 35, 37, 33, 39, 24, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18,
                    20, 22, 64, 64, 64, 64, 64, 64, 64, 64, 64, 64, 64, 64, 64, 64, 64, 64, 64, 64,
                    64, 64,
                ],
                &[
                    32, 1, 33, 3, 34, 5, 35, 7, 36, 9, 37, 11, 38, 13, 39, 15, 40, 17, 41, 19, 42,
                    21, 43, 23, 31, 10, 12, 6, 8, 2, 4, 14, 0, 29, 26, 27, 25, 28, 24, 30,
                ],
            ),
            (
                [
                    64, 1, 64, 3, 64, 5, 64, 7, 64, 9, 64, 11, 64, 13, 64, 15, 64, 17, 64, 19, 64,
                    21, 24, 23, 64, 64, 64, 64, 64, 64, 64, 64, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18,
                    20, 22, 64, 64, 64, 64, 64, 64, 64, 35, 64, 33, 34, 31, 32, 29, 30, 27, 28, 25,
                    26, 64,
                ],
                &[
                    32, 1, 33, 3, 34, 5, 35, 7, 36, 9, 37, 11, 38, 13, 39, 15, 40, 17, 41, 19, 42,
                    21, 43, 23, 22, 61, 62, 59, 60, 57, 58, 55, 56, 53, 54, 51, 25, 45, 47, 6, 49,
                    29, 10, 30, 46, 8, 4, 50, 26, 16, 0, 44, 28, 48, 20, 52, 24, 14, 31, 18, 27,
                    63, 2, 12,
                ],
            ),
        ];
        for (ranks, expected) in cases {
            let entry = |(rank, class): (u8, u32)| Entry {
                score: -f64::from(rank),
                class,
            };
            let mut entries: Vec<_> = ranks.into_iter().zip(0..).map(entry).collect();
            rank(&mut entries, expected.len());
            let classes: Vec<_> = entries.iter().map(|entry| entry.class).collect();
            assert_eq!(&classes[..expected.len()], expected);
        }
    }
}
