//! Vector ALU rows, apart from the comparisons.
//!
//! `op!(function)` is all that an operation needs. Common ones add a guard and the operand
//! forms that get a loop of their own; see [`crate::vector::fast`].

use super::Action::{Refused, Run};
use super::Shape::*;
use super::Type::{B32, B64, F16, F32, F64, Ftz32, I64, Mask, Raw32, Raw64};
use super::{Family, GRAPHICS, Rows};
use crate::Rate::{Double4, Double8, Fma32, Quarter};
use crate::math::convert::*;
use crate::math::divide::*;
use crate::math::elementary::*;
use crate::math::float::{self, flush, fract, frexp, ldexp, max, min, replace_infinity};
use crate::math::graphics::*;
use crate::math::integer::*;
use crate::math::rounding::{self as exact, Rounding};
use crate::vector::lane::LaneNumber;
use crate::vector::{VectorOp, fast_handlers, kernel, moves, op};
use crate::wavefront::Mode;
use crate::{Flow, Unit};

pub(super) fn add(rows: &mut Rows) {
    vop2(rows);
    vop1(rows);
    vop3(rows);
    rows.begin(Family::Vintrp, Unit::Vector);
    for (code, name) in (0..).zip(["v_interp_p1_f32", "v_interp_p2_f32", "v_interp_mov_f32"]) {
        rows.add(code, name, &[], Refused(GRAPHICS));
    }
}

/// The unfused multiply-add, which rounds and flushes its product.
#[rustfmt::skip]
fn mad() -> VectorOp {
    op!(|a: f32, b: f32, c: f32| flush(a * b) + c)
        .fast(fast_handlers!(PRODUCT, [VVV, SVV, VSV, VVS, SVS, VSS], |a: f32, b: f32, c: f32| a * b + c))
        .directed(kernel!(|a: f32, b: f32, c: f32, m: Mode| exact::add(flush(exact::multiply(a, b, m.rounding32())), c, m.rounding32())))
}

#[rustfmt::skip]
fn legacy_mad() -> VectorOp {
    op!(|a: f32, b: f32, c: f32| legacy_product(a, b, flush(a * b)) + c)
        .directed(kernel!(|a: f32, b: f32, c: f32, m: Mode| exact::add(legacy_product(a, b, flush(exact::multiply(a, b, m.rounding32()))), c, m.rounding32())))
}

#[rustfmt::skip]
fn vop2(t: &mut Rows) {
    let (int, float, raw, mad_types) = (&[B32; 3], &[F32; 3], &[Raw32; 3], &[Ftz32; 4]);
    let (carry, packed) = (&[B32, B32, B32, Mask], &[B32, F32, F32]);
    let subtract = op!(SUM, [VV, SV, VS], |a: f32, b: f32| a - b).directed(kernel!(|a: f32, b: f32, m: Mode| exact::add(a, -b, m.rounding32())));
    let right = op!(INTEGER, [VV, SV, VS], |a: u32, n: u32| a.wrapping_shr(n));
    let right_signed = op!(INTEGER, [VV, SV, VS], |a: i32, n: u32| a.wrapping_shr(n));
    let left = op!(INTEGER, [VV, SV, VS], |a: u32, n: u32| a.wrapping_shl(n));
    let minus = op!(INTEGER, [VV, SV, VS], |a: u32, b: u32| (a.wrapping_sub(b), a < b))
        .without_carry(fast_handlers!(INTEGER, [VV, SV, VS], |a: u32, b: u32| a.wrapping_sub(b)));
    let minus_borrow = op!(INTEGER, [VV, SV, VS], |a: u32, b: u32, borrow: bool| subtract_with_borrow(a, b, borrow));
    t.begin(Family::Vop2, Unit::Vector);
    t.add(0, "v_cndmask_b32", &[B32, Raw32, Raw32, Mask], op!(RAW, [VV, SV, VS, SS], |a: u32, b: u32, second: bool| if second { b } else { a }));
    t.add(1, "v_readlane_b32", int, Run(moves::read_lane)).shape(ReadLane);
    t.add(2, "v_writelane_b32", int, Run(moves::write_lane)).shape(WriteLane);
    t.add(3, "v_add_f32", float, op!(SUM, [VV, SV, VS], |a: f32, b: f32| a + b).directed(kernel!(|a: f32, b: f32, m: Mode| exact::add(a, b, m.rounding32()))));
    t.add(4, "v_sub_f32", float, subtract);
    t.add(5, "v_subrev_f32", float, subtract.reversed());
    t.add(6, "v_mac_legacy_f32", mad_types, legacy_mad()).shape(Accumulate);
    t.add(7, "v_mul_legacy_f32", float, op!(FLOAT, [VV, SV], |a: f32, b: f32| legacy_product(a, b, a * b))
        .directed(kernel!(|a: f32, b: f32, m: Mode| legacy_product(a, b, exact::multiply(a, b, m.rounding32())))));
    t.add(8, "v_mul_f32", float, op!(PRODUCT, [VV, SV, VS], |a: f32, b: f32| a * b).directed(kernel!(|a: f32, b: f32, m: Mode| exact::multiply(a, b, m.rounding32()))));
    t.add(9, "v_mul_i32_i24", int, op!(INTEGER, [VV, SV, VS], |a: i32, b: i32| i24(a).wrapping_mul(i24(b))));
    t.add(10, "v_mul_hi_i32_i24", int, op!(|a: i32, b: i32| multiply_high_signed(i24(a), i24(b))));
    t.add(11, "v_mul_u32_u24", int, op!(INTEGER, [VV, SV, VS], |a: u32, b: u32| u24(a).wrapping_mul(u24(b))));
    t.add(12, "v_mul_hi_u32_u24", int, op!(|a: u32, b: u32| multiply_high(u24(a), u24(b))));
    t.add(13, "v_min_legacy_f32", raw, op!(RAW, [VV, SV], |a: f32, b: f32| if a < b { a } else { b }));
    t.add(14, "v_max_legacy_f32", raw, op!(RAW, [VV, SV], |a: f32, b: f32| if a >= b { a } else { b }));
    t.add(15, "v_min_f32", raw, op!(RAW, [VV, SV], |a: f32, b: f32, m: Mode| min(a, b, m)));
    t.add(16, "v_max_f32", raw, op!(RAW, [VV, SV], |a: f32, b: f32, m: Mode| max(a, b, m)));
    t.add(17, "v_min_i32", int, op!(INTEGER, [VV, SV], |a: i32, b: i32| a.min(b)));
    t.add(18, "v_max_i32", int, op!(INTEGER, [VV, SV], |a: i32, b: i32| a.max(b)));
    t.add(19, "v_min_u32", int, op!(INTEGER, [VV, SV], |a: u32, b: u32| a.min(b)));
    t.add(20, "v_max_u32", int, op!(INTEGER, [VV, SV], |a: u32, b: u32| a.max(b)));
    t.add(21, "v_lshr_b32", int, right);
    t.add(22, "v_lshrrev_b32", int, right.reversed());
    t.add(23, "v_ashr_i32", int, right_signed);
    t.add(24, "v_ashrrev_i32", int, right_signed.reversed());
    t.add(25, "v_lshl_b32", int, left);
    t.add(26, "v_lshlrev_b32", int, left.reversed());
    t.add(27, "v_and_b32", int, op!(INTEGER, [VV, SV], |a: u32, b: u32| a & b));
    t.add(28, "v_or_b32", int, op!(INTEGER, [VV, SV], |a: u32, b: u32| a | b));
    t.add(29, "v_xor_b32", int, op!(INTEGER, [VV, SV], |a: u32, b: u32| a ^ b));
    t.add(30, "v_bfm_b32", int, op!(|width: u32, low: u32| low_mask(width).wrapping_shl(low)));
    t.add(31, "v_mac_f32", mad_types, mad()).shape(Accumulate);
    t.add(32, "v_madmk_f32", mad_types, mad()).shape(LiteralFactor);
    t.add(33, "v_madak_f32", mad_types, mad()).shape(LiteralAddend);
    t.add(34, "v_bcnt_u32_b32", int, op!(|a: u32, sum: u32| a.count_ones().wrapping_add(sum)));
    t.add(35, "v_mbcnt_lo_u32_b32", int, op!(|mask: u32, sum: u32, lane: LaneNumber| count_below(mask, lane.0, 0).wrapping_add(sum)));
    t.add(36, "v_mbcnt_hi_u32_b32", int, op!(|mask: u32, sum: u32, lane: LaneNumber| count_below(mask, lane.0, 32).wrapping_add(sum)));
    t.add(37, "v_add_i32", int, op!(INTEGER, [VV, SV, VS, SS], |a: u32, b: u32| (a.wrapping_add(b), a > !b))
        .without_carry(fast_handlers!(INTEGER, [VV, SV, VS], |a: u32, b: u32| a.wrapping_add(b)))).shape(Carry);
    t.add(38, "v_sub_i32", int, minus).shape(Carry);
    t.add(39, "v_subrev_i32", int, minus.reversed()).shape(Carry);
    t.add(40, "v_addc_u32", carry, op!(INTEGER, [VV, SV, VS, SS], |a: u32, b: u32, carry: bool| add_with_carry(a, b, carry))
        .without_carry(fast_handlers!(INTEGER, [VV, SV, VS], |a: u32, b: u32, carry: bool| a.wrapping_add(b).wrapping_add(carry.into())))).shape(Carry);
    t.add(41, "v_subb_u32", carry, minus_borrow).shape(Carry);
    t.add(42, "v_subbrev_u32", carry, minus_borrow.reversed()).shape(Carry);
    t.add(43, "v_ldexp_f32", &[F32, F32, B32], op!(FLOAT, [VV], |a: f32, n: i32| ldexp(a, n)).directed(kernel!(|a: f32, n: i32, m: Mode| exact::ldexp(a, n, m.rounding32()))));
    t.add(44, "v_cvt_pkaccum_u8_f32", &[B32, F32, B32, B32], op!(|a: f32, index: u32, word: u32| insert_byte(a, index, word))).shape(Accumulate);
    t.add(45, "v_cvt_pknorm_i16_f32", packed, op!(|a: f32, b: f32| pack(to_snorm(a, 0x7fff), to_snorm(b, 0x7fff))));
    t.add(46, "v_cvt_pknorm_u16_f32", packed, op!(|a: f32, b: f32| pack(to_unorm(a, 0xffff), to_unorm(b, 0xffff))));
    t.add(47, "v_cvt_pkrtz_f16_f32", packed, op!(|a: f32, b: f32| pack(to_half(a, Rounding::TowardZero), to_half(b, Rounding::TowardZero))));
    t.add(48, "v_cvt_pk_u16_u32", int, op!(|a: u32, b: u32| pack(a.min(0xffff), b.min(0xffff))));
    t.add(49, "v_cvt_pk_i16_i32", int, op!(|a: i32, b: i32| pack(a.clamp(-0x8000, 0x7fff) as u32, b.clamp(-0x8000, 0x7fff) as u32)));
}

#[rustfmt::skip]
fn vop1(t: &mut Rows) {
    let (int, float, double, special) = (&[B32; 2], &[F32; 2], &[F64; 2], &[Ftz32; 2]);
    let (to_int, from_int) = (&[B32, F32], &[F32, B32]);
    let reciprocal = op!(FLOAT, [V], |a: f32| 1.0 / a);
    t.begin(Family::Vop1, Unit::Vector);
    t.add(0, "v_nop", &[], Run(|_, _, _| Flow::Next));
    t.add(1, "v_mov_b32", &[B32, Raw32], op!(RAW, [V, S], |a: u32| a));
    t.add(2, "v_readfirstlane_b32", int, Run(moves::read_first_lane)).shape(ReadLane);
    t.add(3, "v_cvt_i32_f64", &[B32, F64], op!(|a: f64| a as i32)).rate(Double4);
    t.add(4, "v_cvt_f64_i32", &[F64, B32], op!(INTEGER, [V], |a: i32| f64::from(a))).rate(Double4);
    t.add(5, "v_cvt_f32_i32", from_int, op!(SUM, [V, S], |a: i32| a as f32).directed(kernel!(|a: i32, m: Mode| exact::to_single(a.into(), m.rounding32()))));
    t.add(6, "v_cvt_f32_u32", from_int, op!(SUM, [V, S], |a: u32| a as f32).directed(kernel!(|a: u32, m: Mode| exact::to_single(a.into(), m.rounding32()))));
    t.add(7, "v_cvt_u32_f32", to_int, op!(RAW, [V], |a: f32| to_unsigned(a)));
    t.add(8, "v_cvt_i32_f32", to_int, op!(RAW, [V], |a: f32| to_signed(a)));
    t.add(10, "v_cvt_f16_f32", to_int, op!(|a: f32, m: Mode| to_half(a, m.rounding64())));
    t.add(11, "v_cvt_f32_f16", &[F32, F16], op!(|a: u32| from_half(a)));
    t.add(12, "v_cvt_rpi_i32_f32", to_int, op!(|a: f32| to_signed(round_half_up(a))));
    t.add(13, "v_cvt_flr_i32_f32", to_int, op!(|a: f32| to_signed(a.floor())));
    t.add(14, "v_cvt_off_f32_i4", from_int, op!(|a: i32| ((a << 28) >> 28) as f32 / 16.0));
    t.add(15, "v_cvt_f32_f64", &[F32, F64], op!(FLOAT, [V], |a: f64| a as f32).directed(kernel!(|a: f64, m: Mode| exact::to_single(a, m.rounding32())))).rate(Double4);
    t.add(16, "v_cvt_f64_f32", &[F64, F32], op!(FLOAT, [V], |a: f32| f64::from(a))).rate(Double4);
    t.add(17, "v_cvt_f32_ubyte0", from_int, op!(INTEGER, [V], |a: u32| byte(a, 0) as f32));
    t.add(18, "v_cvt_f32_ubyte1", from_int, op!(INTEGER, [V], |a: u32| byte(a, 1) as f32));
    t.add(19, "v_cvt_f32_ubyte2", from_int, op!(INTEGER, [V], |a: u32| byte(a, 2) as f32));
    t.add(20, "v_cvt_f32_ubyte3", from_int, op!(INTEGER, [V], |a: u32| byte(a, 3) as f32));
    t.add(21, "v_cvt_u32_f64", &[B32, F64], op!(|a: f64| a as u32)).rate(Double4);
    t.add(22, "v_cvt_f64_u32", &[F64, B32], op!(|a: u32| f64::from(a))).rate(Double4);
    t.add(32, "v_fract_f32", float, op!(FLOAT, [V], |a: f32| fract(a)));
    t.add(33, "v_trunc_f32", float, op!(FLOAT, [V], |a: f32| a.trunc()));
    t.add(34, "v_ceil_f32", float, op!(FLOAT, [V], |a: f32| a.ceil()));
    t.add(35, "v_rndne_f32", float, op!(FLOAT, [V], |a: f32| a.round_ties_even()));
    t.add(36, "v_floor_f32", float, op!(FLOAT, [V], |a: f32| a.floor()));
    t.add(37, "v_exp_f32", special, op!(FLOAT, [V], |a: f32| exp2(a))).rate(Quarter);
    t.add(38, "v_log_clamp_f32", special, op!(|a: f32| replace_infinity(log2(a), f32::MAX))).rate(Quarter);
    t.add(39, "v_log_f32", special, op!(FLOAT, [V], |a: f32| log2(a))).rate(Quarter);
    t.add(40, "v_rcp_clamp_f32", special, op!(|a: f32| replace_infinity(1.0 / a, f32::MAX))).rate(Quarter);
    t.add(41, "v_rcp_legacy_f32", special, op!(|a: f32| replace_infinity(1.0 / a, 0.0))).rate(Quarter);
    t.add(42, "v_rcp_f32", special, reciprocal).rate(Quarter);
    t.add(43, "v_rcp_iflag_f32", special, reciprocal).rate(Quarter);
    t.add(44, "v_rsq_clamp_f32", special, op!(|a: f32| replace_infinity(rsqrt(a), f32::MAX))).rate(Quarter);
    t.add(45, "v_rsq_legacy_f32", special, op!(|a: f32| replace_infinity(rsqrt(a), 0.0))).rate(Quarter);
    t.add(46, "v_rsq_f32", special, op!(FLOAT, [V], |a: f32| rsqrt(a))).rate(Quarter);
    t.add(47, "v_rcp_f64", double, op!(FLOAT, [V], |a: f64| 1.0 / a)).rate(Double8);
    t.add(48, "v_rcp_clamp_f64", double, op!(|a: f64| replace_infinity(1.0 / a, f64::MAX))).rate(Double8);
    t.add(49, "v_rsq_f64", double, op!(|a: f64| 1.0 / a.sqrt())).rate(Double8);
    t.add(50, "v_rsq_clamp_f64", double, op!(|a: f64| replace_infinity(1.0 / a.sqrt(), f64::MAX))).rate(Double8);
    t.add(51, "v_sqrt_f32", special, op!(FLOAT, [V], |a: f32| a.sqrt())).rate(Quarter);
    t.add(52, "v_sqrt_f64", double, op!(|a: f64| a.sqrt())).rate(Double8);
    t.add(53, "v_sin_f32", special, op!(FLOAT, [V], |a: f32| sin(a))).rate(Quarter);
    t.add(54, "v_cos_f32", special, op!(FLOAT, [V], |a: f32| cos(a))).rate(Quarter);
    t.add(55, "v_not_b32", int, op!(INTEGER, [V], |a: u32| !a));
    t.add(56, "v_bfrev_b32", int, op!(INTEGER, [S], |a: u32| a.reverse_bits()));
    t.add(57, "v_ffbh_u32", int, op!(|a: u32| found(a.leading_zeros(), 32)));
    t.add(58, "v_ffbl_b32", int, op!(|a: u32| found(a.trailing_zeros(), 32)));
    t.add(59, "v_ffbh_i32", int, op!(|a: i32| found((a ^ (a >> 31)).leading_zeros(), 32)));
    t.add(60, "v_frexp_exp_i32_f64", &[B32, F64], op!(|a: f64| frexp(a).1)).rate(Double4);
    t.add(61, "v_frexp_mant_f64", double, op!(|a: f64| frexp(a).0)).rate(Double4);
    t.add(62, "v_fract_f64", double, op!(|a: f64| fract(a))).rate(Double4);
    t.add(63, "v_frexp_exp_i32_f32", to_int, op!(FLOAT, [V], |a: f32| frexp(a).1));
    t.add(64, "v_frexp_mant_f32", float, op!(FLOAT, [V], |a: f32| frexp(a).0));
    t.add(65, "v_clrexcp", &[], Run(|_, _, _| Flow::Next));
    t.add(66, "v_movreld_b32", int, Run(moves::move_relative::<false, true>));
    t.add(67, "v_movrels_b32", int, Run(moves::move_relative::<true, false>));
    t.add(68, "v_movrelsd_b32", int, Run(moves::move_relative::<true, true>));
}

#[rustfmt::skip]
fn vop3(t: &mut Rows) {
    let (int2, int3, float3, raw3) = (&[B32; 3], &[B32; 4], &[F32; 4], &[Raw32; 4]);
    let (double2, double3, shift, quad) = (&[F64; 3], &[F64; 4], &[B64, B64, B32], &[B64, B64, B32, B64]);
    let multiply = op!(INTEGER, [VV, SV, VS], |a: u32, b: u32| a.wrapping_mul(b));
    t.begin(Family::Vop3, Unit::Vector);
    t.add(320, "v_mad_legacy_f32", &[Ftz32; 4], legacy_mad());
    t.add(321, "v_mad_f32", &[Ftz32; 4], mad());
    t.add(322, "v_mad_i32_i24", int3, op!(INTEGER, [VVV, SVV, VSV, VSS], |a: i32, b: i32, c: i32| i24(a).wrapping_mul(i24(b)).wrapping_add(c)));
    t.add(323, "v_mad_u32_u24", int3, op!(INTEGER, [VVV, SVV, VSV, VSS], |a: u32, b: u32, c: u32| u24(a).wrapping_mul(u24(b)).wrapping_add(c)));
    t.add(324, "v_cubeid_f32", float3, op!(|x: f32, y: f32, z: f32| cube(x, y, z).face));
    t.add(325, "v_cubesc_f32", float3, op!(|x: f32, y: f32, z: f32| cube(x, y, z).s));
    t.add(326, "v_cubetc_f32", float3, op!(|x: f32, y: f32, z: f32| cube(x, y, z).t));
    t.add(327, "v_cubema_f32", float3, op!(|x: f32, y: f32, z: f32| 2.0 * cube(x, y, z).major));
    t.add(328, "v_bfe_u32", int3, op!(INTEGER, [VSS], |a: u32, low: u32, width: u32| a.wrapping_shr(low) & low_mask(width)));
    t.add(329, "v_bfe_i32", int3, op!(INTEGER, [VSS], |a: i32, low: u32, width: u32| extract_signed(a, low, width)));
    t.add(330, "v_bfi_b32", int3, op!(INTEGER, [VVV, SVV, SSV], |mask: u32, a: u32, b: u32| a & mask | b & !mask));
    t.add(331, "v_fma_f32", float3, op!(FLOAT, [VVV, SVV, VSV, VVS, SVS, VSS], |a: f32, b: f32, c: f32| a.mul_add(b, c))
        .directed(kernel!(|a: f32, b: f32, c: f32, m: Mode| exact::fma(a, b, c, m.rounding32())))).rate(Fma32);
    t.add(332, "v_fma_f64", double3, op!(FLOAT, [VVV, SVV, VSV, VVS], |a: f64, b: f64, c: f64| a.mul_add(b, c))
        .directed(kernel!(|a: f64, b: f64, c: f64, m: Mode| exact::fma(a, b, c, m.rounding64())))).rate(Double8);
    t.add(333, "v_lerp_u8", int3, op!(|a: u32, b: u32, round: u32| average_bytes(a, b, round)));
    t.add(334, "v_alignbit_b32", int3, op!(INTEGER, [VVV, VVS], |high: u32, low: u32, bits: u32| align(high, low, bits)));
    t.add(335, "v_alignbyte_b32", int3, op!(|high: u32, low: u32, bytes: u32| align(high, low, bytes << 3)));
    t.add(336, "v_mullit_f32", float3, op!(|a: f32, b: f32, c: f32| lighting_product(a, b, c)));
    t.add(337, "v_min3_f32", raw3, op!(|a: f32, b: f32, c: f32, m: Mode| min(min(a, b, m), c, m)));
    t.add(338, "v_min3_i32", int3, op!(INTEGER, [VVV], |a: i32, b: i32, c: i32| a.min(b).min(c)));
    t.add(339, "v_min3_u32", int3, op!(|a: u32, b: u32, c: u32| a.min(b).min(c)));
    t.add(340, "v_max3_f32", raw3, op!(|a: f32, b: f32, c: f32, m: Mode| max(max(a, b, m), c, m)));
    t.add(341, "v_max3_i32", int3, op!(INTEGER, [VVV], |a: i32, b: i32, c: i32| a.max(b).max(c)));
    t.add(342, "v_max3_u32", int3, op!(|a: u32, b: u32, c: u32| a.max(b).max(c)));
    t.add(343, "v_med3_f32", raw3, op!(RAW, [VVS, VSV, VSS], |a: f32, b: f32, c: f32, m: Mode| float::median(a, b, c, m)));
    t.add(344, "v_med3_i32", int3, op!(INTEGER, [VVV, VSS], |a: i32, b: i32, c: i32| median(a, b, c)));
    t.add(345, "v_med3_u32", int3, op!(|a: u32, b: u32, c: u32| median(a, b, c)));
    t.add(346, "v_sad_u8", int3, op!(|a: u32, b: u32, sum: u32| byte_differences(a, b, false).wrapping_add(sum)));
    t.add(347, "v_sad_hi_u8", int3, op!(|a: u32, b: u32, sum: u32| (byte_differences(a, b, false) << 16).wrapping_add(sum)));
    t.add(348, "v_sad_u16", int3, op!(|a: u32, b: u32, sum: u32| half_differences(a, b).wrapping_add(sum)));
    t.add(349, "v_sad_u32", int3, op!(|a: u32, b: u32, sum: u32| a.abs_diff(b).wrapping_add(sum)));
    t.add(350, "v_cvt_pk_u8_f32", &[B32, F32, B32, B32], op!(|a: f32, index: u32, word: u32| insert_byte(a, index, word)));
    t.add(351, "v_div_fixup_f32", float3, op!(FLOAT, [VVV], |q: f32, d: f32, n: f32| div_fixup(q, d, n))).rate(Quarter);
    t.add(352, "v_div_fixup_f64", double3, op!(|q: f64, d: f64, n: f64| div_fixup(q, d, n))).rate(Double4);
    t.add(353, "v_lshl_b64", shift, op!(INTEGER, [VV, VS], |a: Halves, n: u32| shift_left(a, n))).rate(Double4);
    t.add(354, "v_lshr_b64", shift, op!(INTEGER, [VV, VS], |a: Halves, n: u32| shift_right(a, n))).rate(Double4);
    t.add(355, "v_ashr_i64", &[B64, I64, B32], op!(INTEGER, [VS], |a: Halves, n: u32| shift_right_signed(a, n))).rate(Double4);
    t.add(356, "v_add_f64", double2, op!(FLOAT, [VV, SV, VS], |a: f64, b: f64| a + b).directed(kernel!(|a: f64, b: f64, m: Mode| exact::add(a, b, m.rounding64())))).rate(Double4);
    t.add(357, "v_mul_f64", double2, op!(FLOAT, [VV, SV, VS], |a: f64, b: f64| a * b).directed(kernel!(|a: f64, b: f64, m: Mode| exact::multiply(a, b, m.rounding64())))).rate(Double8);
    t.add(358, "v_min_f64", &[Raw64; 3], op!(|a: f64, b: f64, m: Mode| min(a, b, m))).rate(Double4);
    t.add(359, "v_max_f64", &[Raw64; 3], op!(|a: f64, b: f64, m: Mode| max(a, b, m))).rate(Double4);
    t.add(360, "v_ldexp_f64", &[F64, F64, B32], op!(|a: f64, n: i32| ldexp(a, n)).directed(kernel!(|a: f64, n: i32, m: Mode| exact::ldexp(a, n, m.rounding64())))).rate(Double4);
    t.add(361, "v_mul_lo_u32", int2, multiply).rate(Quarter);
    t.add(362, "v_mul_hi_u32", int2, op!(INTEGER, [VV, SV, VS], |a: u32, b: u32| multiply_high(a, b))).rate(Quarter);
    t.add(363, "v_mul_lo_i32", int2, multiply).rate(Quarter);
    t.add(364, "v_mul_hi_i32", int2, op!(INTEGER, [VV, SV, VS], |a: i32, b: i32| multiply_high_signed(a, b))).rate(Quarter);
    t.add(365, "v_div_scale_f32", float3, op!(|a: f32, d: f32, n: f32| div_scale(a, d, n))).shape(Carry).rate(Quarter);
    t.add(366, "v_div_scale_f64", double3, op!(|a: f64, d: f64, n: f64| div_scale(a, d, n))).shape(Carry).rate(Double4);
    // The fast loops leave scaled lanes to the general one, by giving the guard a NaN.
    t.add(367, "v_div_fmas_f32", &[F32, Raw32, Raw32, Raw32], op!(|a: f32, b: f32, q: f32, scaled: bool, m: Mode| div_fmas(a, b, q, scaled, m.rounding32())).reading_vcc()
        .fast(fast_handlers!(SUM, [VVV], |a: f32, b: f32, q: f32, scaled: bool| if scaled { f32::NAN } else { a.mul_add(b, q) }))).rate(Quarter);
    t.add(368, "v_div_fmas_f64", &[F64, Raw64, Raw64, Raw64], op!(|a: f64, b: f64, q: f64, scaled: bool, m: Mode| div_fmas(a, b, q, scaled, m.rounding64())).reading_vcc()
        .fast(fast_handlers!(SUM, [VVV], |a: f64, b: f64, q: f64, scaled: bool| if scaled { f64::NAN } else { a.mul_add(b, q) }))).rate(Double8);
    t.add(369, "v_msad_u8", int3, op!(|a: u32, b: u32, sum: u32| byte_differences(a, b, true).wrapping_add(sum)));
    t.add(370, "v_qsad_u8", quad, op!(|a: u64, b: u32, sums: u64| sliding_differences(a, b, sums, false))).rate(Quarter);
    t.add(371, "v_mqsad_pk_u16_u8", quad, op!(|a: u64, b: u32, sums: u64| sliding_differences(a, b, sums, true))).rate(Quarter);
    t.add(372, "v_trig_preop_f64", &[F64, F64, B32], op!(|a: f64, segment: u32| two_over_pi_segment(a, segment))).rate(Double8);
}
