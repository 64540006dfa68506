//! The vector ALU.
//!
//! A row of the table gives a function of one lane, whose parameter and result types say
//! which registers it reads and writes ([`lane`]). Two kinds of loop are built around it:
//!
//! - [`general`] handles every operand form, modifier and mode, and defines the results.
//! - [`fast`] is one straight run of host vector code for one operand form of a common
//!   operation. It hands over to the general loop when it meets anything unusual.

pub(crate) mod fast;
pub(crate) mod general;
pub(crate) mod lane;
pub(crate) mod moves;

use crate::host::{Builds, Handler, HostCpu};
use crate::table::Action;
use lane::{Results, Sources};

/// Computes all lanes from prepared sources. Unsafe only because it may be native code.
pub(crate) type Kernel = unsafe fn(&Sources, &mut Results);

/// The [`fast`] handlers of one operand form.
pub(crate) struct Fast {
    /// The bit mask of the sources that are scalars.
    pub form: u8,
    pub native: Handler,
    pub wide: Handler,
}

impl Fast {
    /// The one of `forms` that suits these `scalars` and may run on `cpu`.
    pub fn pick(forms: &[Self], scalars: u8, cpu: HostCpu) -> Option<Handler> {
        let fast = forms
            .iter()
            .find(|fast| fast.form == scalars && cpu.runs_native())?;
        Some(if cpu.runs_wide() {
            fast.wide
        } else {
            fast.native
        })
    }
}

/// The loops of one operation.
#[derive(Clone, Copy)]
pub(crate) struct VectorOp {
    pub kernel: Builds<Kernel>,
    /// Replaces `kernel` when MODE does not round to nearest.
    pub directed: Option<Kernel>,
    /// Handlers that do the whole instruction, for the common operand forms.
    pub fast: &'static [Fast],
    /// The same, for when nothing reads its carry.
    pub without_carry: &'static [Fast],
    /// VCC is a fourth source.
    pub reads_vcc: bool,
    /// The first two sources change places.
    pub reversed: bool,
    /// A comparison gives the opposite answer.
    pub negated: bool,
    /// A comparison also writes EXEC.
    pub writes_exec: bool,
}

impl VectorOp {
    pub fn new(kernel: Builds<Kernel>) -> Self {
        Self {
            kernel,
            directed: None,
            fast: &[],
            without_carry: &[],
            reads_vcc: false,
            reversed: false,
            negated: false,
            writes_exec: false,
        }
    }

    pub fn directed(self, kernel: Kernel) -> Self {
        Self {
            directed: Some(kernel),
            ..self
        }
    }

    pub fn fast(self, fast: &'static [Fast]) -> Self {
        Self { fast, ..self }
    }

    pub fn without_carry(self, without_carry: &'static [Fast]) -> Self {
        Self {
            without_carry,
            ..self
        }
    }

    pub fn reading_vcc(self) -> Self {
        Self {
            reads_vcc: true,
            ..self
        }
    }

    pub fn reversed(self) -> Self {
        Self {
            reversed: true,
            ..self
        }
    }

    pub fn negated(self) -> Self {
        Self {
            negated: !self.negated,
            ..self
        }
    }
}

impl From<VectorOp> for Action {
    fn from(op: VectorOp) -> Self {
        Self::Vector(op)
    }
}

/// The portable [`Kernel`] of a lane function.
macro_rules! kernel {
    ($function:expr) => {
        |sources, results| $crate::vector::lane::evaluate(sources, results, $function)
    };
}

/// The [`fast`] handlers of a lane function, for a guard and a list of operand forms.
macro_rules! fast_handlers {
    ($guard:ident, [$($form:ident),+], $function:expr) => {
        &[$({
            use $crate::vector::fast;
            use $crate::{Context, Flow, Instruction, Wavefront, host};
            host::native! {
                fn native(inst: &Instruction, wave: &mut Wavefront, ctx: &mut Context) -> Flow {
                    fast::run::<host::Native, { fast::$guard }, { fast::$form }, _, _>(inst, wave, ctx, $function)
                }
            }
            host::wide! {
                fn wide(inst: &Instruction, wave: &mut Wavefront, ctx: &mut Context) -> Flow {
                    fast::run::<host::Wide, { fast::$guard }, { fast::$form }, _, _>(inst, wave, ctx, $function)
                }
            }
            $crate::vector::Fast { form: fast::$form, native, wide }
        }),+]
    };
}

/// The [`VectorOp`] of a lane function, with fast handlers if a guard and forms are given.
macro_rules! op {
    ($guard:ident, [$($form:ident),+], $function:expr) => {
        op!($function).fast($crate::vector::fast_handlers!($guard, [$($form),+], $function))
    };
    ($function:expr) => {{
        use $crate::vector::lane::{Results, Sources, evaluate};
        $crate::host::native! {
            fn native(sources: &Sources, results: &mut Results) {
                evaluate(sources, results, $function)
            }
        }
        $crate::vector::VectorOp::new($crate::host::Builds { portable: $crate::vector::kernel!($function), native })
    }};
}
pub(crate) use {fast_handlers, kernel, op};
