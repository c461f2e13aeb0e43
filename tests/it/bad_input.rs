//! Bad input ends with status 2 and a message that gives the file, the line and the fix.

use crate::common::{Ran, flavfit};

/// Lines 1 to 4 of most configs here.
const START: &str = "parameters:\n  x: {range: [-10, 10]}\n  d: {range: [0, 360], unit: deg, periodic: true}\nmeasurements:\n";
const SOUND: &str = "  m: {values: {x: 1 ± 1, d: 5 ± 1}}\n";

#[track_caller]
fn refused(config: &str, arguments: &[&str]) -> String {
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("c.yaml"), config).unwrap();
    let Ran { status, out, err } =
        flavfit(dir.path(), &[&arguments[..1], &["c.yaml"], &arguments[1..]].concat());
    assert_eq!((status, &*out), (2, ""), "{config}\n{err}");
    assert_eq!(dir.path().read_dir().unwrap().count(), 1, "{config}");
    err
}

/// Both `run` and `check` must find one problem, on this line, with these words.
#[track_caller]
fn assert_refused(config: &str, line: usize, words: &str) {
    for command in ["run", "check"] {
        let message = refused(config, &[command]);
        let is_right = message.starts_with(&format!("error: c.yaml:{line}:")) && message.contains(words);
        assert!(is_right && message.matches("error: ").count() == 1, "{config}\n{message}");
    }
}

#[test]
fn faulty_measurements() {
    let three = "values: {x: 1 ± 1, 2*x: 1 ± 1, 3*x: 1 ± 1}";
    for (keys, words) in [
        ("valeus: {x: 1 ± 1}, values: {x: 1 ± 1}", "did you mean `values`"),
        ("values: {xx: 1 ± 1}", "did you mean `x`"),
        ("values: {π * x: 1 ± 1}", "write `pi`"),
        ("values: {x²: 1 ± 1}", "write a power with `^`"),
        ("values: {log2(x): 1 ± 1}", "divide by `log(10)`"),
        ("values: {2x: 1 ± 1}", "with `*`"),
        ("values: {x * i: 1 ± 1}", "is complex"),
        ("values: {atan2(x, 1): 1 ± 1}", "single quotes"),
        ("values: {x: 1 ± -1}", "negative"),
        ("values: {x: 1 ± 0 ± 0}", "total error of zero"),
        ("values: {x: '1,164 ± 0,081'}", "decimal point"),
        ("values: {x: 2.488 ± 0.009e-5}", "use brackets"),
        ("values: {x: {count: -1}}", "at least 0"),
        ("values: {x: {curve: {at: [0, 2, 1], delta_chi2: [0, 1, 2]}}}", "not a function"),
        ("values: {sqrt(-1 - x^2): 1 ± 1}", "undefined (NaN) at every point"),
        ("values: {x: 1 ± 1 ± 1}, rfit: [theory]", "the key `errors` names"),
        (&format!("{three}, correlation: [[1, 0.1], [1]]"), "2 rows, but the measurement has 3"),
        (
            &format!("{three}, correlation: [[1, 0.3, 0], [0.03, 1, 0], [0, 0, 1]]"),
            "row 2, column 1 is 0.03, but row 1, column 2",
        ),
        (&format!("{three}, correlation: [[1, 0, 0], [1, 1], [1]]"), "mostly in rows"),
        (
            &format!("{three}, correlation: [[1, 0.9, -0.9], [1, 0.9], [1]]"),
            "`m` is not positive definite: its correlation has the eigenvalue -8.00e-1",
        ),
        (&format!("{three}, correlation: -0.6"), "`repair: nearest`"),
    ] {
        assert_refused(&format!("{START}  m: {{{keys}}}"), 5, words);
    }
}

#[test]
fn faulty_definitions_and_requests() {
    for (section, words) in [
        ("scans: {s: {over: x]}", "not valid YAML"),
        ("measurements: {}", "repeated"),
        ("quantities: {a: b + 1, b: c, c: a}", "a → b → c → a"),
        ("constants: {c: x}", "must be constant"),
        ("functions: {f(a): }", "left blank"),
        ("functions: {f(a): atan(a)}\nquantities: {q: f(i * x)}", "in the call at c.yaml:7"),
        ("scans: {s: {over: x, range: [2, 1]}}", "is empty"),
        ("scans: {s: {over: x, range: [0, null]}}", "`.inf`"),
        ("scans: {s: {over: d, range: [0, pi]}}", "in degrees"),
        ("scans: {s: {over: z}}\nquantities: {z: x * i}", "is complex"),
        ("scans: {s: {over: x, method: plugin, toys: 0}}", "at least 1"),
        ("scans: {s: {over: x, levels: [1]}}", "between 0 and 1"),
        ("scans: {s: {over: [x, d], method: cls}}", "one name"),
        ("hypotheses: {h: {fix: {x: 0}, method: cls}}", "needs a scan"),
        ("hypotheses: {h: {fix: {d: a}}}\nquantities: {a: {formula: 1, unit: deg}}", "`a` makes it radians"),
    ] {
        assert_refused(&format!("{START}{SOUND}{section}"), 6, words);
    }
    assert_refused("parameters:\n  x: {start: 1, fixed: true}", 2, "the value to hold it at");
    let curve = "  m: {values: {x: {curve: {at: [0, 1], delta_chi2: [0, 1]}}}}\n";
    assert_refused(
        &format!("{START}{curve}scans: {{s: {{over: x, method: plugin}}}}"),
        6,
        "toys cannot be drawn",
    );
}

#[test]
fn all_problems_are_listed_in_order() {
    let config = "parameters:\n  x: {range: [1, 0]}\n  y: {rnage: [0, 1]}\n  y: {}\nquantities:\n  q: z + 1
measurements:\n  m:\n    values: {y: 1 ± -1, 2*y: 1 ± 1}\n    correlation: [[1]]
  n:\n    values: {y: 1 ± 1}\n    rfit: [a]\n    shared: [b]\nscans:\n  s: {over: k}";
    let message = refused(config, &["fit"]);
    let lines = message.split("error: c.yaml:").skip(1).map(|rest| rest.split(':').next().unwrap());
    assert_eq!(Vec::from_iter(lines), ["2", "3", "4", "6", "9", "10", "13", "14", "16"], "{message}");
}

#[test]
fn faulty_flags_are_named() {
    for (arguments, words) in [
        ("scan x --method plugin --toys 0", "for `toys`, expected a whole number"),
        ("scan x --levels 1.5", "for `levels`, expected a probability"),
        ("scan x --levels 0.68 0.95", "with commas"),
        ("scan x --range 3:1", "is empty"),
        ("scan x d --range 0:1", "once for each name"),
        ("scan x d --points 2000", "the limit on grid points"),
        ("scan xx", "did you mean `x`"),
        ("test --fix d=pi", "in degrees"),
        ("test --fix x=1 --method cls", "needs a scan"),
    ] {
        let message = refused(&format!("{START}{SOUND}"), &Vec::from_iter(arguments.split(' ')));
        assert!(message.contains(words), "{arguments}: {message}");
    }
}

#[test]
fn a_natural_mistake_is_told_the_way_to_write_it() {
    let config = format!("{START}{SOUND}");
    for (arguments, words) in [
        (&["test", "--fix", "x=d+1"][..], "define `d: x - (d+1)` under `quantities`"),
        (&["test", "--fix", "x-d=0"], "define `q: x-d` under `quantities`"),
        (&["scan", "x/d"], "define `q: x/d` under `quantities`"),
        (&["scan", "x", "x/d"], "define `q: x/d` under `quantities`"),
        (&["scan", "nothing"], "choose from `x`, `d`"),
        (&["scan", "x", "--method", "feldman-cousins"], "use `plugin`"),
        (&["scan", "x", "--range", "0.2,0.5"], "cannot read `--range 0.2,0.5`"),
    ] {
        let message = refused(&config, arguments);
        assert!(message.contains(words), "{message}");
    }
    let total = "  m: {errors: [stat], values: {x: 1 ± 1, d: 5 ± 1}, correlation: {total: 0.2}}";
    assert_refused(&format!("{START}{total}"), 5, "takes no name");
    assert_refused(&format!("{START}  m: {{values: {{x: 0.262(+41 -39)}}}}"), 5, "in full");
    assert_refused(
        &format!("{config}figures:\n  f: {{scans: [x], marks: {{SM: [1, 2]}}}}\nscans: {{x: {{over: x}}}}"),
        7,
        "one value",
    );
    assert_refused(
        &format!("{config}figures:\n  f: {{scans: [d], marks: {{SM: pi}}}}\nscans: {{d: {{over: d}}}}"),
        7,
        "radians",
    );
    let starred = "parameters: {R*: {}}\nmeasurements: {m: {values: {R*: 1 ± 1}}}\nscans: {s: {over: R*}}";
    assert_refused(starred, 1, "cannot be a name");

    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("average.yaml"), config).unwrap();
    for name in ["average", "average.yml", "averge.yaml"] {
        assert!(flavfit(dir.path(), &["run", name]).err.contains("did you mean `average.yaml`?"), "{name}");
    }
}
