//! The sections of a config, and the keys of its definitions and settings.

use super::flag::Typing::{Natural, Real, Switch, Verbatim};
use super::measurements::{MEASUREMENT, TEMPLATE};
use super::requests::{BAND, FIGURE, HYPOTHESIS, METHODS, PROJECTION, SCAN, THEORY_ERRORS};
use super::styles::STYLE;
use super::table::KeyShape::{
    Blank, Boolean, Choice, Either, List, Map, Number, Record, Scalar, Several, Whole,
};
use super::table::{KeyShape, KeySpec, KeyTable, SCALARS, key, table, words};
use crate::config::theory::TheoryVolume;

/// The rules for discrepant averages, each with whether it inflates their errors.
pub const SCALE_FACTORS: &[(&str, bool)] = &[("none", false), ("pdg", true)];

const ONE_QUANTITY: KeyShape = Either(&[Scalar, Record(&QUANTITY)]);

/// One value for a whole vector, or a list with one for each element.
const BY_ELEMENT: KeyShape = Either(&[Scalar, List(&Either(&[Scalar, Blank]))]);

/// The top level of a config.
pub const CONFIG: KeyTable = table(
    "config",
    &[&[
        key("format", Whole, "The version of the config format: 1."),
        key("title", Scalar, "The title of reports and figures."),
        key("include", SCALARS, "Files, relative to this one, and library names to take entries from."),
        key("remove", Record(&REMOVE), "Included entries to leave out."),
        key("constants", Map(&SCALARS), "Numbers, or formulas of other constants. A list is a vector."),
        key("parameters", Map(&Record(&PARAMETER)), "What the fit varies."),
        key("functions", Map(&Scalar), "Formulas under signatures such as `rate(r, kappa=1)`."),
        key(
            "quantities",
            Map(&Several(&ONE_QUANTITY)),
            "Named formulas of the parameters. A list is a vector.",
        ),
        key(
            "templates",
            Map(&Record(&TEMPLATE)),
            "Shapes from simulated samples, which formulas call by name.",
        ),
        key("measurements", Map(&Record(&MEASUREMENT)), "Groups of values that were measured together."),
        key(
            "predicted_by",
            Map(&Scalar),
            "New predictions of included values, under `measurement` or `measurement.value`.",
        ),
        key("constraints", Map(&Scalar), "Comparisons with <=, >= or == that every fit must obey."),
        key("scans", Map(&Record(&SCAN)), "Confidence intervals and regions to find."),
        key("hypotheses", Map(&Record(&HYPOTHESIS)), "Values to test against the best fit."),
        key(
            "bands",
            Map(&Record(&BAND)),
            "Functions of a variable, to be given with their profile intervals.",
        ),
        key("figures", Map(&Record(&FIGURE)), "Pictures that combine scans, or changes to a picture."),
        key("styles", Map(&Record(&STYLE)), "Looks that figures can share."),
        key("projection", Record(&PROJECTION), "Replaces the data by predictions, and scales the errors."),
        key("settings", Record(&SETTINGS), "Choices that hold for the whole analysis."),
    ]],
);

/// The sections of which a config can leave included entries out.
pub const REMOVE: KeyTable = table(
    "remove",
    &[&[
        key("constants", SCALARS, "Included constants to leave out."),
        key("parameters", SCALARS, "Included parameters to leave out."),
        key("functions", SCALARS, "Included functions to leave out."),
        key("quantities", SCALARS, "Included quantities to leave out."),
        key("templates", SCALARS, "Included templates to leave out."),
        key("measurements", SCALARS, "Included measurements to leave out."),
        key("predicted_by", SCALARS, "Included changes of predictions to leave out."),
        key("constraints", SCALARS, "Included constraints to leave out."),
        key("scans", SCALARS, "Included scans to leave out."),
        key("hypotheses", SCALARS, "Included hypotheses to leave out."),
        key("bands", SCALARS, "Included bands to leave out."),
        key("figures", SCALARS, "Included figures to leave out."),
        key("styles", SCALARS, "Included styles to leave out."),
    ]],
);

/// How a parameter or a quantity is shown.
const DISPLAY: &[KeySpec] = &[
    key(
        "unit",
        Scalar,
        "`deg` makes all its numbers degrees, while formulas see radians; any other is a label.",
    ),
    key("periodic", Boolean, "The range is one period, and has no boundaries."),
    key("label", Scalar, "A TeX-style label, in single quotes."),
];

/// An entry of `parameters`.
pub const PARAMETER: KeyTable = table(
    "parameter",
    &[
        &[
            key("range", List(&Scalar), "Hard bounds `[low, high]`; either may be `.inf` or `-.inf`."),
            key("size", Whole, "Makes it a vector of so many parameters, numbered from 0."),
            key("start", BY_ELEMENT, "A hint for the search; not needed with a finite range."),
            key("fixed", BY_ELEMENT, "Fixes the parameter at this value."),
        ],
        DISPLAY,
    ],
);

/// An entry of `quantities`, in its long form.
pub const QUANTITY: KeyTable = table(
    "quantity",
    &[
        &[
            key("formula", Scalar, "Its definition."),
            key(
                "range",
                List(&Scalar),
                "The default window of its scans, and its period; never a constraint.",
            ),
        ],
        DISPLAY,
    ],
);

/// The section `settings`.
pub const SETTINGS: KeyTable = table("settings", &[SETTING_KEYS]);

/// The keys of `settings`. Every command that reads a config takes those that have a flag.
pub(super) const SETTING_KEYS: &[KeySpec] = &[
    key("seed", Whole, "The seed of searches and toys; 1 by default."),
    key("method", METHODS, "The method of every request that names none; `auto` by default."),
    key("solution_window", Number, "Minima up to this Δχ² count as solutions; 25 by default."),
    key("effort", Whole, "A factor on the number of random starts; 1 by default.")
        .flag("--effort N", Natural),
    key("theory_errors", THEORY_ERRORS, "How to treat theory errors; `rfit` by default.")
        .flag("--theory-errors KIND", Verbatim),
    key(
        "theory_volume",
        Choice(|| words(TheoryVolume::ALL)),
        "The shape that theory biases lie in; `ball` by default.",
    )
    .flag("--theory-volume SHAPE", Verbatim),
    key("theory_range", Number, "How many times its error a theory bias may be; 1 by default.")
        .flag("--theory-range R", Real),
    key("approximate_toys", Boolean, "Let toys shift a likelihood curve or map by a Gaussian of its width.")
        .flag("--approximate-toys", Switch),
    key("scale_factor", Choice(|| words(SCALE_FACTORS)), "`pdg` inflates the errors of discrepant averages.")
        .flag("--scale-factor RULE", Verbatim),
    key("style", Several(&Either(&[Scalar, Record(&STYLE)])), "The style of every figure."),
    key("experiment", Scalar, "A label for the corner of every figure."),
];
