//! Tests of the instruction set. Expected values never come from the code under test.

mod asm;
mod buffers;
mod carries;
mod control;
mod coverage;
mod floats;
mod fuzz;
mod images;
mod lds;
mod machine;
mod reassembly;
mod scalar;
mod vector;
