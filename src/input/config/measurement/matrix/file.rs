//! Collects a matrix from a text file: a block of numbers with or without labels, or a list of pairs.

use super::block::{self, BlockLabels};
use super::cell_kind::{is_label, is_number};
use super::cells::MatrixCells;
use super::order::{self, RowLabel};
use super::{pairs, titles};
use crate::config::Place;
use crate::config::measurement::row::ValueRows;
use crate::config::measurement::tables::headed::{self, MOST_TITLES};
use crate::config::measurement::tables::labels;
use crate::config::reader::Fields;
use crate::config::syntax::node::{ConfigNode, Read};
use crate::config::syntax::sheet::{self, Sheet, SheetLine};

/// The number of lines at the top of a file that are searched for the title of ROOT's printout.
const ROOT_TITLE_LINES: usize = 10;

/// Collects the matrix in a sheet, in the order of the values.
pub fn read<'a>(fields: &Fields<'_>, sheet: &'a Sheet, rows: &ValueRows) -> Read<MatrixCells<'a>> {
    let lines = &sheet.lines;
    headed::check_comments(fields.reader, sheet);
    refuse_printout(lines)?;
    let start = first_row(lines, rows).ok_or_else(|| lines[0][0].problem("this file holds no matrix"))?;
    let body: Vec<&[ConfigNode]> = lines[start..].iter().map(Vec::as_slice).collect();
    if is_list_of_pairs(&lines[start..], rows) {
        return pairs::from_file_lines(fields, &body, rows, &body[0][0].place);
    }
    refuse_size_line(&body, rows)?;
    refuse_flattened(&body, rows)?;
    read_block(fields, sheet, &lines[..start], body, rows)
}

/// Collects a block of numbers, whose lines are the `body`, and finds its labels.
fn read_block<'a>(
    fields: &Fields<'_>,
    sheet: &Sheet,
    lines_above: &[SheetLine],
    body: Vec<&'a [ConfigNode]>,
    rows: &ValueRows,
) -> Read<MatrixCells<'a>> {
    let size = body.len();
    let mut place = &body[0][0].place;
    let headings = lines_above.last().map_or(&[][..], Vec::as_slice);
    let block = FramedBlock::new(body, headings);
    let cells = MatrixCells::from_lines(fields.reader, &block.numbers, place).map_err(|problem| {
        // With no labels, a wrong number of rows is the plainer message.
        let is_labelled = block.left.is_some() || !headings.is_empty() || order::is_stated(fields);
        match order::by_size(size, rows, place) {
            Err(wrong_size) if !is_labelled => wrong_size,
            _ => problem,
        }
    })?;

    let mut labels = BlockLabels { beside: None, above: block.labels_above(headings, rows) };
    if !order::is_stated(fields) {
        labels.beside = block.side_that_names_values(rows, place)?;
    }
    if labels.beside.is_none() {
        labels.beside = block.left.clone();
    }
    if labels.above.is_some() {
        place = &headings[0].place;
    } else if labels.beside.is_none() {
        labels.beside = block.right_side_like_labels();
    }
    if labels.beside.is_none() && labels.above.is_none() && !order::is_stated(fields) {
        let comments = sheet.comments.iter().map(|comment| &comment.cells);
        let titles: Vec<_> = comments.chain(lines_above).take(MOST_TITLES).collect();
        labels.above = titles::find_labels(fields.reader, &titles, size, rows)?;
    }
    block::select_values(fields, cells, labels, rows, place)
}

/// The lines of a block, split into their numbers and the columns that frame those.
struct FramedBlock<'a> {
    numbers: Vec<&'a [ConfigNode]>,
    /// The labels on the left, if the first column holds such.
    left: Option<Vec<RowLabel>>,
    /// The columns of text on the right. They are remarks, or else the labels.
    right: Vec<Vec<RowLabel>>,
    /// The number of cells in the longest line, frame included.
    width: usize,
}

impl<'a> FramedBlock<'a> {
    /// Splits the `lines`, which stand below the `headings`. Those may be empty.
    fn new(mut lines: Vec<&'a [ConfigNode]>, headings: &[ConfigNode]) -> Self {
        let size = lines.len();
        let width = lines.iter().map(|line| line.len()).max().unwrap_or(0);
        let mut right = Vec::new();
        while lines.iter().all(|line| line.len() > 1 && line.last().is_some_and(is_label)) {
            let last_cells = lines.iter_mut().filter_map(|line| line.split_off_last());
            right.insert(0, last_cells.map(order::label_of).collect());
        }

        // Numbers on the left are labels if there is a column to spare, and they count the rows or recur
        // above.
        let first_column: Vec<_> = lines.iter().map(|line| order::label_of(&line[0])).collect();
        let has_spare_column = width == size + 1 + right.len();
        let recurs_above = headings.len() >= size
            && headings[headings.len() - size..].iter().map(order::label_of).eq(first_column.iter().cloned());
        let has_left_labels = lines.iter().all(|line| is_label(&line[0]))
            || (has_spare_column && (order::sorted_by_number(&first_column).is_some() || recurs_above));
        if has_left_labels {
            let numbers = lines.into_iter().map(|line| &line[1..]).collect();
            Self { numbers, left: Some(first_column), right, width }
        } else {
            Self { numbers: lines, left: None, right, width }
        }
    }

    /// The `headings` that stand above the numbers, as labels, unless some are blank or they are a title.
    fn labels_above(&self, headings: &[ConfigNode], rows: &ValueRows) -> Option<Vec<RowLabel>> {
        // The remarks on the right may have no headings.
        let unheaded_columns = self.width.saturating_sub(headings.len());
        let headed_remarks = self.right.len().saturating_sub(unheaded_columns);
        let end = headings.len().saturating_sub(headed_remarks);
        let above = &headings[end.checked_sub(self.numbers.len())?..end];
        let texts = sheet::texts(above);
        let is_title =
            titles::describe_matrix(&texts) && labels::find_values(&texts, rows).iter().all(Option::is_none);
        if is_title || above.iter().any(ConfigNode::is_blank) {
            return None;
        }
        Some(above.iter().map(order::label_of).collect())
    }

    /// The leftmost column of the frame that holds the names or the bins of the values.
    ///
    /// All columns are looked at, since one that names only some of the values is refused.
    fn side_that_names_values(&self, rows: &ValueRows, place: &Place) -> Read<Option<Vec<RowLabel>>> {
        let mut leftmost = None;
        for side in self.left.iter().chain(&self.right) {
            if order::by_bins_or_names(side, rows, place)?.is_some() && leftmost.is_none() {
                leftmost = Some(side.clone());
            }
        }
        Ok(leftmost)
    }

    /// The first column on the right, unless its first entry recurs, as a remark or a unit would.
    fn right_side_like_labels(&self) -> Option<Vec<RowLabel>> {
        self.right.first().filter(|side| !side[1..].contains(&side[0])).cloned()
    }
}

/// The index of the matrix's first row, below any titles and headings.
fn first_row(lines: &[SheetLine], rows: &ValueRows) -> Option<usize> {
    let has_numbers = |line: &SheetLine| line.iter().any(is_number);
    let are_headings =
        |line: &SheetLine| !has_numbers(line) && line.iter().filter(|cell| is_label(cell)).count() > 1;
    let start = match lines.windows(2).position(|pair| are_headings(&pair[0]) && has_numbers(&pair[1])) {
        Some(headings) => headings + 1,
        None => lines.iter().position(has_numbers)?,
    };
    // pandas heads a stacked matrix with `,,0`.
    let is_stacked = lines[start].len() == 3
        && lines[start][..2].iter().all(ConfigNode::is_blank)
        && start + 1 < lines.len()
        && is_list_of_pairs(&lines[start + 1..], rows);
    Some(if is_stacked || is_headed_by_numbers(&lines[start..], rows) { start + 1 } else { start })
}

/// Whether the first of the `lines` has numbers that only head the columns.
///
/// There must be one for each line below, and they must count those lines or recur at their starts.
fn is_headed_by_numbers(lines: &[SheetLine], rows: &ValueRows) -> bool {
    let top = &lines[0];
    let below = &lines[1..];
    let numbers: Vec<_> = top.iter().filter(|cell| is_number(cell)).map(order::label_of).collect();
    let has_spare_line = below.len() == rows.count() || below.len() == rows.slots.len() || top[0].is_blank();
    if !has_spare_line || below.len() < 2 || numbers.len() != below.len() || is_list_of_pairs(lines, rows) {
        return false;
    }
    order::sorted_by_number(&numbers).is_some()
        || below.iter().map(|line| order::label_of(&line[0])).eq(numbers)
}

/// Whether each line has two names or two row numbers, and then an element.
fn is_list_of_pairs(lines: &[SheetLine], rows: &ValueRows) -> bool {
    let starts_with_names = |line: &SheetLine| line.len() > 1 && line[..2].iter().all(is_label);
    let starts_with_indices =
        |line: &SheetLine| line.len() == 3 && line[..2].iter().all(|cell| cell.whole(0).is_ok());
    // Three lines of three numbers are a block, unless they can be the triangle of a matrix for two values.
    let may_list_indices = lines.len() > 3 || (lines.len() == 3 && rows.count() == 2);
    lines.iter().all(starts_with_names) || (may_list_indices && lines.iter().all(starts_with_indices))
}

/// Refuses what numpy or ROOT printed for people to read.
fn refuse_printout(lines: &[SheetLine]) -> Read<()> {
    let starts_array = |cell: &&ConfigNode| {
        cell.as_text().is_some_and(|text| text.starts_with("[[") || text.contains("([["))
    };
    if let Some(cell) = lines.iter().flatten().find(starts_array) {
        let problem = cell.problem("this is an array as numpy prints it, with brackets and few digits");
        return Err(problem.help("write it with `numpy.savetxt`"));
    }
    let is_root_title = |line: &&SheetLine| sheet::texts(line).join(" ").contains("matrix is as follows");
    if let Some(title) = lines.iter().take(ROOT_TITLE_LINES).find(is_root_title) {
        let problem = title[0].problem("this is a matrix as ROOT prints it, in sheets and with few digits");
        return Err(problem.help("write its numbers alone, with one row on each line"));
    }
    Ok(())
}

fn count_numbers(lines: &[&[ConfigNode]]) -> usize {
    lines.iter().flat_map(|line| *line).filter(|cell| is_number(cell)).count()
}

/// Whether so many numbers are just those of a square or a triangle for the values.
fn fill_matrix(number_count: usize, rows: &ValueRows) -> bool {
    let size = rows.count();
    size > 1 && (number_count == size * size || number_count == size * (size + 1) / 2)
}

/// Refuses a first line that only gives the size of the matrix.
fn refuse_size_line(body: &[&[ConfigNode]], rows: &ValueRows) -> Read<()> {
    let top = body[0];
    let sizes = [body.len() as u64 - 1, rows.count() as u64];
    let gives_size =
        top.len() <= 2 && top.iter().all(|cell| cell.whole(2).is_ok_and(|size| sizes.contains(&size)));
    if gives_size && body.len() != rows.count() && fill_matrix(count_numbers(&body[1..]), rows) {
        let problem = top[0].problem("this line gives the size of the matrix");
        return Err(problem.help("remove it, or start it with `# `"));
    }
    Ok(())
}

/// Refuses the numbers of a matrix if they run on from line to line, with no regard to its rows.
fn refuse_flattened(body: &[&[ConfigNode]], rows: &ValueRows) -> Read<()> {
    let value_count = rows.count();
    let number_count = count_numbers(body);
    let height = body.len();
    let width = body[0].len();
    let has_other_shape = height != value_count && width != value_count;
    let is_evenly_wrapped = body[..height - 1].iter().all(|line| line.len() == width);
    let is_larger_matrix = height > value_count && (width == height || width == height + 1);
    if has_other_shape && is_evenly_wrapped && !is_larger_matrix && fill_matrix(number_count, rows) {
        let message =
            format!("these {number_count} numbers are a flattened matrix for the {value_count} values");
        return Err(body[0][0].problem(message).help("put each row of the matrix on a line of its own"));
    }
    Ok(())
}
