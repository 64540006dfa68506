//! The device as a whole, on the kernels of `tests/kernels`.

mod accounting;
mod check;
mod determinism;
mod execution;
mod failures;
mod inspection;
mod rig;
mod selection;
mod timing;
mod values;
