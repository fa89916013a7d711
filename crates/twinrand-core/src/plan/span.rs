//! Memory as a plan sees it.

/// A slice in the memory of whichever back end runs the plan. It borrows nothing: whoever runs the
/// plan vouches for it.
#[derive(Debug)]
#[repr(C)]
pub struct Span<T> {
    pub start: *mut T,
    pub len: u64,
}

impl<T> Clone for Span<T> {
    #[inline(always)]
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Span<T> {}

// SAFETY: a span is only an address, and every access through it is unsafe.
unsafe impl<T: Send> Send for Span<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Span<T> {}

impl<T> Span<T> {
    pub const EMPTY: Self = Self {
        start: core::ptr::dangling_mut(),
        len: 0,
    };

    /// The address of an element. Only using it is unsafe.
    #[inline(always)]
    pub fn at(self, index: u64) -> *mut T {
        self.start.wrapping_add(index as usize)
    }

    /// The same bytes, as elements of another type.
    #[inline(always)]
    pub fn cast<U>(self) -> Span<U> {
        Span {
            start: self.start.cast(),
            len: self.len * size_of::<T>() as u64 / size_of::<U>() as u64,
        }
    }

    /// At most `len` elements from `start` on.
    #[inline(always)]
    pub fn part(self, start: u64, len: u64) -> Self {
        let start = start.min(self.len);
        Self {
            start: self.at(start),
            len: len.min(self.len - start),
        }
    }

    /// The kernels are built without debug assertions, so they get no panic path from this.
    #[inline(always)]
    fn debug_assert_inside(self, index: u64) {
        debug_assert!(
            index < self.len,
            "element {index} of a span of {}",
            self.len
        );
    }

    /// # Safety
    /// The span is live, `index` is inside it, and nothing is writing that element.
    #[inline(always)]
    pub unsafe fn read(self, index: u64) -> T {
        self.debug_assert_inside(index);
        // SAFETY: an index inside a live span is an aligned element, and nothing is writing it.
        unsafe { self.at(index).read() }
    }

    /// # Safety
    /// The span is live, `index` is inside it, and nothing else is using that element.
    #[inline(always)]
    pub unsafe fn write(self, index: u64, value: T) {
        self.debug_assert_inside(index);
        // SAFETY: an index inside a live span is an aligned element, and nothing else is using it.
        unsafe { self.at(index).write(value) }
    }

    /// Writes those of `values` that fall inside the span, the first at `index`. An index that has
    /// wrapped below zero is outside, so this clips at both ends.
    ///
    /// # Safety
    /// The span is live, and nothing else is using those elements.
    #[inline(always)]
    pub unsafe fn write_clipped(self, index: u64, values: &[T])
    where
        T: Copy,
    {
        for (member, &value) in values.iter().enumerate() {
            let index = index.wrapping_add(member as u64);
            if index < self.len {
                // SAFETY: the span is live, and the index was just compared with its length.
                unsafe { self.write(index, value) }
            }
        }
    }

    /// # Safety
    /// The span is live for `'a` in this back end's memory, and nothing writes it meanwhile.
    #[inline(always)]
    pub unsafe fn as_slice<'a>(self) -> &'a [T] {
        // SAFETY: a live span is `len` aligned elements, which stay as they are for `'a`.
        unsafe { core::slice::from_raw_parts(self.start, self.len as usize) }
    }

    /// # Safety
    /// The span is live for `'a` in this back end's memory, and nothing else uses it meanwhile.
    #[inline(always)]
    pub unsafe fn as_mut_slice<'a>(self) -> &'a mut [T] {
        // SAFETY: a live span is `len` aligned elements, which nothing else uses for `'a`.
        unsafe { core::slice::from_raw_parts_mut(self.start, self.len as usize) }
    }
}
