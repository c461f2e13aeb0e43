//! The keys of measurements and templates, and of the entries within them.

use super::table::KeyShape::{
    Blank, Boolean, Choice, Either, List, Map, Number, Record, Scalar, Several, Whole,
};
use super::table::{KeyShape, KeySpec, KeyTable, SCALARS, key, table, words};
use crate::config::data::{Asymmetry, Repair};

/// The ways in which the width passes from one side of an asymmetric error to the other.
pub const ASYMMETRIES: &[(&str, Asymmetry)] = &[("split", Asymmetry::Split), ("barlow", Asymmetry::Barlow)];
/// The repairs of a covariance that is not positive definite.
pub const REPAIRS: &[(&str, Repair)] = &[
    ("none", Repair::None),
    ("nearest", Repair::Nearest),
    ("drop_null", Repair::DropNull),
    ("keep", Repair::Keep),
];
/// The meanings of the two columns of an error, each with whether they are signed.
pub const SIDES: &[(&str, bool)] = &[("sizes", false), ("shifts", true)];

/// The rows of a matrix, in which a cell may be blank.
const ROWS: KeyShape = List(&List(&Either(&[Scalar, Blank])));
/// A matrix as a word or a file, as its rows, or in its long form.
const ONE_MATRIX: KeyShape = Either(&[Scalar, ROWS, Record(&MATRIX)]);
/// One matrix for the total error, or one under the name of each error.
const MATRICES: KeyShape = Either(&[ONE_MATRIX, Map(&ONE_MATRIX)]);
/// An error in its short or its long form.
const ONE_ERROR: KeyShape = Either(&[Scalar, Record(&ERROR)]);
/// A value in its short or its long form.
const ONE_VALUE: KeyShape = Either(&[Scalar, Record(&VALUE)]);
/// A HEPData table in its short or its long form.
const ONE_HEPDATA: KeyShape = Either(&[Scalar, Record(&HEPDATA)]);
/// A patch of a workspace in its short or its long form.
const ONE_PATCH: KeyShape = Either(&[Scalar, Record(&PATCH)]);
/// The errors of one source: one for all values, a list, or a map by their names.
const BUDGET_ROW: KeyShape = Either(&[Scalar, List(&Either(&[ONE_ERROR, Blank])), Map(&ONE_ERROR)]);
/// Observables by name, each as its range alone or in its long form.
const OBSERVABLES: KeyShape = Map(&Either(&[List(&Scalar), Record(&OBSERVABLE)]));

/// Which file events come from, and which of its rows.
const EVENT_FILE: &[KeySpec] = &[
    key("file", SCALARS, "CSV files; in the Python package also ROOT or Parquet files."),
    key("tree", Scalar, "Which tree of a ROOT file."),
    key("where", SCALARS, "Conditions that an event must pass."),
    key("weight", Scalar, "Refused: events cannot have weights."),
];

/// Names for the columns of a file.
const COLUMNS: &[KeySpec] =
    &[key("columns", Map(&Scalar), "Our name for a column, and its heading or its number in the file.")];

/// Columns of a file that are not to be read.
const IGNORE: &[KeySpec] = &[key("ignore", SCALARS, "Columns or errors to leave out; `*` matches any text.")];

/// Which part of a HEPData record to read.
const COLUMN: &[KeySpec] = &[
    key("table", Scalar, "Which table of a HEPData record: its name."),
    key("column", Scalar, "Which dependent variable: its number from 1, or its name."),
    key("qualifiers", Map(&Scalar), "Which dependent variable: the one that has these qualifiers."),
];

/// How the rows of a table become measured values.
const TABLE_ROWS: &[KeySpec] = &[
    key("file", Scalar, "The table's file, relative to this one."),
    key("formula", Scalar, "The prediction of every row, which may use the row's variables."),
    key("name", Scalar, "Rows are called NAME_1, NAME_2 and so on; by default after the file."),
    key("index", Scalar, "The variable that holds the row's number, from 1; `row` by default."),
    key("scale", Number, "A factor on the values and their errors."),
    key("unit", Scalar, "`deg` or `rad`, if the values are angles."),
    key("period", Number, "The period of the values, in their unit."),
    key("variables", SCALARS, "Names for the independent variables of a HEPData table, in order."),
    key("rows", Several(&Whole), "The rows to use, numbered from 1; all by default."),
];

/// An entry of `measurements`.
pub const MEASUREMENT: KeyTable = table(
    "measurement",
    &[&[
        key("source", Scalar, "Where the numbers were published."),
        key("label", Scalar, "What tables and figures call it."),
        key("errors", SCALARS, "Names for the errors, in the order in which the values give them."),
        key("values", Either(&[Map(&ONE_VALUE), List(&ONE_VALUE)]), "Predictions and their measured values."),
        key("formula", Scalar, "The prediction of every listed value or row that has none of its own."),
        key("table", Either(&[Scalar, Record(&CSV)]), "Values from a CSV file."),
        key("hepdata", Several(&ONE_HEPDATA), "Values from HEPData tables, in order."),
        key("events", Either(&[SCALARS, Record(&EVENTS)]), "Unbinned events, from a file or simulated."),
        key("observables", OBSERVABLES, "What is fitted of each event, with its range."),
        key("components", Map(&Record(&COMPONENT)), "The kinds of event, each with a yield and a shape."),
        key("categories", Map(&SCALARS), "Columns that split the events into samples, with their values."),
        key("workspace", Either(&[Scalar, Record(&WORKSPACE)]), "A HistFactory workspace in pyhf's JSON."),
        key("surface", Record(&SURFACE), "A likelihood map in two dimensions."),
        key("budget", Record(&BUDGET), "Further errors, as a table of sources by values."),
        key("correlation", MATRICES, "One matrix for the total error, or one under each error's name."),
        key("covariance", MATRICES, "One matrix for the total error, or one under each error's name."),
        key("rfit", SCALARS, "The errors that are theory errors."),
        key("shared", Either(&[SCALARS, Map(&Scalar)]), "The errors that other measurements have in common."),
        key("absolute", SCALARS, "The correlated errors that must not scale with the prediction."),
        key("asymmetry", Choice(|| words(ASYMMETRIES)), "How the width passes between an error's two sides."),
        key(
            "repair",
            Choice(|| words(REPAIRS)),
            "What to do with a covariance that is singular or indefinite.",
        ),
    ]],
);

/// One measured value, in its long form.
pub const VALUE: KeyTable = table(
    "value",
    &[&[
        key("name", Scalar, "What tables and matrices call it; by default its formula."),
        key("formula", Scalar, "Its prediction; by default its name."),
        key("label", Scalar, "A TeX-style label."),
        key("value", Scalar, "The value as a paper prints it, or a bare number."),
        key(
            "errors",
            Either(&[ONE_ERROR, List(&ONE_ERROR), Map(&ONE_ERROR)]),
            "Errors, in order or by name.",
        ),
        key("limit", Number, "An upper limit."),
        key("lower_limit", Number, "A lower limit."),
        key("level", Scalar, "The confidence level of the limit."),
        key("count", Number, "A number of events, whose prediction is the Poisson mean."),
        key("curve", Either(&[Scalar, Record(&CURVE)]), "A tabulated likelihood."),
        key("unit", Scalar, "`deg` or `rad`, if it is an angle."),
        key("period", Number, "Its period, in its own unit."),
        key(
            "variables",
            Map(&Scalar),
            "Numbers, with or without errors, that its prediction may use by name.",
        ),
    ]],
);

/// One error, in its long form.
pub const ERROR: KeyTable = table(
    "error",
    &[&[
        key("plus", Scalar, "The size of the upper error."),
        key("minus", Scalar, "The size of the lower error."),
        key("up", Scalar, "The signed shift of the value when the source moves up by 1σ."),
        key("down", Scalar, "The signed shift of the value when the source moves down by 1σ."),
    ]],
);

/// A likelihood that is tabulated along one prediction.
pub const CURVE: KeyTable = table(
    "curve",
    &[
        &[
            key("at", List(&Number), "Values of the prediction, in order."),
            key("delta_chi2", List(&Number), "Δχ² at each."),
            key("p_value", List(&Number), "1−CL at each."),
            key("file", Scalar, "A table, or the result.json of an earlier run."),
            key("scan", Scalar, "Which scan of that result."),
        ],
        COLUMNS,
        COLUMN,
    ],
);

/// Where the events of a measurement come from.
pub const EVENTS: KeyTable = table(
    "entry of events",
    &[
        EVENT_FILE,
        &[
            key(
                "simulate",
                Map(&Scalar),
                "In place of a file: the true values of parameters and quantities.",
            ),
            key("seed", Whole, "The seed of that simulation; 1 by default."),
        ],
    ],
);

/// An entry of `templates`.
pub const TEMPLATE: KeyTable = table(
    "template",
    &[
        EVENT_FILE,
        &[
            key("observables", OBSERVABLES, "Its one or two arguments, with their ranges."),
            key("smoothing", Number, "A factor on the bandwidth of the kernel; 1 by default."),
        ],
    ],
);

/// One observable of events, in its long form.
pub const OBSERVABLE: KeyTable = table(
    "observable",
    &[&[
        key(
            "range",
            List(&Scalar),
            "Events outside `[low, high]` are left out, and shapes are normalised over it.",
        ),
        key("formula", Scalar, "Its value, from the file's columns; by default the column of its name."),
        key("label", Scalar, "A TeX-style label."),
        key("unit", Scalar, "Its unit, for figures."),
        key("bins", Whole, "The bins of its projection."),
    ]],
);

/// One kind of event in an unbinned fit.
pub const COMPONENT: KeyTable = table(
    "component",
    &[&[
        key("yield", Scalar, "Its expected number of events."),
        key("shape", Scalar, "A formula of the observables that is never negative."),
        key("label", Scalar, "What legends call it."),
    ]],
);

/// A HistFactory workspace, in its long form.
pub const WORKSPACE: KeyTable = table(
    "workspace",
    &[&[
        key("file", Scalar, "Its JSON file."),
        key("patch", Several(&ONE_PATCH), "JSON patches to apply, in order."),
        key("measurement", Scalar, "Which of its measurements; by default the first."),
        key(
            "rename",
            Map(&Scalar),
            "New names for its modifiers. `*` matches any text, and stands for the old name.",
        ),
        key("shared", SCALARS, "Its modifiers that are one with a shared error or an included name."),
    ]],
);

/// A patch of a workspace, in its long form.
pub const PATCH: KeyTable = table(
    "patch",
    &[&[key("file", Scalar, "A JSON Patch, or a patch set."), key("name", Scalar, "Which patch of a set.")]],
);

/// A likelihood that is tabulated over two predictions.
pub const SURFACE: KeyTable = table(
    "surface",
    &[
        &[
            key("of", List(&Scalar), "The predictions along its two axes."),
            key("file", Scalar, "A table, or the result.json of an earlier run."),
            key("scan", Scalar, "Which plane of that result."),
        ],
        COLUMNS,
        COLUMN,
    ],
);

/// A table of values in delimited text, in its long form.
pub const CSV: KeyTable = table(
    "table",
    &[
        TABLE_ROWS,
        COLUMNS,
        IGNORE,
        COLUMN,
        &[key(
            "sides",
            Choice(|| words(SIDES)),
            "Whether the two columns of an error are sizes or signed shifts.",
        )],
    ],
);

/// A HEPData table of values, in its long form.
pub const HEPDATA: KeyTable = table("hepdata", &[TABLE_ROWS, IGNORE, COLUMN]);

/// A correlation or covariance matrix, in its long form.
pub const MATRIX: KeyTable = table(
    "matrix",
    &[
        &[
            key("matrix", ROWS, "Its rows, or named pairs."),
            key("file", Scalar, "A CSV file that holds it."),
            key("hepdata", Scalar, "A HEPData table that holds it."),
            key("scale", Number, "A factor on every element."),
            key("order", SCALARS, "The value of each row, with `-` for a row to skip; or the word `values`."),
        ],
        COLUMN,
    ],
);

/// An error budget.
pub const BUDGET: KeyTable = table(
    "budget",
    &[
        &[
            key("sources", Map(&BUDGET_ROW), "Each source's errors: one for all values, a list, or by name."),
            key("file", Scalar, "A CSV file of sources by values."),
            key("percent", Boolean, "The entries are percentages of the values."),
            key("scale", Number, "A factor on the absolute entries."),
            key("correlated", SCALARS, "The sources that are fully correlated between the values."),
            key("total", BUDGET_ROW, "The printed totals, to be checked against the sources."),
        ],
        IGNORE,
    ],
);
