//! Mutated input for every reader: none may panic, hang or overflow its stack.
//!
//! An input that draws a new kind of answer is mutated further. `FLAVFIT_FUZZ=SEED:COUNT` chooses other and
//! more inputs. The one being read lies in `target/tmp`, so that it outlives a crash.

use std::collections::HashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use flavfit::{Analysis, Edits, Error, OutputOptions, Record};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use serde_json::json;

use crate::common::{analysis, run};
use crate::readers::{gzip, tar, zip};

/// An input takes milliseconds, so one that takes this long hangs, however busy the machine.
const HANG: Duration = Duration::from_secs(600);
/// The most bytes in a mutant.
const LONGEST: usize = 60_000;
/// Numbers at the limits of the numeric types, which a mutation puts in the place of another number.
const NUMBERS: &str = "0 -0 1 -1 0.5 2 1e-320 1e-300 1e-17 1e17 1e300 -1e300 1.7e308 -1.7e308 1e999 4294967295 \
                       18446744073709551615 0.9999999999999999 null";

/// A random member of the corpus with a few random changes, some of which insert one of the `words`.
fn mutate(rng: &mut impl Rng, corpus: &[Vec<u8>], words: &[&str]) -> Vec<u8> {
    let mut bytes = corpus.choose(rng).unwrap().clone();
    for _ in 0..[1, 1, 1, 2, 2, 3, 6][rng.random_range(0..7)] {
        let start = rng.random_range(0..=bytes.len());
        let end = bytes.len().min(start + (1 << rng.random_range(0..6)));
        let run_of = |from: usize, is_part: fn(&u8) -> bool| {
            let before = bytes[..from].iter().rev().take_while(|byte| is_part(byte)).count();
            from - before..from + bytes[from..].iter().take_while(|byte| is_part(byte)).count()
        };
        let word = words.choose(rng).unwrap().as_bytes().to_vec();
        let (span, new) = match rng.random_range(0..12) {
            0 => (start..end, Vec::new()),
            1 => (start..start, vec![rng.random()]),
            2 | 3 => (start..start, word),
            4 => (run_of(start, u8::is_ascii_alphanumeric), word),
            5 => (start..end, bytes[start..end].repeat([2, 2, 3, 30, 1500][rng.random_range(0..5)])),
            6 => {
                let line = run_of(start, |byte| *byte != b'\n');
                (line.start..line.start, [&bytes[line], b"\n"].concat())
            }
            7 => (run_of(start, |byte| !b"\n,[]{}".contains(byte)), Vec::new()),
            8 => {
                let other = corpus.choose(rng).unwrap();
                let from = rng.random_range(0..=other.len());
                (start..start, other[from..other.len().min(from + 30)].to_vec())
            }
            _ => {
                let digit = bytes[start..].iter().position(u8::is_ascii_digit).map_or(start, |at| start + at);
                let number = *Vec::from_iter(NUMBERS.split_whitespace()).choose(rng).unwrap();
                (run_of(digit, |byte| b"0123456789.e-".contains(byte)), number.into())
            }
        };
        bytes.splice(span, new);
        bytes.truncate(LONGEST);
    }
    bytes
}

/// The ends of an answer, since its middle quotes the input.
fn kind(answer: &str) -> String {
    let letters: String = answer.chars().filter(char::is_ascii_alphabetic).collect();
    let start = answer.split('`').next().unwrap().chars().filter(char::is_ascii_alphabetic).take(120);
    String::from_iter(start) + &letters[letters.len().saturating_sub(20)..]
}

/// Hands `read` the file and the text of each of the `seeds`, and then of `count` mutants of them.
///
/// `read` must answer with a summary, or refuse a mutant as bad input. The `words` are separated by `¦`.
fn fuzz(
    name: &str,
    mut count: u64,
    seeds: &[impl AsRef<[u8]>],
    words: &'static str,
    read: impl Fn(&Path, &str) -> flavfit::Result<String> + Send + 'static,
) {
    let mut seed = 1;
    if let Ok(choice) = std::env::var("FLAVFIT_FUZZ") {
        let (chosen_seed, chosen_count) = choice.split_once(':').expect("FLAVFIT_FUZZ is SEED:COUNT");
        seed = chosen_seed.parse().unwrap();
        count = chosen_count.parse().unwrap();
    }
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("fuzz_{name}_{seed}"));
    std::fs::create_dir_all(&folder).unwrap();
    let mut corpus: Vec<Vec<u8>> = seeds.iter().map(|seed| seed.as_ref().to_vec()).collect();
    let file = folder.join("input.txt");
    let (heartbeat, heartbeats) = mpsc::channel();
    let seeds = seeds.len() as u64;
    let worker = std::thread::spawn(move || {
        let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
        let words: Vec<_> = words.split('¦').collect();
        let mut kinds = HashSet::new();
        let mut accepted = 0;
        let mut panicked = Vec::new();
        for number in 0..seeds + count {
            let bytes = if number < seeds {
                corpus[number as usize].clone()
            } else {
                // Half start from the seeds, which keeps the mutants near to what is accepted.
                let parents = if number % 2 == 0 { &corpus[..seeds as usize] } else { &corpus };
                mutate(&mut rng, parents, &words)
            };
            std::fs::write(&file, &bytes).unwrap();
            heartbeat.send(()).unwrap();
            let answer =
                match catch_unwind(AssertUnwindSafe(|| read(&file, &String::from_utf8_lossy(&bytes)))) {
                    Ok(Ok(summary)) => (true, kind(&summary)),
                    Ok(Err(Error::Input(problems))) if number >= seeds => {
                        (false, kind(&format!("{} {:?}", problems[0].message, problems[0].help)))
                    }
                    _ => {
                        std::fs::copy(&file, file.with_file_name(format!("find_{number}.txt"))).unwrap();
                        panicked.push(number);
                        continue;
                    }
                };
            accepted += u64::from(answer.0);
            // Most mutants of what is refused are refused too, and reach little.
            if bytes.len() < LONGEST / 2
                && kinds.insert(answer.clone())
                && (answer.0 || rng.random_ratio(1, 8))
            {
                corpus.push(bytes);
            }
        }
        (accepted - seeds.min(accepted), kinds.len(), panicked)
    });
    while heartbeats
        .recv_timeout(HANG)
        .inspect_err(|end| assert_ne!(*end, RecvTimeoutError::Timeout, "see {folder:?}"))
        .is_ok()
    {}
    let (accepted, kinds, panicked) = worker.join().unwrap();
    println!("{name}: {count} inputs, {accepted} accepted, {kinds} kinds of answer");
    assert!(panicked.is_empty(), "the inputs {panicked:?} were neither read nor refused; see {folder:?}");
    assert!(accepted > 0, "no mutant got past the reader");
}

fn loaded(config: &serde_json::Value) -> flavfit::Result<Analysis> {
    Analysis::from_yaml(&config.to_string(), "fuzz", &Edits::default())
}

/// Fits and prints, since odd numbers that get past a reader show only there.
fn fitted(config: &serde_json::Value) -> flavfit::Result<String> {
    let record = loaded(config)?.fit()?;
    assert!(record.fit.as_ref().unwrap().chi2.is_finite() && !record.to_markdown().is_empty());
    Ok(record.warnings.concat())
}

/// Makes every table and picture.
fn shown(record: &Record) -> String {
    let pictures = record.pictures(&OutputOptions::default());
    assert!(pictures.iter().all(|picture| picture.svg().trim_end().ends_with("</svg>")));
    assert!(record.to_latex().contains("\\end{document}"));
    // Letters, since digits do not count towards the kind of an answer.
    "p".repeat(pictures.len()) + &"l".repeat(record.to_markdown().lines().count())
}

#[test]
fn formulas() {
    let seeds = [
        "1 + r^2 + 2*r*cos(d + 30*deg)",
        "abs2(1 + polar(r, d)) / max(r, 0.5, -c)",
        "arg(conj(z)**-1.5e0 * exp(i*pi/3)) - atan2(im(z), re(z))",
        "f(z, k=sqrt(c)) * log(1 + r) − asin(r) + tan(r)^-2^0.5",
    ];
    let words =
        "(¦)¦,¦^¦**¦-¦+¦*¦/¦=¦.¦e¦i¦pi¦r¦d¦z¦c¦q¦f(¦k=¦sqrt(¦log(¦abs(¦arg(¦min(¦acos(¦exp(¦×¦φ¦²¦ ¦inf";
    fuzz("formula", 600, &seeds, words, |_, text| {
        let config = json!({
            "constants": {"c": 2},
            "parameters": {"r": {"range": [0, 1]}, "d": {"range": [0, 360], "unit": "deg", "periodic": true}},
            "functions": {"f(a, k=1)": "k * abs(a)"},
            "quantities": {"z": "r + i*d", "q": text},
            "measurements": {"m": {"values": {"q": "1.1 ± 0.1", "r": "0.4 ± 0.1", "d": "40 ± 10"}}},
        });
        // A wild formula has thousands of minima, so most are only differentiated and evaluated.
        if text.len() % 16 == 0 { fitted(&config) } else { Ok(loaded(&config)?.check()?.warnings.concat()) }
    });
}

#[test]
fn values() {
    let seeds = [
        "1.164 ± 0.081 (stat) ± 0.036 (syst)",
        "(+12.5 +5.8 −4.1 ± 1.4)%",
        "185.3(25)(31)e-4",
        "$5.5^{+14.2}_{-2.7} \\times 10^{-3}$",
        "250 ± 8 ± 2% rel",
        "(65.9 +- 3.5)°",
        "< 4.3e-12 @ 90% CL",
    ];
    let words = "±¦∓¦+-¦\\pm¦+¦-¦−¦(¦)¦^¦_¦{¦}¦%¦rel¦e¦E-¦×10¦⁻³¦deg¦rad¦°¦<¦@¦CL¦stat¦.¦,¦ ¦\u{a0}¦0¦9";
    fuzz("value", 1000, &seeds, words, |_, text| {
        fitted(&json!({"parameters": {"x": {}}, "measurements": {"m": {"values": {"x": text}}}}))
    });
}

#[test]
fn labels() {
    let seeds = [
        r"r^{D^{*0}K}_B",
        r"\mathcal{B}(\bar{B}^0_s \to \mu^+\mu^-) \times 10^{9}",
        r"Belle II 50% $A_{\rm CP}$ & <b>",
        r"\frac{\Delta\Gamma}{\sqrt{2}\,\hat\rho}",
        "Höcker–Lacker ÿ",
    ];
    let words = "{¦}¦$¦^¦_¦\\¦\\bar¦\\frac¦\\sqrt¦\\rm ¦\\text{¦\\to¦\\vec¦\\left(¦\\input¦~¦%¦#¦&¦<¦\"¦'¦\u{304}¦𝓑¦中¦\n¦ ";
    let record =
        run("parameters: {x: {}}\nmeasurements: {m: {values: {x: 1 ± 1}}}\nscans: {x: {over: x, points: 3}}");
    fuzz("label", 150, &seeds, words, move |_, text| {
        let mut record = record.clone();
        let label = Some(text.to_owned());
        record.variables["x"].label = label.clone();
        record.variables["x"].unit = label.clone();
        record.title = label.clone();
        record.experiment = label.clone();
        record.scans["x"].label = label.clone();
        record.measurements["m"].label = label;
        // pdflatex reads accented Latin letters, dashes and quotes, but no other scripts.
        let is_readable = |c: char| c.is_ascii() || matches!(c, 'À'..='ž' | '–'..='”');
        assert!(record.to_latex().chars().all(is_readable) && !record.to_html().contains("<b>"));
        Ok(shown(&record) + text.get(..3).unwrap_or(""))
    });
}

#[test]
fn tables() {
    let seeds = [
        "name,x,value,stat_plus,stat_minus,syst\na,1,1.164,0.2,0.1,2%\nb,2,-3.5,0.25,0.3,-\n",
        "Rates\n\nx;count\n1,5;3\n\"2,25\";7\n",
        "# percent\nsource,a,b,correlation\ntags,0.5,0.5,full\nfit,-,1.5,0.2\ntotal,0.5,1.6,\n",
        "\ta\tb\na\t1\t0.3\nb\t0.3\t1\n",
        "x   delta_chi2\n-1  4\n0.5 0\n2   3.5\n",
        "independent_variables:\n- header: {name: x}\n  values: [{low: 0, high: 1}, {value: 2}, {value: 3}]
dependent_variables:\n- header: {name: y}\n  values:\n  - {value: 1.5, errors: &e [{symerror: 10%, label: stat}]}
  - value: '2.'\n    errors: [{asymerror: {plus: 0.2, minus: -0.3}}]\n  - {value: 3, errors: *e}\n",
        "independent_variables:\n- values: [{value: 1}, {value: 1}, {value: 2}]\n- values: [{value: 1}, {value: 2}, {value: 2}]
dependent_variables:\n- values: [{value: 0.25}, {value: 0.1}, {value: 0.25}]\n",
        ",x,x_err,value,err_low,err_high,syst [%],err_total\n0,1,0.1,100,3,3,4,5\n1,2,0.1,200,6,6,4,10\n",
        "\\begin{tabular}{c|cc}\n & $b$ & \\multicolumn{1}{c}{$a$} \\\\ \\hline % top\n$b$ & 1 & $-0.3$ \\\\[2pt]\n$a$ & & 1\n\\end{tabular}\n",
        "# c b a\n0.1D+01 0.2 0.1\n0.2 1 0.3\n0.1 0.3 1\n",
        "# a nll\n0.5 7\n-1 9\n2 8.5\n",
        "#: name: T\n#: RE,A\nx,x LOW,x HIGH,y,stat +,stat -\n0.5,0,1,10,1,-1\n1.5,1,2,12,2%,-3%\n",
        "#: name: T\nbin,bin,\n1,1,1\n2,1,0.3\n1,2,0.3\n2,2,1\n",
        r#"{"headers": [{"name": "x [GeV]", "colspan": 1}, {"name": "y", "colspan": 1}], "qualifiers": {"RE": [{"type": "RE", "value": "A", "group": 0}]},
"values": [{"x": [{"value": "1"}], "y": [{"value": "2", "errors": [{"symerror": 0.1}]}]}]}"#,
        "comment: c\n---\nname: T\nindependent_variables: [{header: {name: x}, values: [{value: 1}]}]
dependent_variables: [{values: [{value: 4, errors: [{symerror: 1}]}]}]\n",
    ];
    let words = ",¦;¦\t¦|¦\n¦\r¦\"¦'¦ ¦-¦%¦#¦.¦±¦a¦b¦x¦value¦count¦name¦formula¦stat¦total¦correlation¦full¦p_value¦\u{feff}¦{¦}¦[¦]¦: ¦*e¦&e ¦.inf¦<<: ¦&¦\\\\¦\\¦$¦#: ¦\n---\n¦_low¦ +¦ -¦ [%]¦(¦)¦err¦φ¦#pi¦D-";
    fuzz("table", 800, &seeds, words, |file, text| {
        let pair = json!({"a": "1 ± 0.5", "b": "2 ± 0.5"});
        let uses = match text.contains("_variables") || text.contains("headers") {
            true => vec![
                json!({"hepdata": file, "formula": "a + b*x"}),
                json!({"values": pair, "covariance": {"hepdata": file}}),
                json!({"values": {"a": {"curve": {"file": file, "columns": {"chi2": 2}}}}}),
            ],
            false => vec![
                json!({"table": file, "formula": "a + b*x"}),
                json!({"values": pair, "budget": {"percent": true, "file": file}}),
                json!({"values": pair, "correlation": file}),
                json!({"values": {"a": {"curve": file}}}),
            ],
        };
        let fit = |keys| fitted(&json!({"parameters": {"a": {}, "b": {}}, "measurements": {"m": keys}}));
        let mut answers: Vec<_> = uses.into_iter().map(fit).collect();
        // Worst first: what is no refusal, then what was read.
        answers.sort_by_key(|answer| (matches!(answer, Err(Error::Input(_))), answer.is_ok()));
        answers.swap_remove(0)
    });
}

#[test]
fn archives() {
    let table =
        "independent_variables: []\ndependent_variables: [{values: [{value: 4, errors: [{symerror: 1}]}]}]";
    let members =
        [("r/submission.yaml", "name: T\ndata_file: t.yaml"), ("r/t.yaml", table), ("r/t.png", "picture")];
    let csv = [("T.csv", "#: name: T\ny,e +,e -\n4,1,-1"), ("U.csv", "")];
    let seeds = [zip(&members), zip(&csv), tar(&members), gzip(&tar(&members)), gzip(&tar(&csv))];
    fuzz(
        "archive",
        1000,
        &seeds,
        "PK¦\0¦\0\0\0\0¦../¦/¦.yaml¦.csv¦77777777¦L¦x¦S¦\x7f\x7f\x7f\x7f",
        |file, _| {
            let named = file.with_file_name("input.zip");
            std::fs::copy(file, &named).unwrap();
            let measurement = json!({"hepdata": {"file": named, "table": "T"}, "formula": "a"});
            Ok(loaded(&json!({"parameters": {"a": {}}, "measurements": {"m": measurement}}))?
                .check()?
                .warnings
                .concat())
        },
    );
}

const CONFIG: &str = "title: A $\\phi$\ninclude: [glw]\nconstants: {b: 2}
parameters:\n  x: &x {range: [0, 10], start: 1}\n  y: {<<: *x, unit: deg, periodic: true}\nquantities: {q: x + y}
measurements:\n  m:\n    errors: [stat, th, lumi]\n    rfit: [th]\n    shared: [lumi]\n    correlation: {stat: [[1, 0.3], [1]]}
    values:\n      x: 3 +1 -0.5 ± 0.2 ± 2% rel\n      y: 5 ± 1 ± 0 ± 1% rel\n  n: {values: {x + b: {count: 4}}}
scans:\n  x: {over: x, points: 4, method: cls, toys: 20, flat_prior: 0.9}\n  p: {over: [x, y], points: [3, 3]}
hypotheses: {h: {fix: {q: 2}, method: plugin, toys: 20}}\nfigures: {f: {scans: [p], outline: [[0, 0], [x, 1]]}}\n";

#[test]
fn configs() {
    let words = "\n¦  ¦: ¦- ¦,¦{¦}¦[¦]¦'¦\"¦\\¦#¦&x ¦*x¦<<¦? ¦!¦|¦>¦---\n¦~¦.inf¦x¦y¦q¦range¦fixed¦at¦values¦remove¦include¦budget¦true";
    fuzz("config", 600, &[CONFIG], words, |file, _| Ok(Analysis::load(file)?.check()?.warnings.concat()));
}

#[test]
fn results() {
    let analysis = analysis(CONFIG);
    let records =
        [analysis.run(), analysis.diagnose(&["x"]), analysis.predict(&["q"], &flavfit::Keys::new())];
    let seeds = records.map(|record| {
        // The text of the config and the dense curve would take most of the mutations.
        let mut record: serde_json::Value = serde_json::from_str(&record.unwrap().to_json()).unwrap();
        record.as_object_mut().unwrap().remove("config");
        for (list, most) in [
            ("/scans/x/curve/at", 6),
            ("/scans/x/curve/delta_chi2", 6),
            ("/scans/p/contours/0/polygons/0", 5),
            ("/scans/p/contours/1/polygons/0", 5),
        ] {
            if let Some(list) = record.pointer_mut(list).and_then(|list| list.as_array_mut()) {
                list.truncate(most);
            }
        }
        record.to_string()
    });
    let words =
        "null¦[]¦{}¦\"\"¦true¦false¦,¦0,¦[0,0],¦null,¦x¦y¦p¦wilks¦cls¦plugin¦failed¦unreachable¦deg¦\\u0000";
    fuzz("result", 500, &seeds.each_ref().map(String::as_str), words, |file, _| {
        let record = Record::load(file)?;
        let curve = json!({"curve": {"file": file, "scan": "x"}});
        let config = json!({"parameters": {"x": {}}, "measurements": {"m": {"values": {"x": curve}}}});
        assert!(matches!(loaded(&config), Ok(_) | Err(Error::Input(_))));
        Ok(shown(&record))
    });
}
