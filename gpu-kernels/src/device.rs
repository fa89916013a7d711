//! All that is particular to rustc's NVPTX back end, named as `cuda_std` names it.

pub mod thread {
    use core::arch::nvptx;

    macro_rules! registers {
        ($($name:ident = $intrinsic:ident;)*) => {$(
            #[inline(always)]
            pub fn $name() -> u32 {
                // SAFETY: it only reads a register.
                unsafe { nvptx::$intrinsic() as u32 }
            }
        )*};
    }

    registers! {
        thread_idx_x = _thread_idx_x;
        block_idx_x = _block_idx_x;
        block_idx_y = _block_idx_y;
        block_dim_x = _block_dim_x;
        grid_dim_x = _grid_dim_x;
        grid_dim_y = _grid_dim_y;
    }

    /// The thread's index along x in the whole grid.
    #[inline(always)]
    pub fn index_1d() -> u32 {
        block_idx_x() * block_dim_x() + thread_idx_x()
    }

    /// Waits for the block's threads, and orders their memory accesses.
    ///
    /// # Safety
    /// Every thread of the block reaches this same call.
    #[inline(always)]
    pub unsafe fn sync_threads() {
        // SAFETY: the whole block reaches the barrier, so none waits for ever.
        unsafe { nvptx::_syncthreads() }
    }
}

pub mod warp {
    pub const SIZE: u32 = 32;

    /// The value of one lane.
    ///
    /// # Safety
    /// Every thread of the warp reaches this same call.
    #[inline(always)]
    pub unsafe fn warp_shuffle_idx(value: u32, lane: u32) -> u32 {
        let other;
        // SAFETY: the mask names the whole warp, and all its threads are here.
        unsafe {
            core::arch::asm!("shfl.sync.idx.b32 {}, {}, {}, 31, -1;", out(reg32) other, in(reg32) value, in(reg32) lane, options(nostack));
        }
        other
    }

    /// The value of the lane `delta` below, or the thread's own if there is none.
    ///
    /// # Safety
    /// Every thread of the warp reaches this same call.
    #[inline(always)]
    pub unsafe fn warp_shuffle_up(value: u32, delta: u32) -> u32 {
        let other;
        // SAFETY: the mask names the whole warp, and all its threads are here.
        unsafe {
            core::arch::asm!("shfl.sync.up.b32 {}, {}, {}, 0, -1;", out(reg32) other, in(reg32) value, in(reg32) delta, options(nostack));
        }
        other
    }

    /// The value of the lane whose number is the thread's own, with the bits of `mask` inverted.
    ///
    /// # Safety
    /// Every thread of the warp reaches this same call.
    #[inline(always)]
    pub unsafe fn warp_shuffle_xor(value: u32, mask: u32) -> u32 {
        let other;
        // SAFETY: the mask names the whole warp, and all its threads are here.
        unsafe {
            core::arch::asm!("shfl.sync.bfly.b32 {}, {}, {}, 31, -1;", out(reg32) other, in(reg32) value, in(reg32) mask, options(nostack));
        }
        other
    }

    /// [`warp_shuffle_xor`] of two words.
    ///
    /// # Safety
    /// Every thread of the warp reaches this same call.
    #[inline(always)]
    pub unsafe fn warp_shuffle_xor_wide(value: u64, mask: u32) -> u64 {
        // SAFETY: no branch lies between the two, so the whole warp reaches both.
        let (high, low) = unsafe {
            (
                warp_shuffle_xor((value >> 32) as u32, mask),
                warp_shuffle_xor(value as u32, mask),
            )
        };
        u64::from(high) << 32 | u64::from(low)
    }
}

pub mod atomic {
    /// Adds to a word of global memory, and returns what it held. It orders nothing else.
    ///
    /// # Safety
    /// `word` is live, and until the next barrier it is only written atomically.
    #[inline(always)]
    pub unsafe fn atomic_fetch_add(word: *mut u32, value: u32) -> u32 {
        let old;
        // SAFETY: it touches only that live word, atomically.
        unsafe {
            core::arch::asm!("atom.add.u32 {}, [{}], {};", out(reg32) old, in(reg64) word, in(reg32) value, options(nostack));
        }
        old
    }

    /// Raises two words of global memory to at least `value`, and does not wait for that.
    ///
    /// # Safety
    /// As [`atomic_fetch_add`].
    #[inline(always)]
    pub unsafe fn atomic_max(words: *mut u64, value: u64) {
        // SAFETY: it touches only those live words, atomically.
        unsafe {
            core::arch::asm!("{{ .reg .b64 to; cvta.to.global.u64 to, {}; red.global.max.u64 [to], {}; }}", in(reg64) words, in(reg64) value, options(nostack));
        }
    }
}

pub mod shared {
    core::arch::global_asm!(".extern .shared .align 16 .b8 dynamic_shared[];");

    /// The address of a word of the block's shared memory, which is as long as the launch asked for.
    /// Through a plain pointer the assembler would emit the slower generic loads and stores.
    #[derive(Clone, Copy)]
    pub struct SharedWord(u32);

    impl SharedWord {
        #[inline(always)]
        pub fn first() -> Self {
            let address;
            // SAFETY: it only takes an address.
            unsafe {
                core::arch::asm!("mov.u32 {}, dynamic_shared;", out(reg32) address, options(pure, nomem, nostack));
            }
            Self(address)
        }

        #[inline(always)]
        pub fn add(self, words: u32) -> Self {
            Self(self.0 + 4 * words)
        }

        /// # Safety
        /// The word is inside the memory, and a barrier stands between this and other threads' writes.
        #[inline(always)]
        pub unsafe fn read(self) -> u32 {
            let value;
            // SAFETY: it loads only this word, which no thread is writing.
            unsafe {
                core::arch::asm!("ld.shared.u32 {}, [{}];", out(reg32) value, in(reg32) self.0, options(readonly, nostack));
            }
            value
        }

        /// # Safety
        /// The word is inside the memory, and a barrier stands between this and other threads' accesses.
        #[inline(always)]
        pub unsafe fn write(self, value: u32) {
            // SAFETY: it stores only this word, which no other thread is using.
            unsafe {
                core::arch::asm!("st.shared.u32 [{}], {};", in(reg32) self.0, in(reg32) value, options(nostack));
            }
        }

        /// Adds atomically, and returns what the word held.
        ///
        /// # Safety
        /// The word is inside the memory, and a barrier stands between this and other kinds of access.
        #[inline(always)]
        pub unsafe fn fetch_add(self, value: u32) -> u32 {
            let old;
            // SAFETY: it touches only this word, as atomically as the other threads do.
            unsafe {
                core::arch::asm!("atom.shared.add.u32 {}, [{}], {};", out(reg32) old, in(reg32) self.0, in(reg32) value, options(nostack));
            }
            old
        }

        /// Stores `value` atomically if the word holds `expected`, and returns what it held.
        ///
        /// # Safety
        /// As [`fetch_add`](Self::fetch_add).
        #[inline(always)]
        pub unsafe fn compare_and_swap(self, expected: u32, value: u32) -> u32 {
            let old;
            // SAFETY: it touches only this word, as atomically as the other threads do.
            unsafe {
                core::arch::asm!("atom.shared.cas.b32 {}, [{}], {}, {};", out(reg32) old, in(reg32) self.0, in(reg32) expected, in(reg32) value, options(nostack));
            }
            old
        }
    }
}

pub mod ptr {
    use core::arch::asm;

    /// Starts to fetch global memory into the second-level cache.
    #[inline(always)]
    pub fn prefetch<T>(address: *const T) {
        // SAFETY: a hint, which faults on no address.
        unsafe {
            asm!("{{ .reg .b64 at; cvta.to.global.u64 at, {}; prefetch.global.L2 [at]; }}", in(reg64) address, options(nostack, readonly))
        }
    }

    /// Stores to global memory: 4, 8 or 16 bytes with one instruction, other sizes as a plain copy.
    ///
    /// # Safety
    /// `to` has room for `values`, and is aligned to their total size, a power of two.
    #[inline(always)]
    pub unsafe fn store_vector<T: Copy>(to: *mut T, values: &[T]) {
        macro_rules! store {
            ($instruction:literal, $operands:literal, $($word:expr),+) => {
                asm!(
                    concat!("{{ .reg .b64 to; cvta.to.global.u64 to, {}; ", $instruction, " [to], ", $operands, "; }}"),
                    in(reg64) to,
                    $(in(reg32) values.as_ptr().cast::<u32>().add($word).read_unaligned(),)+
                    options(nostack),
                )
            };
        }
        // SAFETY: each arm reads and writes the size that it matched, for which `to` has room and is aligned.
        unsafe {
            match size_of_val(values) {
                // Given the halves, the assembler rounds and packs two with one instruction.
                8 if size_of::<T>() == 2 => {
                    let [a, b, c, d] = values.as_ptr().cast::<[u16; 4]>().read();
                    asm!(
                        "{{ .reg .b64 to; .reg .b32 low, high; cvta.to.global.u64 to, {}; mov.b32 low, {{{}, {}}}; mov.b32 high, {{{}, {}}}; st.global.v2.b32 [to], {{low, high}}; }}",
                        in(reg64) to, in(reg16) a, in(reg16) b, in(reg16) c, in(reg16) d,
                        options(nostack),
                    )
                }
                16 => store!("st.global.v4.b32", "{{{}, {}, {}, {}}}", 0, 1, 2, 3),
                8 => store!("st.global.v2.b32", "{{{}, {}}}", 0, 1),
                4 => store!("st.global.b32", "{}", 0),
                _ => to.copy_from_nonoverlapping(values.as_ptr(), values.len()),
            }
        }
    }
}
