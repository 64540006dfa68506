//! SVG plots.

pub(crate) mod activity;
pub(crate) mod hierarchy;
pub(crate) mod roofline;
pub(crate) mod stalls;
pub(crate) mod style;

use plotters::style::text_anchor::HPos;

use style::{Area, Drawn};

/// Height that a title takes.
const TITLE_HEIGHT: u32 = 40;

/// Draws a plot of `size`, beneath a title if it stands on its own.
fn titled(
    title: Option<&str>,
    (width, height): (u32, u32),
    draw: impl FnOnce(&Area) -> Drawn,
) -> String {
    let Some(title) = title else {
        return style::svg((width, height), draw);
    };
    style::svg((width, height + TITLE_HEIGHT), |area| {
        let font = style::anchored(style::bold(15), HPos::Left);
        let most = f64::from(width) / (15.0 * style::CHARACTER_WIDTH);
        area.draw_text(&style::label(title, most as usize), &font, (16, 22))?;
        draw(&area.margin(TITLE_HEIGHT, 0, 0, 0))
    })
}
