//! Measured values with their errors as they were stated, before those are sorted into sources.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::spelling::{self, PrintedValue};
use super::stated::{PercentMeans, StatedError};
use crate::config::definitions::angle_unit;
use crate::config::limits::{self, exceeded};
use crate::config::reader::{ConfigReader, Fields};
use crate::config::syntax::node::{ConfigNode, Read, quoted};
use crate::config::{AngleUnit, Datum, Formula, Place, Value, names};

/// The bound on a count, which is about where a float stops holding every whole number.
const COUNT_BOUND: f64 = 1e16;

/// The stand-in for a datum that is not known yet, or could not be read. No later check objects to it.
pub const PLACEHOLDER: Datum = Datum::Central(1.0);

/// A value with a prediction, but with no name and no datum yet.
pub fn blank_value(prediction: Formula, place: &Place) -> Value {
    Value {
        name: String::new(),
        label: None,
        prediction,
        replaced: None,
        variables: Vec::new(),
        datum: PLACEHOLDER,
        angle: None,
        angle_in_file: None,
        period: None,
        variable_errors: Vec::new(),
        abscissa: None,
        place: place.clone(),
    }
}

/// One measured value with the errors that stand beside it.
#[derive(Clone)]
pub struct ValueRow {
    pub value: Value,
    pub errors: Vec<StatedError>,
    /// The index of the row among all rows of its measurement, those that are left out included.
    pub slot: usize,
    /// Whether the row's format defines negative errors, so that one is no slip of the keyboard.
    pub has_signed_errors: bool,
    /// Whether the value was written in percent.
    pub in_percent: bool,
    /// Whether the key `scale` of its table has changed its numbers.
    pub is_rescaled: bool,
    /// Whether a column numbers the rows of its table in another order than they stand in.
    pub is_renumbered: bool,
    /// The unit in the heading of its table's values, if that is a known one.
    pub unit_in_file: Option<&'static str>,
}

impl ValueRow {
    /// A row that holds a [`blank_value`].
    pub fn new(prediction: Formula, place: &Place) -> Self {
        let value = blank_value(prediction, place);
        Self {
            value,
            errors: Vec::new(),
            slot: 0,
            has_signed_errors: false,
            in_percent: false,
            is_rescaled: false,
            is_renumbered: false,
            unit_in_file: None,
        }
    }

    /// Whether the prediction mentions `name`.
    pub fn uses(&self, name: &str) -> bool {
        names::words(&self.value.prediction.text).any(|word| word == name)
    }

    /// Whether the row is a central value, which is the only kind that has errors.
    pub fn is_central(&self) -> bool {
        matches!(self.value.datum, Datum::Central(_))
    }

    /// What a `%` means after an error of the value.
    pub fn percent_means(&self) -> PercentMeans {
        if self.in_percent { PercentMeans::Points } else { PercentMeans::ShareOfValue }
    }

    /// One of the row's errors in the unit of its value.
    ///
    /// A signed percentage of a negative value acts the other way, so its sides are exchanged.
    pub fn absolute(&self, error: &StatedError) -> StatedError {
        let absolute = error.absolute(&self.value);
        let is_negative = matches!(self.value.datum, Datum::Central(..0.0));
        if self.has_signed_errors && error.relative && is_negative {
            StatedError { plus: absolute.minus, minus: absolute.plus, ..absolute }
        } else {
            absolute
        }
    }

    /// Takes the datum and the errors from a printed value, such as `1.16 ± 0.08` or `< 4e-12 @ 90% CL`.
    pub fn read_printed(&mut self, node: &ConfigNode) -> Read<()> {
        let text = node.as_text().ok_or_else(|| node.expected("a value, such as `1.16 ± 0.08`"))?;
        let printed = spelling::parse(text, &node.place)?;
        self.value.datum = printed.datum;
        self.value.angle = printed.angle;
        self.errors = printed.errors;
        self.in_percent = printed.in_percent;
        Ok(())
    }

    /// Takes a number of events as the datum.
    pub fn read_count(&mut self, node: &ConfigNode) -> Read<()> {
        let count = node.number().ok().filter(|count| (0.0..COUNT_BOUND).contains(count));
        let count = count.ok_or_else(|| node.expected("a number of events, at least 0"))?;
        // Adding zero turns −0 into 0.
        self.value.datum = Datum::Count(count + 0.0);
        Ok(())
    }

    /// Gives the prediction a variable, which may be written with errors.
    pub fn add_variable(&mut self, name: &str, node: &ConfigNode) -> Read<()> {
        let (number, errors) = match node.number() {
            Ok(number) => (number, Vec::new()),
            Err(problem) => number_with_errors(node).ok_or(problem)?,
        };
        self.value.variables.push((name.into(), number));
        for error in &errors {
            self.add_variable_error(name, error, node)?;
        }
        Ok(())
    }

    /// Adds an error, in quadrature, to a variable. Nothing happens if the row does not use that variable.
    pub fn add_variable_error(&mut self, name: &str, error: &StatedError, node: &ConfigNode) -> Read<()> {
        let Some(number) = self.value.variable(name) else { return Ok(()) };
        if error.is_zero() {
            return Ok(());
        }
        if error.plus <= 0.0 || error.minus <= 0.0 {
            let message = format!("the error of {} needs a positive size on both sides", quoted(name));
            return Err(node.problem(message));
        }
        let errors = &mut self.value.variable_errors;
        let [earlier_plus, earlier_minus] = match errors.iter().position(|(variable, _)| variable == name) {
            Some(index) => errors.remove(index).1,
            None => [0.0; 2],
        };
        let factor = if error.relative { number.abs() } else { 1.0 };
        let plus = earlier_plus.hypot(factor * error.plus);
        let minus = earlier_minus.hypot(factor * error.minus);
        errors.push((name.into(), [plus, minus]));
        Ok(())
    }

    /// Applies the keys that plain tables and HEPData tables share: `index`, `scale`, `unit` and `period`.
    ///
    /// `row_number` counts the table's rows from 1.
    pub fn apply_table_keys(&mut self, fields: &Fields<'_>, row_number: usize) -> Read<()> {
        let index_name = fields.get("index").map_or(Ok("row"), ConfigNode::text)?;
        if self.uses(index_name) && self.value.variable(index_name).is_none() {
            self.value.variables.push((index_name.into(), row_number as f64));
        }
        if let Some(node) = fields.get("scale") {
            self.apply_scale(node)?;
            if self.value.angle_in_file == Some(AngleUnit::Milliradians) {
                self.value.angle_in_file = Some(AngleUnit::Radians);
            }
        }
        self.apply_unit_and_period(fields)
    }

    /// Applies the keys `unit` and `period`.
    pub fn apply_unit_and_period(&mut self, fields: &Fields<'_>) -> Read<()> {
        if let Some(node) = fields.get("unit") {
            self.apply_unit(node)?;
        }
        if let Some(node) = fields.get("period") {
            self.value.period = Some(node.positive()?);
            if !matches!(self.value.datum, Datum::Central(_) | Datum::Curve { .. }) {
                return Err(
                    node.problem(format!("a {} cannot have a period", self.value.datum.kind().noun()))
                );
            }
        }
        Ok(())
    }

    /// Multiplies the value and its absolute errors by the factor in `node`.
    fn apply_scale(&mut self, node: &ConfigNode) -> Read<()> {
        let factor = node.positive()?;
        self.is_rescaled = factor != 1.0;
        match &mut self.value.datum {
            Datum::Central(central) => *central *= factor,
            Datum::UpperLimit { limit, .. } | Datum::LowerLimit { limit, .. } => *limit *= factor,
            _ => return Err(node.problem("counts cannot be scaled").help("scale their prediction")),
        }
        for error in self.errors.iter_mut().filter(|error| !error.relative) {
            error.plus *= factor;
            error.minus *= factor;
        }
        Ok(())
    }

    /// Makes the value an angle in the unit that `node` names.
    fn apply_unit(&mut self, node: &ConfigNode) -> Read<()> {
        let unit = angle_unit(node.text()?);
        let contradicts_value = self.value.angle.is_some() && self.value.angle != unit;
        if unit.is_none() || contradicts_value {
            let problem = node.expected("`deg` or `rad`, in agreement with the value");
            return Err(problem.help("other units are not converted"));
        }
        self.value.angle = unit;
        Ok(())
    }
}

/// The number and the errors of a variable that is written like `2.5 ± 0.1`, with no unit.
fn number_with_errors(node: &ConfigNode) -> Option<(f64, Vec<StatedError>)> {
    match spelling::parse(node.as_text()?, &node.place).ok()? {
        PrintedValue { datum: Datum::Central(number), errors, angle: None, .. } if !errors.is_empty() => {
            Some((number, errors))
        }
        _ => None,
    }
}

/// The names of all labelled errors of the `rows`, in the order in which they first occur.
pub fn error_names(rows: &[ValueRow]) -> IndexSet<String> {
    rows.iter().flat_map(|row| &row.errors).filter_map(|error| error.name.clone()).collect()
}

/// Says for each row of a table whether the key `rows` keeps it. Without that key, all rows are kept.
pub fn wanted_rows(fields: &Fields<'_>, row_count: usize) -> Read<Vec<bool>> {
    let Some(list) = fields.get("rows") else { return Ok(vec![true; row_count]) };
    let mut is_wanted = vec![false; row_count];
    for item in list.items() {
        let index = item.whole(1)? as usize - 1;
        if index >= row_count {
            return Err(item.problem(format!("the table has only {row_count} rows")));
        }
        is_wanted[index] = true;
    }
    Ok(is_wanted)
}

/// Where a row of a HEPData table lies along one variable.
#[derive(Debug, Clone, PartialEq)]
pub enum Coordinate {
    Bin { low: f64, high: f64, centre: f64 },
    Point(f64),
    Text(String),
}

/// The values of one measurement.
#[derive(Default)]
pub struct ValueRows {
    /// The rows that become values of the measurement.
    pub kept: Vec<ValueRow>,
    /// The coordinates of every row, kept or left out, since a published matrix covers both. Only the rows of
    /// a HEPData table have any.
    pub slots: Vec<Vec<Coordinate>>,
}

impl ValueRows {
    /// Refuses a number of values that is too large.
    pub fn check_count(count: usize, place: &Place) -> Read<()> {
        if count > limits::VALUES {
            return Err(place.problem(exceeded("measured values", limits::VALUES)));
        }
        Ok(())
    }

    /// Adds the next slot, with its row unless that is left out.
    pub fn push(&mut self, row: Option<ValueRow>, coordinates: Vec<Coordinate>, place: &Place) -> Read<()> {
        Self::check_count(self.slots.len() + 1, place)?;
        if let Some(row) = row {
            self.kept.push(ValueRow { slot: self.slots.len(), ..row });
        }
        self.slots.push(coordinates);
        Ok(())
    }

    /// The number of values, which leaves out the rows that are not kept.
    pub fn count(&self) -> usize {
        self.kept.len()
    }

    /// The names of the values, in order.
    pub fn names(&self) -> Vec<&str> {
        self.kept.iter().map(|row| row.value.name.as_str()).collect()
    }

    /// The name of one value, ready for a message.
    pub fn quoted_name(&self, index: usize) -> String {
        quoted(&self.kept[index].value.name)
    }

    /// Gives every value a name of its own, and reports names that were given twice.
    ///
    /// A value with no name is called after its prediction, with its number if several values share that.
    pub fn settle_names(&mut self, reader: &ConfigReader) {
        let mut prediction_counts = FxHashMap::<String, usize>::default();
        for row in &self.kept {
            *prediction_counts.entry(row.value.prediction.text.clone()).or_default() += 1;
        }
        let mut taken_names = FxHashSet::default();
        for (number, ValueRow { value, .. }) in (1..).zip(&mut self.kept) {
            if value.name.is_empty() {
                let prediction = &value.prediction.text;
                let is_unique = prediction_counts[prediction] == 1;
                value.name = if is_unique { prediction.clone() } else { format!("{prediction} #{number}") };
            }
            if !taken_names.insert(value.name.clone()) {
                let problem = value.place.problem(format!("two values are called {}", quoted(&value.name)));
                reader.report(problem.help("give each its own `name`; they may share a `formula`"));
                value.name += &format!(" #{number}");
            }
        }
    }
}
