//! Reads correlation and covariance matrices, in every shape that papers print.
//!
//! A matrix is first collected as [`cells`] in the order of the measured values. It may be written in the
//! config, be a block of numbers in a [file](mod@file), be a list of [`pairs`], or be a [`published`] HEPData
//! table. [`order`] and [`block`] find the value that each row belongs to. Only then are the cells read as
//! numbers.

mod block;
mod cell_kind;
mod cells;
mod file;
mod order;
mod pairs;
mod published;
mod titles;

use ndarray::Array2;

use super::hepdata;
use super::row::ValueRows;
use super::tie::Tie;
use crate::config::reader::{ConfigReader, Fields};
use crate::config::syntax::node::{ConfigNode, Read};
use crate::config::syntax::{number, sheet};
use crate::config::{Correlation, Place, files, keys};
use block::BlockLabels;
use cells::{MatrixCells, ROUNDED_DIFFERENTLY};

/// The keys that hold the elements of a matrix, or name their file. A matrix that is a map has one of them.
pub const CONTENT_KEYS: [&str; 3] = ["matrix", "file", "hepdata"];

/// A covariance matrix as the errors on its diagonal, and their correlation.
pub struct SplitCovariance {
    pub sigmas: Vec<f64>,
    pub correlation: Correlation,
}

/// The correlation matrix that has `rho` for all pairs of values.
pub fn uniform(reader: &ConfigReader, rho: f64, rows: &ValueRows, place: &Place) -> Read<Correlation> {
    let size = rows.count();
    cells::reserve(reader, size, place)?;
    let matrix = Array2::from_shape_fn((size, size), |(i, j)| if i == j { 1.0 } else { rho });
    Ok(Correlation { matrix, rounding: None, place: place.clone() })
}

/// Reads the word or the number that stands for a whole correlation matrix.
pub fn read_uniform(reader: &ConfigReader, node: &ConfigNode, rows: &ValueRows) -> Read<Tie> {
    let rho = match sheet::fold(node.text()?).as_str() {
        "full" | "correlated" => Some(1.0),
        "none" | "uncorrelated" => Some(0.0),
        text => number::parse_percent(text).map(|rho| rho.value),
    };
    match rho {
        Some(0.0) => Ok(Tie::Independent),
        Some(1.0) => Ok(Tie::Full),
        Some(rho @ -1.0..1.0) => uniform(reader, rho, rows, &node.place).map(Tie::Matrix),
        _ => Err(node.expected("a correlation: a number in [-1, 1], `full`, `none`, a matrix or a file")),
    }
}

/// Reads a correlation in any shape, for one `source` of error or for the total.
pub fn read_correlation(
    reader: &ConfigReader,
    source: Option<&str>,
    node: &ConfigNode,
    rows: &ValueRows,
) -> Read<Tie> {
    if node.as_text().is_some_and(|text| !files::is_data_file(text)) {
        return read_uniform(reader, node, rows);
    }
    let matrix = StatedMatrix::read(reader, "correlation", source, node)?;
    let mut correlation = matrix.with_cells(rows, |cells| {
        // A diagonal of hundreds can only mean percent.
        let is_percent = matrix.scale == 1.0 && cells.element(0, 0)? == Some(100.0);
        let diagonal = if is_percent { 100.0 } else { 1.0 / matrix.scale };
        check_diagonal(cells, diagonal, &node.place)?;
        cells.correlation(reader, &vec![diagonal.sqrt(); rows.count()], rows, &node.place)
    })?;
    // The ones on the diagonal are exact.
    if let Some(rounding) = &mut correlation.rounding {
        rounding.diag_mut().fill(0.0);
    }
    let is_full = rows.count() > 1 && correlation.matrix.iter().all(|&rho| rho == 1.0);
    Ok(if is_full { Tie::Full } else { Tie::Matrix(correlation) })
}

/// Refuses a correlation matrix that has another number than the `expected` one on its diagonal.
fn check_diagonal(cells: &MatrixCells<'_>, expected: f64, place: &Place) -> Read<()> {
    for i in 0..cells.size() {
        let Some(element) = cells.element(i, i)? else { continue };
        if (element / expected - 1.0).abs() > ROUNDED_DIFFERENTLY {
            let row = i + 1;
            let message =
                format!("row {row} of this correlation matrix has {element} on the diagonal, not {expected}");
            let help = "a triangle includes its diagonal, and a covariance goes under `covariance`";
            return Err(cells.place(i, i).unwrap_or(place).problem(message).help(help));
        }
    }
    Ok(())
}

/// Reads a covariance in any shape, for one `source` of error or for the total.
pub fn read_covariance(
    reader: &ConfigReader,
    source: Option<&str>,
    node: &ConfigNode,
    rows: &ValueRows,
) -> Read<SplitCovariance> {
    let matrix = StatedMatrix::read(reader, "covariance", source, node)?;
    matrix.with_cells(rows, |cells| {
        let width = |i: usize| {
            let fault = match cells.element(i, i)? {
                Some(variance) if variance >= 0.0 => return Ok(variance.sqrt()),
                Some(_) => "negative",
                None => "missing",
            };
            let place = cells.place(i, i).unwrap_or(&node.place);
            Err(place.problem(format!("the variance of {} is {fault}", rows.quoted_name(i))))
        };
        let widths = (0..rows.count()).map(width).collect::<Read<Vec<_>>>()?;
        let correlation = cells.correlation(reader, &widths, rows, &node.place)?;
        let sigmas = widths.iter().map(|width| width * matrix.scale.sqrt()).collect();
        Ok(SplitCovariance { sigmas, correlation })
    })
}

/// A matrix as the config gives it, before any file is opened.
struct StatedMatrix<'a> {
    fields: Fields<'a>,
    /// The one of the [`CONTENT_KEYS`] that is given, or that the short form stands for.
    content_key: &'a str,
    /// The rows of the matrix, or the name of its file.
    content: &'a ConfigNode,
    /// The factor on every element.
    scale: f64,
    /// What `flavfit check` calls the matrix, such as `correlation (stat)`.
    title: String,
    /// Whether it is given for the total error, and not for one source.
    is_of_total: bool,
    is_covariance: bool,
}

impl<'a> StatedMatrix<'a> {
    /// Reads the keys of a matrix. Its `kind` is `correlation` or `covariance`.
    fn read(reader: &'a ConfigReader, kind: &str, source: Option<&str>, node: &'a ConfigNode) -> Read<Self> {
        let (_, fields) = reader.fields_or(node, &keys::MATRIX, "matrix")?;
        let (content_key, content) = if node.is_map() {
            let given = fields.one_of(&CONTENT_KEYS)?;
            (given.key.as_str(), &given.value)
        } else if node.as_text().is_some_and(files::is_data_file) {
            ("file", node)
        } else {
            ("matrix", node)
        };
        let scale = fields.get("scale").map_or(Ok(1.0), ConfigNode::positive)?;
        let title = source.map_or(kind.into(), |source| format!("{kind} ({source})"));
        Ok(Self {
            fields,
            content_key,
            content,
            scale,
            title,
            is_of_total: source.is_none(),
            is_covariance: kind == "covariance",
        })
    }

    /// Collects the cells in the order of the values, and hands them to `read`.
    ///
    /// They cannot be returned, since they borrow from the file that is parsed here.
    fn with_cells<T>(&self, rows: &ValueRows, read: impl FnOnce(&MatrixCells<'_>) -> Read<T>) -> Read<T> {
        let fields = &self.fields;
        let finish = |cells: MatrixCells<'_>| {
            self.name_layout();
            read(&cells)
        };
        let source =
            if self.content_key == "matrix" { None } else { Some(fields.reader.open(self.content)?) };
        if self.content_key == "hepdata" || source.as_ref().is_some_and(published::holds_matrix) {
            let table = hepdata::open(fields, self.content)?;
            if self.is_covariance {
                titles::check_factor(fields, &table, rows);
            }
            return finish(published::read(fields, &table, rows, &self.content.place)?);
        }
        fields.refuse(&["table", "column", "qualifiers"], "goes with `hepdata`");
        match source {
            Some(source) => {
                let sheet = sheet::parse(&source)?;
                titles::check_meaning(fields, &sheet, self.is_covariance, rows);
                if self.is_of_total {
                    titles::check_for_one_source(fields.reader, &sheet, rows);
                }
                finish(file::read(fields, &sheet, rows)?)
            }
            None => finish(self.cells_in_config(rows)?),
        }
    }

    /// Collects a matrix that is written in the config, as a list of rows or a list of pairs.
    fn cells_in_config(&self, rows: &ValueRows) -> Read<MatrixCells<'a>> {
        let Self { fields, content, .. } = self;
        let place = &content.place;
        if !content.is_list() {
            return Err(content.expected("the rows of a matrix, or the name of a file"));
        }
        let lines = content.each(|line| {
            line.list().map_err(|problem| problem.help("write each row as a list: `- [1, 0.3]`"))
        })?;
        let is_name = |cell: &ConfigNode| {
            cell.as_text().is_some_and(|text| text.contains(char::is_alphabetic)) && cell.number().is_err()
        };
        if lines.first().is_some_and(|line| line.first().is_some_and(is_name)) {
            fields.refuse(&["order"], "has no effect on named pairs");
            return pairs::by_value_names(fields.reader, &lines, rows, place);
        }
        // A wrong number of rows is the plainer message, so it comes before any about their lengths.
        if !order::is_stated(fields) {
            order::by_size(lines.len(), rows, place)?;
        }
        let cells = MatrixCells::from_lines(fields.reader, &lines, place)?;
        block::select_values(fields, cells, BlockLabels::default(), rows, place)
    }

    /// Names the layout that collecting the cells has just recorded.
    fn name_layout(&self) {
        let table_name = self.fields.get("table").and_then(ConfigNode::as_text);
        let parts: Vec<_> =
            [Some(self.title.as_str()), self.content.as_text(), table_name].into_iter().flatten().collect();
        if let Some(layout) = self.fields.reader.layouts.borrow_mut().last_mut() {
            layout.name = parts.join(" ");
        }
    }
}
