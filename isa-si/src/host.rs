//! The host CPU: which vector code runs, and in which floating-point mode.
//!
//! The crate's only other `unsafe` is in calls through pointers to functions built here.

use std::marker::PhantomData;
use std::sync::LazyLock;

use crate::lanes::Lanes;
use crate::{Context, Flow, Instruction, Wavefront};

/// The host instructions that execute a program. Results are the same on each, and one that the
/// host lacks means the best that it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum HostCpu {
    /// Whatever the build target guarantees.
    Portable,
    /// AVX2, FMA and BMI.
    Avx2,
    /// Those, and AVX-512 for the common ALU operations.
    Avx512,
}

impl HostCpu {
    /// The fastest choice on this machine.
    pub fn best() -> Self {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2")
            && is_x86_feature_detected!("fma")
            && is_x86_feature_detected!("bmi1")
            && is_x86_feature_detected!("bmi2")
            && is_x86_feature_detected!("lzcnt")
            && is_x86_feature_detected!("popcnt")
        {
            let is_wide = is_x86_feature_detected!("avx512f")
                && is_x86_feature_detected!("avx512bw")
                && is_x86_feature_detected!("avx512dq")
                && is_x86_feature_detected!("avx512vl");
            return if is_wide { Self::Avx512 } else { Self::Avx2 };
        }
        Self::Portable
    }

    /// Whether code built by [`native!`] may run. Off x86 it is ordinary code.
    pub(crate) fn runs_native(self) -> bool {
        cfg!(not(target_arch = "x86_64")) || self.min(Self::best()) >= Self::Avx2
    }

    /// Whether code built by [`wide!`] may run.
    pub(crate) fn runs_wide(self) -> bool {
        self.min(Self::best()) == Self::Avx512
    }
}

/// Executes one decoded instruction. Unsafe only because it may be [`native!`] code.
pub(crate) type Handler = unsafe fn(&Instruction, &mut Wavefront, &mut Context) -> Flow;

/// Compiles a function for the host's vector extensions. It may only be called after
/// [`HostCpu::runs_native`], and is the only place where [`Native`] may be named.
macro_rules! native {
    ($function:item) => {
        #[cfg_attr(
            target_arch = "x86_64",
            target_feature(enable = "avx2,fma,bmi1,bmi2,lzcnt,popcnt")
        )]
        $function
    };
}
pub(crate) use native;

/// The same for [`HostCpu::runs_wide`] and [`Wide`].
macro_rules! wide {
    ($function:item) => {
        $crate::host::native! {
            #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl"))]
            $function
        }
    };
}
pub(crate) use wide;

/// The portable and the native build of one function.
#[derive(Clone, Copy)]
pub(crate) struct Builds<F> {
    pub portable: F,
    pub native: F,
}

impl<F: Copy> Builds<F> {
    #[inline(always)]
    pub fn pick(&self, native: bool) -> F {
        if native { self.native } else { self.portable }
    }
}

/// Both builds of the handler `function::<H, ..>`, which must be `#[inline(always)]`.
macro_rules! handlers {
    ($($function:ident)::+ $(, $parameter:tt)*) => {{
        use $crate::host::{Builds, Handler, Native, Portable, native};
        use $crate::{Context, Flow, Instruction, Wavefront};
        fn portable(inst: &Instruction, wave: &mut Wavefront, ctx: &mut Context) -> Flow {
            $($function)::+::<Portable $(, $parameter)*>(inst, wave, ctx)
        }
        native! {
            fn vectorised(inst: &Instruction, wave: &mut Wavefront, ctx: &mut Context) -> Flow {
                $($function)::+::<Native $(, $parameter)*>(inst, wave, ctx)
            }
        }
        Builds::<Handler> { portable, native: vectorised }
    }};
}
pub(crate) use handlers;

/// Work that is generic over the host.
pub(crate) trait Task {
    /// Must be `#[inline(always)]`.
    fn run<H: Host>(self);
}

/// Runs the best build of `task` for this machine.
pub(crate) fn run_on_best_host(task: impl Task) {
    native! {
        fn vectorised(task: impl Task) {
            task.run::<Native>();
        }
    }
    static NATIVE: LazyLock<bool> = LazyLock::new(|| HostCpu::best().runs_native());
    if *NATIVE {
        // SAFETY: the host has the features that `native!` enables.
        #[allow(unused_unsafe)]
        unsafe {
            vectorised(task);
        }
    } else {
        task.run::<Portable>();
    }
}

/// Operations across lanes, which compilers do not vectorise well.
pub(crate) trait Host {
    const NATIVE: bool;

    /// Bit `i` is the top bit of lane `i`.
    fn sign_bits(lanes: &Lanes) -> u64;

    /// For each lane, the value in the first lane of its group of eight.
    fn group_heads(lanes: &Lanes) -> Lanes;
}

pub(crate) struct Portable;

impl Host for Portable {
    const NATIVE: bool = cfg!(not(target_arch = "x86_64"));

    #[inline]
    fn sign_bits(lanes: &Lanes) -> u64 {
        let half = |first: usize| (0..32).fold(0, |bits, i| bits | (lanes[first + i] >> 31) << i);
        u64::from(half(0)) | u64::from(half(32)) << 32
    }

    #[inline]
    fn group_heads(lanes: &Lanes) -> Lanes {
        Lanes::from_fn(|lane| lanes[lane & !7])
    }
}

#[cfg(target_arch = "x86_64")]
pub(crate) use x86::{Native, Wide};
#[cfg(not(target_arch = "x86_64"))]
pub(crate) use {Portable as Native, Portable as Wide};

#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::{cast_mut, cast_ref};

    use super::{Host, Lanes};

    pub(crate) struct Native;

    impl Host for Native {
        const NATIVE: bool = true;

        #[inline(always)]
        fn sign_bits(lanes: &Lanes) -> u64 {
            let parts: &[__m256i; 8] = cast_ref(lanes);
            let mut bits = 0;
            for half in 0..2 {
                let part = &parts[4 * half..];
                // SAFETY: `Native` is only named in `native!` code, which needs AVX2.
                let signs = unsafe {
                    let low = _mm256_packs_epi32(part[0], part[1]);
                    let high = _mm256_packs_epi32(part[2], part[3]);
                    let order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
                    let bytes = _mm256_permutevar8x32_epi32(_mm256_packs_epi16(low, high), order);
                    _mm256_movemask_epi8(bytes)
                };
                bits |= u64::from(signs as u32) << (32 * half);
            }
            bits
        }

        #[inline(always)]
        fn group_heads(lanes: &Lanes) -> Lanes {
            let mut heads = *lanes;
            for part in cast_mut::<_, [__m256i; 8]>(&mut heads) {
                // SAFETY: `Native` is only named in `native!` code, which needs AVX2.
                *part = unsafe { _mm256_broadcastd_epi32(_mm256_castsi256_si128(*part)) };
            }
            heads
        }
    }

    pub(crate) struct Wide;

    impl Host for Wide {
        const NATIVE: bool = true;

        #[inline(always)]
        fn sign_bits(lanes: &Lanes) -> u64 {
            let parts: &[__m512i; 4] = cast_ref(lanes);
            let mut bits = 0;
            for (index, &part) in parts.iter().enumerate() {
                // SAFETY: `Wide` is only named in `wide!` code, which needs AVX-512.
                bits |= u64::from(unsafe { _mm512_movepi32_mask(part) }) << (16 * index);
            }
            bits
        }

        #[inline(always)]
        fn group_heads(lanes: &Lanes) -> Lanes {
            Native::group_heads(lanes)
        }
    }
}

/// Holds this thread in IEEE's default floating-point mode until dropped.
///
/// The simulator lives in its user's process, which may have changed the rounding mode or
/// turned on flush-to-zero. The GPU's own modes are emulated on top of the default one.
#[must_use]
pub struct FloatEnv {
    saved: u64,
    this_thread: PhantomData<*const ()>,
}

impl FloatEnv {
    /// Selects round-to-nearest, with denormals and without traps.
    pub fn enter() -> Self {
        let default = if cfg!(target_arch = "x86_64") {
            0x1f80
        } else {
            0
        };
        Self {
            saved: swap_float_control(default),
            this_thread: PhantomData,
        }
    }
}

impl Drop for FloatEnv {
    fn drop(&mut self) {
        swap_float_control(self.saved);
    }
}

#[cfg(target_arch = "x86_64")]
fn swap_float_control(new: u64) -> u64 {
    let (new, mut old) = (new as u32, 0u32);
    // SAFETY: both pointers are to locals; `new` is the default or a value that MXCSR held.
    unsafe {
        std::arch::asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut old, in(reg) &new, options(nostack));
    }
    old.into()
}

#[cfg(target_arch = "aarch64")]
fn swap_float_control(new: u64) -> u64 {
    let old;
    // SAFETY: `new` is the default or a value that FPCR held.
    unsafe {
        std::arch::asm!("mrs {}, fpcr", "msr fpcr, {}", out(reg) old, in(reg) new, options(nostack));
    }
    old
}

#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
fn swap_float_control(new: u64) -> u64 {
    new
}
