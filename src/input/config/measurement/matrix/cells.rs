//! The cells of a matrix as they were written, and the checks that make a correlation of them.

use ndarray::Array2;

use crate::config::limits::{self, exceeded};
use crate::config::measurement::row::ValueRows;
use crate::config::reader::ConfigReader;
use crate::config::syntax::node::{ConfigNode, Read};
use crate::config::syntax::{number, sheet};
use crate::config::{Correlation, Place};
use crate::error::Problem;

/// Two correlations that differ by less than this are the same number, stored in single precision.
const STORAGE_NOISE: f64 = 1e-6;

/// Two correlations that differ by up to this may be one number, rounded in two ways.
pub const ROUNDED_DIFFERENTLY: f64 = 1e-3 + STORAGE_NOISE;

/// The step of the last digit, as a share of the leading digit's unit, that round numbers are taken to have.
const STEP_OF_ROUND_NUMBERS: f64 = 0.01;

/// Counts a square matrix of this `size` towards the limit on the elements of all matrices of a config.
pub fn reserve(reader: &ConfigReader, size: usize, place: &Place) -> Read<()> {
    let elements = reader.matrix_elements.get().saturating_add(size.saturating_mul(size));
    if elements > limits::MATRIX_ELEMENTS {
        return Err(place.problem(exceeded("matrix elements", limits::MATRIX_ELEMENTS)));
    }
    reader.matrix_elements.set(elements);
    Ok(())
}

/// The part of a symmetric matrix that is written out. A triangle includes the diagonal.
#[derive(Clone, Copy)]
enum WrittenPart {
    Square,
    LowerTriangle,
    UpperTriangle,
}

impl WrittenPart {
    /// The part that fits the lengths of most lines.
    fn closest_to(lines: &[&[ConfigNode]]) -> Self {
        let parts = [Self::Square, Self::LowerTriangle, Self::UpperTriangle];
        parts.into_iter().min_by_key(|part| part.misfits(lines).count()).unwrap_or(Self::Square)
    }

    /// The indices of the lines whose lengths do not fit.
    fn misfits(self, lines: &[&[ConfigNode]]) -> impl Iterator<Item = usize> {
        (0..lines.len()).filter(move |&row| lines[row].len() != self.row_length(row, lines.len()))
    }

    fn row_length(self, row: usize, size: usize) -> usize {
        match self {
            Self::Square => size,
            Self::LowerTriangle => row + 1,
            Self::UpperTriangle => size - row,
        }
    }

    fn first_column(self, row: usize) -> usize {
        match self {
            Self::Square | Self::LowerTriangle => 0,
            Self::UpperTriangle => row,
        }
    }

    /// Refuses the lines unless all of them fit.
    fn check(self, lines: &[&[ConfigNode]], place: &Place) -> Read<()> {
        let Some(row) = self.misfits(lines).next() else { return Ok(()) };
        let size = lines.len();
        let width = lines[0].len();
        let is_rectangle =
            size > 2 && width != size && lines[1..size - 1].iter().all(|line| line.len() == width);
        if is_rectangle {
            let problem = place.problem(format!("this matrix has {size} rows, but {width} columns"));
            return Err(problem.help("look for a row or a column that is missing, or that is no part of it"));
        }
        let length = lines[row].len();
        let needed = self.row_length(row, size);
        let message = format!("row {} of this matrix has {length} elements, but needs {needed}", row + 1);
        let place = lines[row].first().map_or(place, |cell| &cell.place);
        Err(place.problem(message).help("write the full matrix, or one triangle with its diagonal"))
    }
}

/// What it means if neither triangle of a matrix has an element for some pair.
#[derive(Clone, Copy, PartialEq)]
pub enum AbsentPairs {
    AreZero,
    AreRefused,
}

/// A matrix as it was written: any cell may be absent, and the two triangles may disagree.
pub struct MatrixCells<'a> {
    cells: Array2<Option<&'a ConfigNode>>,
    absent_pairs: AbsentPairs,
}

impl<'a> MatrixCells<'a> {
    /// A square matrix with no cells yet.
    pub fn empty(reader: &ConfigReader, size: usize, absent_pairs: AbsentPairs, place: &Place) -> Read<Self> {
        reserve(reader, size, place)?;
        Ok(Self { cells: Array2::from_elem((size, size), None), absent_pairs })
    }

    /// Collects the rows of a full matrix, or of either triangle.
    pub fn from_lines(reader: &ConfigReader, lines: &[&'a [ConfigNode]], place: &Place) -> Read<Self> {
        let mut cells = Self::empty(reader, lines.len(), AbsentPairs::AreRefused, place)?;
        let part = WrittenPart::closest_to(lines);
        part.check(lines, place)?;
        for (row, line) in lines.iter().enumerate() {
            for (column, cell) in (part.first_column(row)..).zip(*line) {
                if !sheet::is_missing(cell) {
                    cells.set(row, column, cell)?;
                }
            }
        }
        Ok(cells)
    }

    /// Fills a cell, which must still be empty.
    pub fn set(&mut self, row: usize, column: usize, cell: &'a ConfigNode) -> Read<()> {
        match self.cells[(row, column)].replace(cell) {
            Some(earlier) => Err(cell.problem(format!("this element is also given at {}", earlier.place))),
            None => Ok(()),
        }
    }

    /// The number of rows.
    pub fn size(&self) -> usize {
        self.cells.nrows()
    }

    /// The matrix that consists of these rows and columns, in this order.
    pub fn select(self, rows: &[usize], columns: &[usize]) -> Self {
        let cells =
            Array2::from_shape_fn((rows.len(), columns.len()), |(i, j)| self.cells[(rows[i], columns[j])]);
        Self { cells, ..self }
    }

    /// The number in a cell, unless that is absent. A percentage is divided by 100.
    pub fn element(&self, row: usize, column: usize) -> Read<Option<f64>> {
        let Some(cell) = self.cells[(row, column)] else { return Ok(None) };
        let element =
            cell.as_text().and_then(number::parse_percent).ok_or_else(|| cell.expected("a number"))?;
        Ok(Some(element.value))
    }

    /// Where an element, or else its mirror image, is written.
    pub fn place(&self, row: usize, column: usize) -> Option<&Place> {
        self.cells[(row, column)].or(self.cells[(column, row)]).map(|cell| &cell.place)
    }

    /// The correlation matrix that has each element over `widths[i] × widths[j]`, and ones on its diagonal.
    ///
    /// An element may stand in either triangle. If it stands in both, they must agree but for rounding.
    pub fn correlation(
        &self,
        reader: &ConfigReader,
        widths: &[f64],
        rows: &ValueRows,
        place: &Place,
    ) -> Read<Correlation> {
        let mut matrix = Array2::eye(widths.len());
        let mut rounding_note = None;
        for (i, j) in below_diagonal(widths.len()) {
            let site = PairSite { i, j, rows, place: self.place(i, j).unwrap_or(place) };
            let pair = self.mirrored_elements(&site)?;
            let unit = widths[i] * widths[j];
            let difference = (pair.lower - pair.upper).abs();
            if difference > ROUNDED_DIFFERENTLY * unit {
                return Err(site.asymmetry(pair).help(self.how_to_symmetrise()));
            }
            if difference > STORAGE_NOISE * unit && rounding_note.is_none() {
                rounding_note =
                    Some(site.asymmetry(pair).help("this is taken for rounding, and their mean is used"));
            }
            // A value with no error has no width to divide by.
            let sum = pair.lower + pair.upper;
            let rho = if sum == 0.0 { 0.0 } else { 0.5 * sum / unit };
            if rho.abs() > 1.0 + STORAGE_NOISE {
                let message = format!("the correlation of {} is {rho}, outside [-1, 1]", site.names());
                let help =
                    "check this element; a correlation in percent needs `%`, or the matrix's `scale: 0.01`";
                return Err(site.place.problem(message).help(help));
            }
            matrix[(i, j)] = rho.clamp(-1.0, 1.0);
            matrix[(j, i)] = matrix[(i, j)];
        }
        if let Some(note) = rounding_note {
            reader.note(note);
        }
        Ok(Correlation { matrix, rounding: Some(self.rounding(widths)), place: place.clone() })
    }

    /// The elements of a pair in both triangles. If one is absent, the other stands for it.
    fn mirrored_elements(&self, site: &PairSite<'_>) -> Read<MirroredElements> {
        match (self.element(site.i, site.j)?, self.element(site.j, site.i)?) {
            (Some(lower), Some(upper)) => Ok(MirroredElements { lower, upper }),
            (Some(only), None) | (None, Some(only)) => Ok(MirroredElements { lower: only, upper: only }),
            (None, None) if self.absent_pairs == AbsentPairs::AreZero => {
                Ok(MirroredElements { lower: 0.0, upper: 0.0 })
            }
            (None, None) => {
                let problem = site.place.problem(format!("this matrix has no element for {}", site.names()));
                Err(problem.help("write 0 for none"))
            }
        }
    }

    /// The fix for triangles that disagree. Some programs fill one of them with zeros.
    fn how_to_symmetrise(&self) -> &'static str {
        let is_zero = |row, column| self.element(row, column) == Ok(Some(0.0));
        let lower_is_zero = below_diagonal(self.size()).all(|(i, j)| is_zero(i, j));
        let upper_is_zero = below_diagonal(self.size()).all(|(i, j)| is_zero(j, i));
        if lower_is_zero || upper_is_zero {
            "one triangle is filled with zeros; leave those cells blank, or mirror the other triangle"
        } else {
            "correct one of the two, or write one triangle only"
        }
    }

    /// Half a unit in the last digit of each element, over `widths[i] × widths[j]`.
    ///
    /// Spreadsheets drop the zero of 0.50, so all elements are taken to have as many decimals, or as many
    /// significant digits, as any one of them shows.
    fn rounding(&self, widths: &[f64]) -> Array2<f64> {
        let digits = self.cells.map(|cell| cell.and_then(WrittenDigits::of));
        let written = || digits.iter().flatten();
        let finest_step = written().map(|digits| digits.last).fold(f64::INFINITY, f64::min);
        let finest_share = written().map(|digits| digits.last / digits.leading).fold(1.0, f64::min);
        // Numbers that all have one digit are round ones, and not rounded ones. A second digit makes the
        // share 0.1.
        let are_round = finest_share > 0.5;
        let step_of = |digits: WrittenDigits| {
            if are_round {
                STEP_OF_ROUND_NUMBERS * digits.leading
            } else {
                (finest_share * digits.leading).max(finest_step)
            }
        };
        Array2::from_shape_fn(digits.dim(), |(i, j)| {
            let step = digits[(i, j)].or(digits[(j, i)]).map_or(0.0, step_of);
            let unit = widths[i] * widths[j];
            if step > 0.0 && unit > 0.0 { 0.5 * step / unit } else { 0.0 }
        })
    }
}

/// The row and the column of each element below the diagonal.
fn below_diagonal(size: usize) -> impl Iterator<Item = (usize, usize)> {
    (0..size).flat_map(|i| (0..i).map(move |j| (i, j)))
}

/// What the two triangles of a matrix give for one pair of values.
#[derive(Clone, Copy)]
struct MirroredElements {
    lower: f64,
    upper: f64,
}

/// The pair of values in row `i` and column `j`, below the diagonal, as messages speak of it.
struct PairSite<'a> {
    i: usize,
    j: usize,
    rows: &'a ValueRows,
    place: &'a Place,
}

impl PairSite<'_> {
    fn names(&self) -> String {
        format!("{} and {}", self.rows.quoted_name(self.j), self.rows.quoted_name(self.i))
    }

    /// The problem that the two triangles disagree.
    fn asymmetry(&self, elements: MirroredElements) -> Problem {
        let MirroredElements { lower, upper } = elements;
        let row = self.i + 1;
        let column = self.j + 1;
        self.place.problem(format!(
            "this matrix is not symmetric for {}: row {row}, column {column} is {lower}, \
             but row {column}, column {row} is {upper}",
            self.names()
        ))
    }
}

/// The units of the first and the last digit of a written number. For 0.0345 they are 0.01 and 0.0001.
#[derive(Clone, Copy)]
struct WrittenDigits {
    leading: f64,
    last: f64,
}

impl WrittenDigits {
    /// The digits of a cell, unless it is zero or no number.
    fn of(cell: &ConfigNode) -> Option<Self> {
        let text = cell.as_text()?;
        let element = number::parse_percent(text).filter(|element| element.value != 0.0)?;
        Some(Self {
            leading: 10_f64.powf(element.value.abs().log10().floor()),
            last: number::last_digit(text) * if element.has_percent { 0.01 } else { 1.0 },
        })
    }
}
