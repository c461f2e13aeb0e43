//! Decides which columns of a table are errors, of what, and how their numbers are meant.
//!
//! A column is an error if the measurement names it under `errors`, or if its heading can mean nothing else.
//! A heading that could mean two things is refused, since a wrong guess would change the fit in silence.

use super::error_columns::{ErrorColumns, ErrorForm};
use crate::config::keys;
use crate::config::measurement::tables::headed::HeadedTable;
use crate::config::measurement::tables::heading::{ErrorHeading, ErrorScale};
use crate::config::measurement::tables::units;
use crate::config::measurement::tables::vocabulary::{self, NameMeaning};
use crate::config::reader::Fields;
use crate::config::syntax::node::{ConfigNode, Read, quoted, unknown};
use crate::config::syntax::number;
use crate::config::syntax::sheet::{self, fold};

/// The fix for a column that may or may not be an error.
const HOW_TO_SETTLE: &str =
    "list the errors under the measurement's `errors`, or this column under the table's `ignore`";

/// The fix for a column that may hold an error on another scale.
const HOW_TO_CONVERT: &str = "if it is no error, list it under the table's `ignore`; if it is, convert it to 1σ in the \
                              unit of the values, or head it as a share, as in `syst [%]` or `syst [fraction]`";

/// What the config and the rest of a table say about its errors.
pub struct ErrorSearch<'a> {
    /// The keys under `table`.
    pub fields: &'a Fields<'a>,
    /// The names under the measurement's `errors`.
    pub declared: &'a [&'a str],
    pub value_column: Option<usize>,
    /// The columns that predictions use as variables.
    pub variable_columns: Vec<usize>,
    /// Whether the file comes from HEPData, whose conventions then hold.
    pub is_hepdata: bool,
}

/// A column with no role yet, or two such columns that are the sides of one thing.
struct ErrorCandidate {
    heading: ErrorHeading,
    plus: usize,
    /// The column of the lower side, which is `plus` again for a single column.
    minus: usize,
}

impl ErrorCandidate {
    fn is_pair(&self) -> bool {
        self.plus != self.minus
    }
}

/// A candidate that has turned out to be an error.
struct ChosenError {
    name: String,
    candidate: ErrorCandidate,
    /// The column of the variable that has this error. It is absent for an error of the value.
    variable_column: Option<usize>,
}

/// What a candidate is the error of.
enum ErrorSubject {
    Value,
    /// The variable in this column.
    Variable(usize),
    /// Nothing that the fit uses, or the candidate is no error at all.
    Nothing,
}

impl ErrorSearch<'_> {
    /// Finds the errors among the free columns of the table, and gives those columns their roles.
    pub fn claim_errors(&self, table: &mut HeadedTable) -> Read<Vec<ErrorColumns>> {
        let mut candidates = candidates(table, self.declared);
        let mut chosen = self.take_declared(table, &mut candidates)?;
        chosen.extend(self.choose_by_heading(table, candidates)?);

        let has_negative_sides = chosen
            .iter()
            .any(|error| error.candidate.is_pair() && has_negative_number(table, error.candidate.minus));
        let mut errors = Vec::new();
        for error in chosen {
            self.check_complete_and_new(table, &error, &errors)?;
            let ChosenError { name, candidate, variable_column } = error;
            let columns = ErrorColumns {
                name,
                plus: candidate.plus,
                minus: candidate.minus,
                variable_column,
                scale: self.scale(table, &candidate, variable_column)?,
                form: self.form(table, &candidate, has_negative_sides)?,
                allows_blanks: self.is_hepdata,
            };
            columns.assign_roles(table, "");
            errors.push(columns);
        }
        Ok(errors)
    }

    /// Takes out of the `candidates` those that the measurement names under `errors`.
    fn take_declared(
        &self,
        table: &HeadedTable,
        candidates: &mut Vec<ErrorCandidate>,
    ) -> Read<Vec<ChosenError>> {
        let mut chosen = Vec::new();
        let mut absent = Vec::new();
        for &name in self.declared {
            let is_exact = |candidate: &ErrorCandidate| table.names[candidate.plus] == name;
            let is_alike = |candidate: &ErrorCandidate| {
                candidate.heading.name == fold(name)
                    || (!candidate.is_pair() && fold(&table.names[candidate.plus]) == fold(name))
            };
            if let Some(index) =
                candidates.iter().position(is_exact).or_else(|| candidates.iter().position(is_alike))
            {
                let candidate = candidates.remove(index);
                chosen.push(ChosenError { name: name.to_owned(), candidate, variable_column: None });
            } else if !chosen.iter().any(|error| error.name == name) {
                absent.push(name);
            }
        }
        // With no column for any of them, the names are for errors that the cells of the values spell out.
        if absent.is_empty() || chosen.is_empty() {
            return Ok(chosen);
        }
        let what = "column, or pair of `_plus` and `_minus` columns,";
        Err(unknown(&table.headings[0].place, what, absent[0], table.texts()))
    }

    /// Chooses the candidates whose headings can only mean errors.
    fn choose_by_heading(
        &self,
        table: &HeadedTable,
        candidates: Vec<ErrorCandidate>,
    ) -> Read<Vec<ChosenError>> {
        let rival_count =
            candidates.iter().filter(|candidate| self.may_be_error_of_value(table, candidate)).count();
        let mut chosen = Vec::new();
        for candidate in candidates {
            let variable_column = match self.subject(table, &candidate, rival_count)? {
                ErrorSubject::Value => None,
                ErrorSubject::Variable(column) => Some(column),
                ErrorSubject::Nothing => continue,
            };
            chosen.push(ChosenError { name: candidate.heading.name.clone(), candidate, variable_column });
        }
        Ok(chosen)
    }

    /// Whether a candidate holds numbers, and has a heading that might be an error's and names no variable.
    fn may_be_error_of_value(&self, table: &HeadedTable, candidate: &ErrorCandidate) -> bool {
        let meaning = NameMeaning::of(&candidate.heading.name);
        let is_named = |&column: &usize| vocabulary::words(&table.names[column]) == meaning.other_words;
        meaning.may_be_error
            && !self.variable_columns.iter().any(is_named)
            && table.holds_numbers(candidate.plus)
    }

    /// Decides from its heading what a candidate is the error of, and refuses it if that is not clear.
    ///
    /// `rival_count` is the number of the table's candidates that may be errors of the value.
    fn subject(
        &self,
        table: &HeadedTable,
        candidate: &ErrorCandidate,
        rival_count: usize,
    ) -> Read<ErrorSubject> {
        let meaning = NameMeaning::of(&candidate.heading.name);
        let named_column = column_named_by(table, candidate, &meaning);
        let other_column = named_column.filter(|&column| Some(column) != self.value_column);
        let could_be = |readings: &str| {
            let message = format!("the column {} could be {readings}", quoted(&table.names[candidate.plus]));
            Err(table.headings[candidate.plus].problem(message).help(HOW_TO_SETTLE))
        };

        if let Some(column) = other_column
            && meaning.is_deviation
            && self.variable_columns.contains(&column)
        {
            return Ok(ErrorSubject::Variable(column));
        }
        // A measurement that names errors names them all.
        if !self.declared.is_empty() {
            return Ok(ErrorSubject::Nothing);
        }
        if self.is_hepdata && candidate.is_pair() && table.names[candidate.plus].ends_with('+') {
            return Ok(ErrorSubject::Value);
        }
        if let Some(column) = other_column {
            if !meaning.starts_like_error && meaning.category.is_none() {
                return Ok(ErrorSubject::Nothing);
            }
            return could_be(&format!(
                "an error of the value, or of the column {}",
                quoted(&table.names[column])
            ));
        }
        if meaning.is_error && candidate.heading.side.is_some_and(|side| side.is_doubtful) {
            return could_be("one side of an error, or a source of its own");
        }

        let is_alone = rival_count == 1;
        let names_value = named_column.is_some();
        let is_deviation_of_value =
            meaning.is_deviation && (names_value || (is_alone && !meaning.says_sigma));
        // Beside other errors, `sigma` may be a cross-section or a significance.
        let is_lone_sigma = meaning.says_sigma
            && !meaning.says_total
            && is_alone
            && meaning.other_words.iter().all(|word| word == "y");
        if meaning.is_error || is_deviation_of_value || is_lone_sigma {
            Ok(ErrorSubject::Value)
        } else if meaning.may_be_error && table.holds_numbers(candidate.plus) {
            let problem = could_be("an error of the value, or something else, such as a prediction");
            let name = &candidate.heading.name;
            let is_on_other_scale = vocabulary::says_no_deviation(name) || vocabulary::is_factor(name);
            problem.map_err(|problem| if is_on_other_scale { problem.help(HOW_TO_CONVERT) } else { problem })
        } else {
            Ok(ErrorSubject::Nothing)
        }
    }

    /// Refuses an error that lacks one of its sides, or that repeats an `earlier` one.
    fn check_complete_and_new(
        &self,
        table: &HeadedTable,
        error: &ChosenError,
        earlier: &[ErrorColumns],
    ) -> Read<()> {
        let ChosenError { name, candidate, .. } = error;
        let heading = &table.headings[candidate.plus];
        if !candidate.is_pair() && candidate.heading.side.is_some() {
            let message = format!("{} is only one side of an error", quoted(&table.names[candidate.plus]));
            let help = format!("head the two sides with `_plus` and `_minus`; or {HOW_TO_SETTLE}");
            return Err(heading.problem(message).help(help));
        }
        // A table may give one error twice, as an absolute and as a relative one.
        let is_same = |other: &ErrorColumns| {
            other.name == *name
                || (self.declared.is_empty() && words_but_relative(&other.name) == words_but_relative(name))
        };
        if earlier.iter().any(is_same) {
            let problem = heading.problem(format!("two columns give the error {}", quoted(name)));
            return Err(problem.help("list one of them under the table's `ignore`"));
        }
        Ok(())
    }

    /// Decides whether an error is absolute or relative, and refuses one whose unit is not that of its
    /// subject.
    fn scale(
        &self,
        table: &HeadedTable,
        candidate: &ErrorCandidate,
        variable_column: Option<usize>,
    ) -> Read<ErrorScale> {
        let name = &table.names[candidate.plus];
        let heading = &table.headings[candidate.plus];
        let subject = variable_column.or(self.value_column).map_or("", |column| table.heading(column));
        if let Some(unit) = &candidate.heading.unit {
            let differs = match units::unit_of(subject) {
                Some(subject_unit) => subject_unit != unit,
                None => {
                    vocabulary::is_factor(unit) || units::says_scaled(unit) || vocabulary::has_level(unit)
                }
            };
            if differs && !self.declared.contains(&name.as_str()) {
                let message = format!(
                    "the column {} is in {}, but {} is not",
                    quoted(name),
                    quoted(unit),
                    quoted(subject)
                );
                let help = "convert it; if the units agree, rename it under `columns`";
                return Err(heading.problem(message).help(help));
            }
        }

        if units::known_units(subject).any(|unit| units::has_rival_of(table.heading(candidate.plus), unit)) {
            let problem = heading.problem(format!("this column is in another unit than {}", quoted(subject)));
            return Err(problem.help("convert it, and mend its heading"));
        }

        let scale = scale_of_column(table, candidate.plus);
        if scale != scale_of_column(table, candidate.minus) {
            return Err(heading.problem("one side of this error is relative, and the other is not"));
        }
        let is_clear = |cell: &ConfigNode| {
            sheet::is_missing(cell) || cell.as_text().is_some_and(|text| text.ends_with('%'))
        };
        let mut cells = table.cells(candidate.plus).chain(table.cells(candidate.minus));
        if scale == ErrorScale::Unclear && !cells.all(is_clear) {
            let message = format!("the column {} could hold fractions or percentages", quoted(name));
            let help = "give it a name that ends in `[%]`, `[fraction]` or `[absolute]` under `columns`, \
                        as in `{'stat [%]': rel_err}`";
            return Err(heading.problem(message).help(help));
        }

        // The error of a percentage is in percentage points, unless it calls itself relative.
        let says_relative = vocabulary::words(name).iter().any(|word| word.starts_with("rel"));
        if scale == ErrorScale::Percent && units::says_percent(subject) && !says_relative {
            return Ok(ErrorScale::Absolute);
        }
        Ok(scale)
    }

    /// Decides whether the two columns of an error are sizes or signed shifts.
    ///
    /// A positive lower side is a size in most tables, but in HEPData's it is a shift upwards. It is unclear
    /// if other lower sides are negative: in its own column, or in any other, which `has_negative_sides`
    /// tells.
    fn form(
        &self,
        table: &HeadedTable,
        candidate: &ErrorCandidate,
        has_negative_sides: bool,
    ) -> Read<ErrorForm> {
        if !candidate.is_pair() {
            return Ok(ErrorForm::Symmetric);
        }
        if let Some(node) = self.fields.get("sides") {
            let are_shifts = node.choice("meaning of the sides", keys::SIDES)?;
            return Ok(if are_shifts { ErrorForm::Shifts } else { ErrorForm::Sizes });
        }
        let suits_shifts = candidate.heading.side.is_some_and(|side| side.suits_shifts());
        if (self.is_hepdata && suits_shifts) || has_negative_number(table, candidate.plus) {
            return Ok(ErrorForm::Shifts);
        }
        let Some(positive_cell) = table.cells(candidate.minus).find(|cell| number_or_zero(cell) > 0.0) else {
            return Ok(ErrorForm::Sizes);
        };
        if has_negative_number(table, candidate.minus) || (has_negative_sides && suits_shifts) {
            let message = "this lower side is positive, while others are negative, \
                           so it could be a size or a shift upwards";
            return Err(positive_cell
                .problem(message)
                .help("give the table `sides: sizes` or `sides: shifts`"));
        }
        Ok(ErrorForm::Sizes)
    }
}

/// The free columns of a table from left to right, with each side joined to the nearest column of the other
/// side.
///
/// A heading that is `declared` as an error is a whole one, whatever word it ends in.
fn candidates(table: &HeadedTable, declared: &[&str]) -> Vec<ErrorCandidate> {
    let single_column = |column: usize| {
        let name = table.names[column].as_str();
        let heading =
            if declared.contains(&name) { ErrorHeading::whole(name) } else { ErrorHeading::with_side(name) };
        ErrorCandidate { heading, plus: column, minus: column }
    };
    // The leftmost column is last, so that it is popped first.
    let mut singles: Vec<_> = table.free_columns().into_iter().rev().map(single_column).collect();
    let mut candidates = Vec::new();
    while let Some(mut candidate) = singles.pop() {
        let partner = singles.iter().rposition(|other| other.heading.is_other_side_of(&candidate.heading));
        let side = candidate.heading.side;
        if let Some(index) = partner {
            let partner_column = singles.remove(index).plus;
            if side.is_some_and(|side| side.is_upper()) {
                candidate.minus = partner_column;
            } else {
                candidate.plus = partner_column;
            }
        } else if side.is_some_and(|side| side.needs_partner) {
            candidate.heading = ErrorHeading::whole(&table.names[candidate.plus]);
        }
        candidates.push(candidate);
    }
    candidates
}

/// The column that the heading of a candidate speaks of, as `mass_err` speaks of `mass`.
fn column_named_by(table: &HeadedTable, candidate: &ErrorCandidate, meaning: &NameMeaning) -> Option<usize> {
    if !(meaning.may_be_error || meaning.says_sigma) || meaning.other_words.is_empty() {
        return None;
    }
    let is_named = |heading: &str| vocabulary::words(units::without_unit(heading)) == meaning.other_words;
    (0..table.width())
        .filter(|&column| column != candidate.plus && column != candidate.minus)
        .find(|&column| is_named(&table.names[column]) || is_named(table.heading(column)))
}

/// The words of a name, without those that make it relative.
fn words_but_relative(name: &str) -> Vec<String> {
    let mut words = vocabulary::words(name);
    words.retain(|word| !vocabulary::RELATIVE.contains(&word.as_str()));
    words
}

/// The scale that the name of a column gives it under `columns`, or else the one that the file's heading
/// gives.
fn scale_of_column(table: &HeadedTable, column: usize) -> ErrorScale {
    let name = &table.names[column];
    match ErrorHeading::whole(name).scale {
        ErrorScale::Absolute if !name.ends_with("[absolute]") => {
            ErrorHeading::whole(table.heading(column)).scale
        }
        scale => scale,
    }
}

fn number_or_zero(cell: &ConfigNode) -> f64 {
    cell.as_text().and_then(number::parse_percent).map_or(0.0, |number| number.value)
}

fn has_negative_number(table: &HeadedTable, column: usize) -> bool {
    table.cells(column).any(|cell| number_or_zero(cell) < 0.0)
}
