//! Events as people save them, the cuts on them, and their way through `generate` and `merge`.

use std::fs;
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use super::{best, fit_files, folder};
use crate::common::{Ran, assert_close, assert_says, flavfit, run_line};

/// A fit whose `N` counts the events, and whose `mean` is theirs.
fn config(events: &str, rest: &str) -> String {
    format!(
        "parameters: {{N: {{range: [0, 100]}}, mean: {{range: [0, 9]}}}}
measurements:
  m:
    events: {events}
    observables: {{M: [-20, 30]}}
    components: {{peak: {{yield: N, shape: 'gaussian(M, mean, 1)'}}}}
    {rest}"
    )
}

fn fit(events: &str, rest: &str, file: impl AsRef<[u8]>) -> Ran {
    fit_files(&[("my.yaml", config(events, rest).as_bytes()), ("e.csv", file.as_ref())])
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_way_to_save_events_gives_the_same_fit() {
    let clean = "M,pt\n4.25,1\n5,2\n6.5,3\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{}", clean.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        clean,
        "\u{feff}M,pt\r\n4.25,1\r\n5,2\r\n6.5,3\r\n,\r\n",
        "M,pt\r4.25,1\r5,2\r6.5,3",
        "# M pt\n4.250000e+00 1.000000e+00\n5.000000e+00 2.000000e+00\n6.500000e+00 3.000000e+00\n",
        "# M is the mass\n# M pt\n4.25,1\n#9,9\n5,2\n6.5,3\n",
        "4.25\n5\n6.5\n",
        "M\n5\n4,25\n6,5\n",
        "sep=;\nRun 2, magnet up;;\n;;\nm [GeV];pt;\n4,250;1;\n5;2;\n6,5;3;\n",
        "      M  pt\n0  4.25   1\n1  5.00   2\n2  6.50   3\n",
        ",pt,M\n0,1,\"4,25\"\n1,2,5\n2,3,\"6,5\"\n",
        "\"M\", \"pt\"\n\"4.25\", \"1\"\n\"5\", \"2\"\nM,pt\n 6.5\u{a0}, 3\n",
    ];
    for file in texts.map(|text| text.as_bytes().to_vec()).into_iter().chain([utf16, gzip(clean.as_bytes())])
    {
        let ran = fit("e.csv", "", &file);
        assert_eq!(ran.status, 0, "{}: {}", String::from_utf8_lossy(&file), ran.err);
        assert_close(best(&ran.json(), "N")[0], 3.0, 1e-5);
        assert_close(best(&ran.json(), "mean")[0], 5.25, 1e-5);
    }
}

#[test]
fn no_row_vanishes() {
    let by_side = "categories: {side: [left, right]}";
    for (rest, file, cause) in [
        ("", "M,pt\n5,1\n#N/A,2\n", "line 3"),
        ("", "M\n5\n\"\"\n6\n", "line 3"),
        ("", "id,M\n#1,5\n2,6\n", "line 2 could be a comment or an event"),
        ("", "id,M\n2,6\n# 1,5\n", "line 3 could be a comment or an event"),
        ("", "M,note\n5,\"open\n6,x\n7,y\n", "never closed"),
        ("", "5,1\nM,pt\n6,2\n", "above the headings"),
        ("", "# M pt\n5 1\n# pt M\n2 6\n", "line 3 heads the columns in another order"),
        ("", "M;pt\n5,250;1\n4,750;2\n", "decimals or thousands"),
        (by_side, "M,side\n5,left\n6,\n", "no entry for the category `side`"),
        ("categories: {q: [-1, 1]}", "M,q\n5,1\n6,0\n", "`where: q != 0`"),
    ] {
        assert_says(&fit("e.csv", rest, file), 2, cause);
    }
}

#[test]
fn cuts_take_booleans_text_and_logic() {
    let file =
        "M,ok,mode,pt\n1,True,KK,1\n2,FALSCH,KK,5\n3,true,pi pi,5\n4,False,K or pi,\n5,True,K or pi,3\n";
    let with = |cut: &str| fit(&format!("{{file: e.csv, where: \"{cut}\"}}"), "", file);
    for (cut, masses) in [
        ("ok", &[1.0, 3.0, 5.0][..]),
        ("ok == False", &[2.0, 4.0]),
        ("mode == 'KK' or mode == 'pi pi'", &[1.0, 2.0, 3.0]),
        ("mode == 'K or pi' and not ok", &[4.0]),
        ("pt > 4 || !ok", &[2.0, 3.0, 4.0]),
        ("(pt > 2) & ~((mode == 'KK') | (ok == 0))", &[3.0, 5.0]),
        ("mode == 'KK' and ok or (pt + 1) * 2 == 8 and ok", &[1.0, 5.0]),
    ] {
        let record = with(cut).json();
        assert_close(best(&record, "N")[0], masses.len() as f64, 1e-5);
        assert_close(best(&record, "mean")[0], masses.iter().sum::<f64>() / masses.len() as f64, 1e-5);
    }
    assert_says(&with("pt & 4"), 2, "no bit masks");
    assert_says(&with("pt != 9007199254740993"), 2, "more digits than a number keeps");
    assert_says(&with("pt > 2"), 2, "line 5");
    assert_says(&with("mode != 'kk'"), 2, "holds `KK`, which is not `kk`");
    assert_says(&with("mode != 'Kpi'"), 2, "no event has `Kpi`");
    assert_says(&with("mode == 'KK' and mode > 0"), 2, "a number elsewhere");
}

#[test]
fn several_files_are_one_sample() {
    let with = |files: &str| {
        let config = config(&format!("{{file: {files}, where: \"side != 'c'\"}}"), "");
        fit_files(&[
            ("my.yaml", config.as_str()),
            ("a.csv", "M,side\n1,a\n9,c\n"),
            ("b.csv", "side;M\nb;2\nc;9\na;6\n"),
        ])
    };
    assert_close(best(&with("[a.csv, b.csv]").json(), "mean")[0], 3.0, 1e-5);
    assert_says(&with("[a.csv, b.csv, a.csv]"), 2, "the same events");
}

#[test]
fn what_generate_writes_reads_back_whole() {
    let config =
        config("{file: e.csv, where: \"B_pt > 1 and mode == 'KK'\"}", "categories: {q: ['+', '-', '=x']}")
            .replace("M: [-20, 30]", "M: {range: [-20, 30], formula: M / 1000}");
    let dir = folder(&[("my.yaml", config.as_str()), ("e.csv", "M,B.pt,q,mode\n5000,2,+,KK\n4000,2,-,KK\n")]);
    assert_eq!(flavfit(dir.path(), &["generate", "my.yaml", "--at", "N=20"]).status, 0);
    let text = fs::read_to_string(dir.path().join("scans/my/generated/m.csv")).unwrap();
    let masses: Vec<f64> =
        text.lines().skip(1).map(|line| line.split(',').next().unwrap().parse().unwrap()).collect();
    let record = run_line(&dir, "fit my.yaml --events m=scans/my/generated/m.csv").json();
    assert_close(3.0 * best(&record, "N")[0], masses.len() as f64, 1e-4);
    assert_close(best(&record, "mean")[0], masses.iter().sum::<f64>() / masses.len() as f64, 1e-5);
}

#[test]
fn a_compressed_file_may_not_expand_without_end() {
    let bomb = [gzip(b"M\n"), gzip(&b"5.28\n".repeat(1_000_000)).repeat(100)].concat();
    assert_says(&fit("e.csv", "", bomb), 2, "by which a compressed file expands is 100");
}

#[test]
fn shards_merge_after_their_folder_has_moved_and_nothing_names_the_old_one() {
    let dir = folder(&[
        ("old/configs/my.yaml", config("../data/e.csv", "").as_str()),
        ("old/data/e.csv", "M\n4\n5\n6\n"),
        ("other/extra.yaml", "constants: {unused: 1}"),
    ]);
    let line = "test configs/my.yaml --fix mean=4 --method plugin --toys 60 --no-plots --out jobs";
    let run =
        |folder: &str, line: &str| flavfit(&dir.path().join(folder), &line.split(' ').collect::<Vec<_>>());
    for shard in ["1/2", "2/2"] {
        assert_eq!(run("old", &format!("{line} --shard {shard}")).status, 0);
    }
    let whole = run("old", &format!("{line}/whole --json")).json();
    fs::rename(dir.path().join("old"), dir.path().join("new")).unwrap();
    let merged = run("", "merge new/jobs --json --no-plots").json();
    assert_eq!(merged["hypotheses"], whole["hypotheses"]);

    fs::rename(dir.path().join("new/data/e.csv"), dir.path().join("other/renamed.txt")).unwrap();
    assert_says(&run("", "merge new/jobs"), 2, "`--events`");
    assert_eq!(
        run("", "merge new/jobs --events other --json --no-plots").json()["hypotheses"],
        whole["hypotheses"]
    );

    let from_elsewhere =
        run("other", "fit ../new/configs/my.yaml --add extra.yaml --events m=renamed.txt --json --no-plots");
    let shard = fs::read_to_string(dir.path().join("new/jobs/scans/my/test_shard_1_of_2.json")).unwrap();
    let hidden = dir.path().file_name().unwrap().to_str().unwrap();
    for text in [merged.to_string(), shard, from_elsewhere.json().to_string()] {
        assert!(!text.contains(hidden) && !text.contains("other/") && !text.contains("old/"), "{text}");
    }
}
