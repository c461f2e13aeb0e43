//! flavfit beside iminuit with a numba cost, in one run. See `docs/performance.md`.
//!
//! `cargo bench -- NAME...` chooses among the parts. `FLAVFIT_PYTHON` names the Python that runs the peer.

mod growth;
mod peer;

use std::process::Command;
use std::time::Instant;

use flavfit::record::Scan;
use flavfit::{Analysis, Keys};
use peer::Peer;
use serde_json::{Value, json};

/// The number of timings of which the shortest is reported. The programs that are compared take turns.
const REPEATS: usize = 7;

fn main() {
    let parts: [(&str, fn()); 6] = [
        ("glw_plane", || profile("belle_glw", "phi3_r_B")),
        ("glw_toys", || toys("belle_glw", "phi3", &[5.0, 22.0, 84.5], [300_000, 300_000], 700)),
        ("lhcb_scan", || profile(&lhcb(), "gamma")),
        ("lhcb_toys", || toys(&lhcb(), "gamma", &[60.0], [4000, 2000], 20)),
        ("whole_runs", whole_runs),
        ("growth", growth::run),
    ];
    let chosen: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    for (name, part) in parts {
        if chosen.is_empty() || chosen.iter().any(|word| name.contains(word)) {
            println!("{name}");
            part();
        }
    }
}

/// The 52-parameter fit, with inputs that no correction of the shipped ones will change.
fn lhcb() -> String {
    let folder =
        std::env::var("FLAVFIT_SHARED").expect("FLAVFIT_SHARED must name the folder of reference material");
    folder + "/examples/lhcb_gamma_2021.yaml"
}

/// The shortest times on one thread, on two, and of the peer, with the last answers of ours and the peer.
fn race(
    ours: impl Fn() -> Scan + Sync,
    peer: &mut Peer,
    task: impl Fn(&Scan) -> Value,
) -> ([f64; 3], Scan, Value) {
    let pools = [1, 2].map(|threads| rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap());
    let mut shortest = [f64::INFINITY; 3];
    let scan = ours();
    let mut answer = Value::Null;
    for _ in 0..REPEATS {
        for (pool, shortest) in pools.iter().zip(&mut shortest) {
            // A job of milliseconds is repeated, since an idle core takes about as long to wake.
            let begun = Instant::now();
            while begun.elapsed().as_secs_f64() < 0.2 {
                let started = Instant::now();
                pool.install(&ours);
                *shortest = shortest.min(started.elapsed().as_secs_f64());
            }
        }
        answer = peer.ask(&task(&scan));
        shortest[2] = shortest[2].min(answer["seconds"].as_f64().unwrap());
    }
    (shortest, scan, answer)
}

/// Loads a config for flavfit and for the peer. The first search for minima is done here, and is not timed.
fn prepare(config: &str) -> (Analysis, Peer) {
    let analysis = Analysis::load(config).unwrap();
    let peer = Peer::new(&analysis.fit().unwrap());
    (analysis, peer)
}

fn scan(analysis: &Analysis, name: &str, keys: &Keys) -> Scan {
    analysis.scan(&[name], keys).unwrap().scans.swap_remove(name).unwrap()
}

fn profile(config: &str, name: &str) {
    let (analysis, mut peer) = prepare(config);
    let task = |scan: &Scan| json!({"task": "scan", "over": scan.over, "axes": scan.axes});
    let ([one_thread, two_threads, theirs], scan, answer) =
        race(|| scan(&analysis, name, &Keys::new().set("method", "wilks")), &mut peer, task);
    let pairs = scan.delta_chi2.iter().zip(answer["chi2"].as_array().unwrap());
    let excess: Vec<f64> =
        pairs.map(|(ours, theirs)| ours.unwrap() + scan.chi2_min - theirs.as_f64().unwrap()).collect();
    let count = |is: fn(&&f64) -> bool| excess.iter().filter(is).count();
    println!(
        "  {} points: {:.1} ms, the peer {:.0} ms: {:.1} times as fast",
        excess.len(),
        1e3 * one_thread,
        1e3 * theirs,
        theirs / one_thread
    );
    println!("  two threads: {:.2} times one", one_thread / two_threads);
    println!(
        "  our χ² is higher by over 1e-6 at {} points, and lower by over 0.01 at {}",
        count(|x| **x > 1e-6),
        count(|x| **x < -0.01)
    );
}

/// Times toys beside the peer's. `counts` are our toys at each point, with local fits and with global ones.
fn toys(config: &str, name: &str, at: &[f64], counts: [u64; 2], peer_count: u64) {
    let (analysis, mut peer) = prepare(config);
    let task = |scan: &Scan| {
        let truth = |k: usize| {
            let profiled = scan.profiled.iter().map(|(name, path)| (name.as_str(), json!(path[k])));
            Value::from_iter(profiled.chain([(name, json!(at[k]))]))
        };
        json!({"task": "toys", "name": name, "truths": Vec::from_iter((0..at.len()).map(truth)), "toys": peer_count})
    };
    for (toy_fits, count) in ["local", "global"].into_iter().zip(counts) {
        let keys = Keys::new()
            .set("at", at)
            .set("method", "plugin")
            .set("toys", count)
            .set("toy_fits", toy_fits)
            .set("sampling", "plain");
        let ([one_thread, two_threads, theirs], scan, _) =
            race(|| scan(&analysis, name, &keys), &mut peer, task);
        let summary = scan.toys.unwrap();
        let rate = summary.total as f64 / one_thread;
        let peer_rate = (peer_count * at.len() as u64) as f64 / theirs;
        println!(
            "  {toy_fits}: {rate:.0} toys a second, the peer {peer_rate:.0}: {:.0} times as fast",
            rate / peer_rate
        );
        println!(
            "    two threads: {:.2} times one; {} failed, {} of {} audited missed",
            one_thread / two_threads,
            summary.failed,
            summary.missed,
            summary.audited
        );
    }
}

/// Runs the command under GNU time, and gives its seconds and megabytes as text.
fn timed(arguments: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new("time");
    command.args(["--format=%e %M", env!("CARGO_BIN_EXE_flavfit"), "--quiet"]).args(arguments.split(' '));
    let output = command.current_dir(folder.path()).output().expect("this part needs GNU time");
    let report = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success() && !report.contains("describes the data poorly"), "{report}");
    let (seconds, kilobytes) = report.lines().last().and_then(|line| line.split_once(' ')).unwrap();
    format!("{seconds} s, {:.0} MB", kilobytes.parse::<f64>().unwrap() * 1.024e-3)
}

fn whole_runs() {
    let runs = ["belle_glw", "d_to_pipi", "belle_glw_toys", "lhcb_gamma_2021", "ckm", "ckm_rfit"]
        .map(|name| format!("run {name}"));
    let tests = [100_000, 10_000_000]
        .map(|toys| format!("test belle_glw --fix phi3=22 --method plugin --toys {toys}"));
    for arguments in runs.iter().chain(&tests) {
        println!("  {arguments}: {}", timed(arguments));
    }
}
