//! Grouped bars, and bars that show shares of a whole.

use plotters::prelude::DrawingBackend;
use plotters::style::text_anchor::HPos;

use super::canvas::{Area, LINE, MARGIN, RIGHT, fitted, text_width, top_of_chart, widest};
use super::{Canvas, Figure, Heading, Series, greatest, palette, short};

const MOST_LABEL_WIDTH: i32 = 600;

fn names(series: &[Series]) -> Vec<&str> {
    series.iter().map(|series| series.name.as_str()).collect()
}

/// For each group, a bar of each series.
pub(crate) struct Bars {
    pub heading: Heading,
    pub groups: Vec<String>,
    pub series: Vec<Series>,
    pub legend_title: String,
    pub value_label: String,
    /// A value to mark with a line, such as a speed-up of 1.
    pub reference: Option<f64>,
}

impl Bars {
    fn area(&self) -> Area {
        let top = top_of_chart(&self.legend_title, &names(&self.series)) + LINE / 2;
        Area {
            left: MARGIN + 170,
            top,
            right: RIGHT,
            bottom: top + 720,
        }
    }

    fn group_width(&self) -> i32 {
        (RIGHT - self.area().left) / self.groups.len().max(1) as i32
    }

    /// How long the groups' labels are, if they must stand upright to fit.
    fn upright_labels(&self) -> Option<i32> {
        let widest = widest(&self.groups);
        (widest + 16 > self.group_width()).then_some(widest.min(MOST_LABEL_WIDTH))
    }
}

impl Figure for Bars {
    fn height(&self) -> u32 {
        (self.area().bottom + self.upright_labels().unwrap_or(LINE) + LINE / 2 + MARGIN) as u32
    }

    fn draw<B: DrawingBackend>(&self, canvas: &mut Canvas<B>) {
        let (area, count) = (self.area(), self.series.len());
        canvas.heading(&self.heading);
        canvas.legend(
            &self.legend_title,
            &names(&self.series),
            |canvas, index, at| {
                canvas.swatch(at, palette::series(index, count));
            },
        );
        canvas.side_label(&self.value_label, area.top, area.bottom);
        let most = canvas.value_axis(area, greatest(&self.series), 6);
        let upright = self.upright_labels();

        let share = 1.0 / self.groups.len() as f64;
        let bar = (0.8 * share / count as f64).min(0.1);
        let has_room_for_values = area.x(bar) - area.left > text_width("8.88M");
        for (group, name) in self.groups.iter().enumerate() {
            let middle = (group as f64 + 0.5) * share;
            match upright {
                Some(room) => canvas.upright_text(
                    &fitted(name, room),
                    (area.x(middle), area.bottom + 16),
                    HPos::Right,
                ),
                None => canvas.text(
                    name,
                    (area.x(middle), area.bottom + LINE * 3 / 4),
                    HPos::Center,
                ),
            }
            for (index, series) in self.series.iter().enumerate() {
                let Some(value) = series.values[group] else {
                    continue;
                };
                let start = middle + bar * (index as f64 - count as f64 / 2.0);
                let (left, right, top) = (area.x(start), area.x(start + bar), area.y(value / most));
                canvas.fill(
                    Area {
                        left,
                        right,
                        top,
                        ..area
                    },
                    palette::series(index, count),
                );
                if has_room_for_values {
                    canvas.text(
                        &short(value),
                        ((left + right) / 2, top - LINE / 2),
                        HPos::Center,
                    );
                }
            }
        }
        if let Some(y) = self
            .reference
            .filter(|value| *value <= most)
            .map(|value| area.y(value / most))
        {
            canvas.line(&[(area.left, y), (area.right, y)], palette::MUTED, 2);
        }
    }
}

/// For each row, the share of each series; they add up to 1.
pub(crate) struct Stacks {
    pub heading: Heading,
    pub rows: Vec<String>,
    pub series: Vec<Series>,
    pub value_label: String,
}

impl Stacks {
    const ROW: i32 = 60;

    fn area(&self) -> Area {
        let top = top_of_chart("", &names(&self.series));
        let left = MARGIN + widest(&self.rows).min(MOST_LABEL_WIDTH) + 20;
        Area {
            left,
            top,
            right: RIGHT - LINE,
            bottom: top + Self::ROW * self.rows.len() as i32,
        }
    }
}

impl Figure for Stacks {
    fn height(&self) -> u32 {
        (self.area().bottom + 2 * LINE + MARGIN) as u32
    }

    fn draw<B: DrawingBackend>(&self, canvas: &mut Canvas<B>) {
        let area = self.area();
        // A colour means the same in every figure, so series that never show keep their place.
        let shown: Vec<_> = (0..self.series.len())
            .filter(|index| greatest([&self.series[*index]]) >= 0.001)
            .collect();
        let shown_names: Vec<_> = shown
            .iter()
            .map(|index| self.series[*index].name.as_str())
            .collect();
        canvas.heading(&self.heading);
        canvas.legend("", &shown_names, |canvas, index, at| {
            canvas.swatch(at, palette::distinct(shown[index]))
        });
        for percent in (0..=100).step_by(20) {
            let x = area.x(f64::from(percent) / 100.0);
            canvas.line(&[(x, area.top), (x, area.bottom)], palette::GRID, 2);
            canvas.text(
                &format!("{percent}%"),
                (x, area.bottom + LINE / 2),
                HPos::Center,
            );
        }
        canvas.text(
            &self.value_label,
            (area.x(0.5), area.bottom + LINE * 3 / 2),
            HPos::Center,
        );

        for (row, name) in self.rows.iter().enumerate() {
            let middle = area.top + Self::ROW * row as i32 + Self::ROW / 2;
            canvas.text(
                &fitted(name, MOST_LABEL_WIDTH),
                (area.left - 16, middle),
                HPos::Right,
            );
            let mut start = 0.0;
            for &index in &shown {
                let share = self.series[index].values[row].unwrap_or(0.0);
                let (left, right, colour) = (
                    area.x(start),
                    area.x(start + share),
                    palette::distinct(index),
                );
                if right > left {
                    canvas.fill(
                        Area {
                            left,
                            right,
                            top: middle - 24,
                            bottom: middle + 24,
                        },
                        colour,
                    );
                }
                if right - left > text_width("100") + 20 {
                    let at = ((left + right) / 2, middle);
                    canvas.text_in(
                        &format!("{:.0}", share * 100.0),
                        at,
                        HPos::Center,
                        *palette::ink_on(colour),
                    );
                }
                start += share;
            }
        }
    }
}
