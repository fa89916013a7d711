//! All that is particular to rustc's NVPTX back end. `cpu/target.rs` has the same names.

use core::arch::{asm, global_asm, nvptx};

use bytemuck::Pod;

use crate::UVec3;
use crate::atomic::{Kind, Number, Operation};
use crate::thread::Scope;
use crate::warp::{self, Mode, Shuffle};
use crate::words::{join, narrow, split, widen, with_word};

#[doc(hidden)]
#[macro_export]
#[allow_internal_unstable(abi_ptx)]
macro_rules! entry_point {
    (
        $(#[$attribute:meta])* $visibility:vis fn $name:ident($($carrier:ident: $type:ty,)*) [$($unsafe:tt)?] -> $kinds:ty;
        symbol = $symbol:expr, ptx = $ptx:expr, call = $call:expr, $body:item
    ) => {
        $(#[$attribute])*
        #[unsafe(export_name = $symbol)]
        #[allow(improper_ctypes_definitions, improper_gpu_kernel_arg, unknown_lints, unused_unsafe)]
        #[allow(clippy::missing_safety_doc, clippy::too_many_arguments)]
        $visibility unsafe extern "ptx-kernel" fn $name($($carrier: $type),*) {
            $body
            // SAFETY: whoever launches the kernel vouches for its arguments.
            unsafe { $call }
        }
    };
}

#[doc(hidden)]
#[macro_export]
#[allow_internal_unstable(asm_experimental_arch)]
macro_rules! declare_shared {
    ($name:literal) => {
        ::core::arch::global_asm!(concat!(".shared .align 16 .b8 ", $name, "[{}];"), const BYTES);

        #[inline(always)]
        pub fn locate() -> usize {
            let address: u32;
            // SAFETY: it only takes an address.
            unsafe {
                ::core::arch::asm!(concat!("mov.u32 {}, ", $name, ";"), out(reg32) address, options(pure, nomem, nostack));
            }
            address as usize
        }
    };
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    trap()
}

#[inline(always)]
fn trap() -> ! {
    // SAFETY: it only ends the kernel.
    unsafe { nvptx::trap() }
}

#[inline(always)]
pub fn out_of_bounds(_index: usize, _len: usize) -> ! {
    trap()
}

#[doc(hidden)]
#[inline(always)]
pub fn print(_: core::fmt::Arguments) {}

macro_rules! registers {
    ($($name:ident = $x:ident $y:ident $z:ident;)*) => {$(
        #[inline(always)]
        pub fn $name() -> UVec3 {
            // SAFETY: they only read registers.
            unsafe { UVec3 { x: nvptx::$x() as u32, y: nvptx::$y() as u32, z: nvptx::$z() as u32 } }
        }
    )*};
}

registers! {
    thread_idx = _thread_idx_x _thread_idx_y _thread_idx_z;
    block_idx = _block_idx_x _block_idx_y _block_idx_z;
    block_dim = _block_dim_x _block_dim_y _block_dim_z;
    grid_dim = _grid_dim_x _grid_dim_y _grid_dim_z;
}

// LLVM knows that these wait for other threads, and so does not move them into branches, as it could assembly.
// They touch no memory, and one that is misused hangs or gives unspecified bits.
unsafe extern "C" {
    #[link_name = "llvm.nvvm.read.ptx.sreg.laneid"]
    pub safe fn lane_id() -> u32;
    #[link_name = "llvm.nvvm.bar.warp.sync"]
    pub safe fn sync_warp(mask: u32);
    #[link_name = "llvm.nvvm.vote.ballot.sync"]
    pub safe fn ballot(mask: u32, predicate: bool) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.idx.i32"]
    safe fn shuffle_index(mask: u32, value: u32, lane: u32, limits: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.up.i32"]
    safe fn shuffle_up(mask: u32, value: u32, delta: u32, limits: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.down.i32"]
    safe fn shuffle_down(mask: u32, value: u32, delta: u32, limits: u32) -> u32;
    #[link_name = "llvm.nvvm.shfl.sync.bfly.i32"]
    safe fn shuffle_xor(mask: u32, value: u32, bits: u32, limits: u32) -> u32;
    #[link_name = "llvm.nvvm.barrier0.popc"]
    safe fn barrier_count(predicate: u32) -> u32;
    #[link_name = "llvm.nvvm.membar.cta"]
    safe fn fence_block();
    #[link_name = "llvm.nvvm.membar.gl"]
    safe fn fence_device();
    #[link_name = "llvm.nvvm.membar.sys"]
    safe fn fence_system();
}

#[inline(always)]
pub fn sync_threads() {
    // SAFETY: it touches no memory. If it is misused it hangs, or orders nothing.
    unsafe { nvptx::_syncthreads() }
}

#[inline(always)]
pub fn sync_threads_count(predicate: bool) -> u32 {
    barrier_count(predicate.into())
}

#[inline(always)]
pub fn fence(scope: Scope) {
    match scope {
        Scope::Block => fence_block(),
        Scope::Device => fence_device(),
        Scope::System => fence_system(),
    }
}

#[inline(always)]
pub fn shuffle(
    Shuffle {
        mode,
        operand,
        width,
    }: Shuffle,
    mask: u32,
    bits: u64,
    is_wide: bool,
) -> u64 {
    let (groups, last) = (warp::SIZE.wrapping_sub(width) << 8, warp::SIZE - 1);
    let word = |word| match mode {
        Mode::Index => shuffle_index(mask, word, operand, groups | last),
        Mode::Up => shuffle_up(mask, word, operand, groups),
        Mode::Down => shuffle_down(mask, word, operand, groups | last),
        Mode::Xor => shuffle_xor(mask, word, operand, groups | last),
    };
    let high = if is_wide {
        word((bits >> 32) as u32)
    } else {
        0
    };
    u64::from(high) << 32 | u64::from(word(bits as u32))
}

/// The body of an atomic operation on a `T` in one state space.
macro_rules! atom {
    ($space:literal, $class:ident $address:expr, $operation:expr, $value:expr) => {
        match size_of::<T>() {
            4 => atom!($space, $class $address, $operation, $value, "32" u32 reg32),
            _ => atom!($space, $class $address, $operation, $value, "64" u64 reg64),
        }
    };
    ($space:literal, $class:ident $address:expr, $operation:expr, $value:expr, $bits:literal $word:ident $register:ident) => {{
        let (value, old): ($word, $word);
        value = widen($value) as $word;
        macro_rules! emit {
            ($name:literal) => {
                asm!(concat!("atom.", $space, ".", $name, $bits, " {}, [{}], {};"), out($register) old, in($class) $address, in($register) value, options(nostack))
            };
        }
        match ($operation, T::KIND) {
            (Operation::Add, Kind::Float) => emit!("add.f"),
            (Operation::Add, _) => emit!("add.u"),
            (Operation::Min, Kind::Signed) => emit!("min.s"),
            (Operation::Min, _) => emit!("min.u"),
            (Operation::Max, Kind::Signed) => emit!("max.s"),
            (Operation::Max, _) => emit!("max.u"),
            (Operation::And, _) => emit!("and.b"),
            (Operation::Or, _) => emit!("or.b"),
            (Operation::Xor, _) => emit!("xor.b"),
            (Operation::Swap, _) => emit!("exch.b"),
            (Operation::CompareAndSwap(expected), _) => asm!(
                concat!("atom.", $space, ".cas.b", $bits, " {}, [{}], {}, {};"),
                out($register) old, in($class) $address, in($register) expected as $word, in($register) value, options(nostack),
            ),
        }
        narrow(old.into())
    }};
}

#[inline(always)]
pub unsafe fn modify_global<T: Number>(place: *mut T, operation: Operation, value: T) -> T {
    let address: u64;
    // SAFETY: it touches only this live element, atomically.
    unsafe {
        asm!("cvta.to.global.u64 {}, {};", out(reg64) address, in(reg64) place.addr(), options(pure, nomem, nostack));
        atom!("global", reg64 address, operation, value)
    }
}

#[inline(always)]
pub unsafe fn read_global<T: Pod>(place: *mut T) -> T {
    // SAFETY: the element is live, and any bits are a value.
    unsafe { place.read() }
}

#[inline(always)]
pub unsafe fn write_global<T: Pod>(place: *mut T, value: T) {
    // SAFETY: the element is live, and no reference points to it.
    unsafe { place.write(value) }
}

global_asm!(".extern .shared .align 16 .b8 dynamic_shared[];");

/// An address in the shared state space. Whatever its value, it reaches only the block's shared memory, to which
/// no reference points, or else the GPU ends the kernel. That is why the assembly below is safe.
#[derive(Clone, Copy)]
pub struct SharedAddress(u32);

trait SharedWord {
    fn load(address: SharedAddress) -> Self;
    fn store(self, address: SharedAddress);
}

macro_rules! shared_words {
    ($($word:ident in $register:ident as $held:ident),*) => {$(
        impl SharedWord for $word {
            #[inline(always)]
            fn load(address: SharedAddress) -> Self {
                let word: $held;
                // SAFETY: see `SharedAddress`.
                unsafe {
                    asm!(concat!("ld.shared.", stringify!($word), " {}, [{}];"), out($register) word, in(reg32) address.0, options(readonly, nostack));
                }
                word as $word
            }

            #[inline(always)]
            fn store(self, address: SharedAddress) {
                // SAFETY: see `SharedAddress`.
                unsafe {
                    asm!(concat!("st.shared.", stringify!($word), " [{}], {};"), in(reg32) address.0, in($register) $held::from(self), options(nostack));
                }
            }
        }
    )*};
}

shared_words!(u8 in reg16 as u16, u16 in reg16 as u16, u32 in reg32 as u32, u64 in reg64 as u64);

impl SharedAddress {
    #[inline(always)]
    pub fn dynamic() -> Self {
        let address;
        // SAFETY: it only takes an address.
        unsafe {
            asm!("mov.u32 {}, dynamic_shared;", out(reg32) address, options(pure, nomem, nostack))
        };
        Self(address)
    }

    #[inline(always)]
    pub fn array(site: usize, _bytes: u32) -> Self {
        Self(site as u32)
    }

    #[inline(always)]
    pub fn add(self, bytes: u32) -> Self {
        Self(self.0.wrapping_add(bytes))
    }

    #[inline(always)]
    pub fn read<T: Pod>(self) -> T {
        with_word!(T, |W| join(|index| W::load(
            self.add((index * size_of::<W>()) as u32)
        )))
    }

    #[inline(always)]
    pub fn write<T: Pod>(self, value: T) {
        with_word!(T, |W| split(value, |index, word: W| word
            .store(self.add((index * size_of::<W>()) as u32))));
    }

    #[inline(always)]
    pub fn modify<T: Number>(self, operation: Operation, value: T) -> T {
        // SAFETY: see `SharedAddress`.
        unsafe { atom!("shared", reg32 self.0, operation, value) }
    }
}

#[inline(always)]
pub fn prefetch<T>(address: *const T) {
    // SAFETY: a hint, which faults on no address.
    unsafe {
        asm!("{{ .reg .b64 at; cvta.to.global.u64 at, {}; prefetch.global.L2 [at]; }}", in(reg64) address, options(nostack, readonly))
    }
}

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
