//! The table of confidence regions in a plane, which gives the extent of each piece.

use flavfit_input::results::{Contour, Range};

use super::scans::{method, note_doubts, scans_of_dimension, subject};
use super::table::{Detail, Table, cells, optional};
use crate::plot::geometry::{extent, signed_area};
use crate::record::Record;
use crate::text::Text;
use crate::text::number::{self, Rounding};

/// The most pieces of a region that get a row each. More get one row for them all.
const MOST_PIECES: usize = 6;

/// The smallest rectangle that holds a piece of a region.
struct PieceExtent {
    x: Range,
    y: Range,
}

impl PieceExtent {
    fn around<'a>(corners: impl Iterator<Item = &'a [f64; 2]> + Clone) -> Self {
        let along = |axis: usize| {
            let [low, high] = extent(corners.clone().map(|corner| corner[axis])).unwrap_or_default();
            Range { low, high, ..Range::default() }
        };
        Self { x: along(0), y: along(1) }
    }

    fn area(&self) -> f64 {
        (self.x.high - self.x.low) * (self.y.high - self.y.low)
    }
}

/// The regions of every scan over two names. A scan that is only one of the bands round a figure's outline
/// is no result by itself, and shows only in the fullest detail.
pub fn of_scans(record: &Record, detail: Detail) -> Table {
    let mut table = Table::new("Regions", &["plane", "method", ">CL", "extent of each piece", "MC errors"]);
    for (key, scan) in scans_of_dimension(record, 2) {
        note_doubts(&mut table, key, scan);
        if detail < Detail::Everything && record.is_band(key) {
            continue;
        }
        let mut subject = subject(record, key, scan);
        let mut method = method(scan);
        for contour in &scan.contours {
            let outlines = outer_outlines(contour);
            let mut level = number::level(contour.level) + if contour.at_limit { "*" } else { "" };
            if outlines.len() > MOST_PIECES {
                level = level + format!(" ({} pieces)", outlines.len());
            }
            let mut errors = optional(contour.extent_errors, |errors| {
                Text::join(errors.map(|error| number::significant(error, 1)), " × ")
            });
            for extent in extent_cells(&outlines) {
                table.row(cells![
                    std::mem::take(&mut subject),
                    std::mem::take(&mut method),
                    std::mem::take(&mut level),
                    extent,
                    std::mem::take(&mut errors)
                ]);
            }
            if contour.at_limit {
                table.note("* marks a region that a bound or the border of the scan cuts.");
            }
        }
    }
    table
}

/// The outlines of the pieces of a region, which run anticlockwise, without those of its holes.
fn outer_outlines(contour: &Contour) -> Vec<&[[f64; 2]]> {
    contour.polygons.iter().filter(|outline| signed_area(outline) > 0.0).map(Vec::as_slice).collect()
}

/// `[low, high] × [low, high]` for each piece from left to right, with the digits that suit the largest.
fn extent_cells(outlines: &[&[[f64; 2]]]) -> Vec<Text> {
    let mut extents: Vec<_> = if outlines.len() > MOST_PIECES {
        vec![PieceExtent::around(outlines.iter().copied().flatten())]
    } else {
        outlines.iter().map(|outline| PieceExtent::around(outline.iter())).collect()
    };
    extents.sort_by(|a, b| a.x.low.total_cmp(&b.x.low));
    let Some(largest) = extents.iter().max_by(|a, b| a.area().total_cmp(&b.area())) else {
        return cells!["empty"];
    };
    let x_rounding = Rounding::of_ranges([&largest.x].into_iter());
    let y_rounding = Rounding::of_ranges([&largest.y].into_iter());
    extents.iter().map(|extent| x_rounding.range(&extent.x) + " × " + y_rounding.range(&extent.y)).collect()
}
