//! One value over two axes.

use plotters::prelude::DrawingBackend;
use plotters::style::text_anchor::HPos;

use super::canvas::{Area, LINE, MARGIN, RIGHT, fitted, text_width, top_of_chart, widest};
use super::{Canvas, Figure, Heading, Series, greatest, palette, short};

const MOST_LABEL_WIDTH: i32 = 500;

pub(crate) struct Heatmap {
    pub heading: Heading,
    pub columns: Vec<String>,
    /// From the bottom up.
    pub rows: Vec<Series>,
    pub x_label: String,
    pub y_label: String,
}

impl Heatmap {
    fn area(&self) -> Area {
        let top = top_of_chart("", &[]);
        let labels = widest(self.rows.iter().map(|row| &row.name)).min(MOST_LABEL_WIDTH);
        let height = (self.rows.len() as i32 * 200).clamp(400, 1200);
        Area {
            left: MARGIN + LINE + labels + 30,
            top,
            right: RIGHT - 200,
            bottom: top + height,
        }
    }

    fn draw_scale<B: DrawingBackend>(&self, canvas: &mut Canvas<B>, least: f64, most: f64) {
        const STEPS: u32 = 40;
        let area = self.area();
        let scale = Area {
            left: area.right + 30,
            right: area.right + 66,
            ..area
        };
        for step in 0..STEPS {
            let [low, high] = [step, step + 1].map(|step| f64::from(step) / f64::from(STEPS));
            // The bands overlap, since a viewer would show seams between them.
            let (top, bottom) = (scale.y(high), (scale.y(low) + 2).min(scale.bottom));
            canvas.fill(
                Area {
                    top,
                    bottom,
                    ..scale
                },
                palette::ramp((low + high) / 2.0),
            );
        }
        for fraction in [0.0, 0.5, 1.0] {
            let value = short(least + (most - least) * fraction);
            canvas.text(&value, (scale.right + 12, scale.y(fraction)), HPos::Left);
        }
    }
}

impl Figure for Heatmap {
    fn height(&self) -> u32 {
        (self.area().bottom + 5 * LINE / 2 + MARGIN) as u32
    }

    fn draw<B: DrawingBackend>(&self, canvas: &mut Canvas<B>) {
        let area = self.area();
        let most = greatest(&self.rows);
        let values = self.rows.iter().flat_map(|row| row.values.iter().flatten());
        let least = values.copied().fold(most, f64::min);
        canvas.heading(&self.heading);
        canvas.side_label(&self.y_label, area.top, area.bottom);
        let x_label = fitted(&self.x_label, area.right - area.left);
        canvas.text(
            &x_label,
            (area.x(0.5), area.bottom + 2 * LINE),
            HPos::Center,
        );
        self.draw_scale(canvas, least, most);

        let x = |column: f64| area.x(column / self.columns.len() as f64);
        let y = |row: f64| area.y(row / self.rows.len() as f64);
        let (width, height) = ((x(1.0) - x(0.0)).max(1), (y(0.0) - y(1.0)).max(1));
        let label_width = widest(&self.columns).min(MOST_LABEL_WIDTH);
        let every = ((label_width + 16) / width + 1) as usize;
        for (column, name) in self.columns.iter().enumerate().step_by(every) {
            let at = (x(column as f64 + 0.5), area.bottom + LINE * 3 / 4);
            canvas.text(&fitted(name, label_width), at, HPos::Center);
        }
        let has_room_for_values = height > LINE && width > text_width("8.88M");
        let gap = if has_room_for_values { 2 } else { 0 };
        for (index, row) in self.rows.iter().enumerate() {
            let (top, bottom) = (y(index as f64 + 1.0) + gap, y(index as f64) - gap);
            if index.is_multiple_of((LINE / height + 1) as usize) {
                let at = (area.left - 16, (top + bottom) / 2);
                canvas.text(&fitted(&row.name, MOST_LABEL_WIDTH), at, HPos::Right);
            }
            for (column, value) in row.values.iter().enumerate() {
                let Some(value) = *value else { continue };
                let (left, right) = (x(column as f64) + gap, x(column as f64 + 1.0) - gap);
                let colour = palette::ramp(if most > least {
                    (value - least) / (most - least)
                } else {
                    0.5
                });
                canvas.fill(
                    Area {
                        left,
                        top,
                        right,
                        bottom,
                    },
                    colour,
                );
                if has_room_for_values {
                    let at = ((left + right) / 2, (top + bottom) / 2);
                    canvas.text_in(&short(value), at, HPos::Center, *palette::ink_on(colour));
                }
            }
        }
    }
}
