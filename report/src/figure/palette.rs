//! Colours that people with any common colour blindness can tell apart.

use plotters::style::RGBColor;
use plotters::style::colors::colormaps::ViridisRGB;

use crate::plot::style::PALETTE;
pub use crate::plot::style::{GRID, INK, MUTED, ink_on};

/// Follow the shared palette, and differ from it in lightness.
const MORE: [RGBColor; 4] = [
    RGBColor(0xf0, 0xe4, 0x42),
    RGBColor(0x88, 0x22, 0x55),
    RGBColor(0xd0, 0xd4, 0xda),
    RGBColor(0x33, 0x33, 0x33),
];

/// The colour of the `index`th of some unordered things.
pub fn distinct(index: usize) -> RGBColor {
    let all = [&PALETTE[..], &MORE].concat();
    all[index % all.len()]
}

/// From dark at 0 to light at 1.
pub fn ramp(fraction: f64) -> RGBColor {
    ViridisRGB::get_color(fraction.clamp(0.0, 1.0))
}

/// The colour of one of `count` series. Many are easier to follow in order than by hue.
pub fn series(index: usize, count: usize) -> RGBColor {
    if count <= 6 {
        distinct(index)
    } else {
        ramp(index as f64 / (count - 1) as f64)
    }
}
