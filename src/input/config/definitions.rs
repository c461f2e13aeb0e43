//! Reads the entries that formulas can name: parameters, functions and quantities.

use super::limits::{self, exceeded};
use super::reader::{ConfigReader, Fields};
use super::syntax::node::{self, ConfigNode, NodeKind, Pair, Read, quoted};
use super::{AngleUnit, Display, Formula, Function, Parameter, Place, Quantity, keys, names};

/// A formula to stand for one that could not be read, so that the names which use it raise no more problems.
pub fn stand_in(place: &Place) -> Formula {
    Formula { text: "1".into(), place: place.clone() }
}

/// The unit of angle that `word` spells, if any.
pub fn angle_unit(word: &str) -> Option<AngleUnit> {
    match word.to_lowercase().as_str() {
        "deg" | "degs" | "degree" | "degrees" | "°" | "º" | "˚" | "◦" | "∘" | "^\\circ" | "^{\\circ}" => {
            Some(AngleUnit::Degrees)
        }
        "rad" | "radian" | "radians" => Some(AngleUnit::Radians),
        _ => None,
    }
}

/// The elements of a list, each under its name `name[k]`. Anything else is the one definition of `name`.
pub fn elements<'n>(
    reader: &ConfigReader,
    name: &str,
    node: &'n ConfigNode,
) -> Vec<(String, &'n ConfigNode)> {
    let Ok(items) = node.list() else { return vec![(name.to_owned(), node)] };
    if items.is_empty() {
        reader.report(node.problem("this vector has no elements"));
    }
    items.iter().enumerate().map(|(index, item)| (format!("{name}[{index}]"), item)).collect()
}

/// Reads one parameter, or the elements of a vector of them, each with its name.
pub fn parameters(reader: &ConfigReader, pair: &Pair) -> Read<Vec<(String, Parameter)>> {
    if !pair.value.is_map() {
        let help = "write `{range: [low, high]}`, `{fixed: value}`, or `{}` for a parameter with no bounds";
        return Err(pair.value.expected("the keys of a parameter").help(help));
    }
    let fields = reader.fields(&pair.value, &keys::PARAMETER)?;
    let display = display(&fields);
    let Some(size) = fields.get("size").map(vector_size).transpose()? else {
        let start = fields.read("start", parameter_value);
        let fixed = fields.read("fixed", parameter_value);
        return Ok(vec![(pair.key.clone(), Parameter { display, start, fixed, place: pair.place.clone() })]);
    };
    let mut elements = Vec::new();
    for index in 0..size {
        let start = fields.read("start", |node| element_value(node, index, size)).flatten();
        let fixed = fields.read("fixed", |node| element_value(node, index, size)).flatten();
        let label = display.label.as_ref().map(|label| format!("{label}_{{{index}}}"));
        let display = Display { label, ..display.clone() };
        let parameter = Parameter { display, start, fixed, place: pair.place.clone() };
        elements.push((format!("{}[{index}]", pair.key), parameter));
    }
    Ok(elements)
}

/// Reads the `size` of a vector of parameters.
fn vector_size(node: &ConfigNode) -> Read<usize> {
    Ok(node.count("parameters", 1, limits::PARAMETERS as u64)? as usize)
}

/// Reads the `start` or `fixed` value of a parameter.
fn parameter_value(node: &ConfigNode) -> Read<Formula> {
    if matches!(node.as_text().map(str::to_lowercase).as_deref(), Some("true" | "false")) {
        return Err(node
            .expected("the value to hold it at")
            .help("write `fixed: 0.5`, or leave the key out"));
    }
    node.formula()
}

/// Reads the `start` or `fixed` value of one element of a vector.
///
/// One value serves all elements, and a blank in a list leaves its element without one.
fn element_value(node: &ConfigNode, index: usize, size: usize) -> Read<Option<Formula>> {
    let NodeKind::List(items) = &node.kind else { return parameter_value(node).map(Some) };
    if items.len() != size {
        return Err(node.expected(&format!("one value, or {size}")));
    }
    if items[index].is_blank() { Ok(None) } else { parameter_value(&items[index]).map(Some) }
}

/// Reads a quantity, which is a formula alone or a map with the key `formula`.
pub fn quantity(reader: &ConfigReader, node: &ConfigNode) -> Read<Quantity> {
    let (formula, fields) = reader.fields_or(node, &keys::QUANTITY, "formula")?;
    let display = display(&fields);
    Ok(Quantity { formula: formula.ok_or_else(|| fields.missing("formula"))?.formula()?, display })
}

/// Reads the keys that parameters and quantities have in common.
fn display(fields: &Fields<'_>) -> Display {
    let range = fields.read("range", ConfigNode::two_formulas);
    let has_finite_range = range.as_ref().is_some_and(|ends| !ends.iter().any(Formula::is_infinite));
    // A range that could not be read has been reported already.
    let has_faulty_range = range.is_none() && fields.get("range").is_some();
    let periodic = fields.read("periodic", |node| {
        let is_periodic = node.flag()?;
        if is_periodic && !has_finite_range && !has_faulty_range {
            let problem = node.problem("a periodic name needs a finite `range`, which is its period");
            return Err(problem.help("for an angle in degrees, add `range: [0, 360]`"));
        }
        Ok(is_periodic && has_finite_range)
    });
    let unit = fields.read("unit", unit);
    Display {
        range,
        unit,
        periodic: periodic.unwrap_or(false),
        label: fields.read("label", ConfigNode::string),
    }
}

/// Reads a unit, and gives all spellings of degrees as `deg`.
fn unit(node: &ConfigNode) -> Read<String> {
    let unit = node.text()?;
    Ok(if angle_unit(unit) == Some(AngleUnit::Degrees) { "deg" } else { unit }.to_owned())
}

/// Reads `name(a, b=1): body`. Even with problems it keeps all that it can, so that calls stay valid.
pub fn function(reader: &ConfigReader, pair: &Pair, body: Read<&ConfigNode>) -> Function {
    let place = &pair.place;
    let or_stand_in = |formula: Read<Formula>| reader.keep(formula).unwrap_or_else(|| stand_in(place));
    let body = or_stand_in(body.and_then(ConfigNode::formula));
    let Some(written_arguments) = reader.keep(signature(pair)) else {
        return Function { arguments: Vec::new(), body: stand_in(place) };
    };
    let mut arguments: Vec<(String, Option<Formula>)> = Vec::new();
    for written in written_arguments {
        let (name, default) = match written.split_once('=') {
            Some((name, default)) => (name.trim(), Some(default.trim())),
            None => (written.trim(), None),
        };
        reader.keep(names::check(name, place));
        if arguments.iter().any(|(earlier, _)| earlier == name) {
            reader.report(place.problem(format!("the argument {} is repeated", quoted(name))));
        }
        let default = default.map(|text| match text {
            "" => Err(place.problem(format!("the default of {} is missing after `=`", quoted(name)))),
            _ => node::formula(text, place),
        });
        arguments.push((name.into(), default.map(or_stand_in)));
    }
    Function { arguments, body }
}

/// The arguments in the key of a function, each as it is written.
fn signature(pair: &Pair) -> Read<Vec<&str>> {
    let Some(list) = pair.key.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')')) else {
        let problem = pair.place.problem(format!("{} is not the signature of a function", quoted(&pair.key)));
        return Err(problem.help("write `name(a, b): formula`; a formula with no arguments is a quantity"));
    };
    let arguments = split_arguments(list);
    if arguments.len() > limits::ARGUMENTS {
        return Err(pair.place.problem(exceeded("arguments", limits::ARGUMENTS)));
    }
    Ok(arguments)
}

/// Splits at the commas that are outside all brackets, since a default may be a call.
fn split_arguments(list: &str) -> Vec<&str> {
    if list.trim().is_empty() {
        return Vec::new();
    }
    let mut open_brackets = 0;
    let is_separator = |character| {
        open_brackets += i64::from(character == '(') - i64::from(character == ')');
        character == ',' && open_brackets == 0
    };
    list.split(is_separator).collect()
}
