//! A quick run of the `differential` program. `docs/testing.md` describes the long one.

use std::fs;
use std::path::Path;
use std::process::Command;

use gridfold_differential::Route;
use gridfold_differential::case::{Case, Number};
use gridfold_differential::generate::generate;

/// Runs the program, and gives whether it passed and what it printed.
fn differential(out: &Path, args: &[&str]) -> (bool, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_differential"));
    let run = command.args(args).arg("--out").arg(out).output().unwrap();
    (run.status.success(), String::from_utf8_lossy(&[run.stdout, run.stderr].concat()).into())
}

#[track_caller]
fn passes(args: &[&str]) -> String {
    let out = Path::new(env!("CARGO_TARGET_TMPDIR")).join("differential");
    let (passed, printed) = differential(&out, args);
    assert!(passed, "{printed}");
    printed
}

#[test]
fn generated_kernels_agree_in_the_interpreter_and_with_rustc() {
    let printed = passes(&["run", "--count=100", "--routes=rustc,check,schedule"]);
    assert!(printed.contains("schedule: 100 passed") && printed.contains("rustc: "), "{printed}");
}

#[test]
fn generated_kernels_agree_on_every_device() {
    let routes = Route::available();
    if !routes.contains(&Route::Cuda) {
        let required = std::env::var("GRIDFOLD_REQUIRE").unwrap_or_default();
        assert!(!required.split(',').any(|need| need == "cuda"), "a GPU is required");
        eprintln!("not run on cuda: there is no GPU");
    }
    let printed = passes(&["run", "--from=100", "--count=24", "--batch=12"]);
    for route in routes.into_iter().filter(|&route| route != Route::Rustc) {
        assert!(printed.contains(&format!("{route}: 24 passed")), "{printed}");
    }
}

#[test]
fn kernels_that_once_failed_agree() {
    let folder = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures")).unwrap();
    let files: Vec<_> = folder.map(|file| file.unwrap().path().display().to_string()).collect();
    let args: Vec<_> =
        ["replay", "--shrink=0"].into_iter().chain(files.iter().map(String::as_str)).collect();
    assert!(passes(&args).contains(&format!("portable: {} passed", files.len())));
}

#[test]
fn an_optimised_build_keeps_signs_that_become_floats() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/negative_as_u64_as_f32.rs");
    let args = ["replay", "--shrink=0", "--optimised", "--routes=portable", file];
    assert!(passes(&args).contains("portable: 1 passed"));
}

#[test]
fn a_failure_is_shrunk_to_its_cause() {
    let racy = "// launch: grid=2,1,1 block=8,1,1 shared=0 seed=1
// args: x=16 other=16 out=16
use gridfold::prelude::*;
#[gpu_kernel]
pub fn k(x: &[u32], other: &mut [u32], out: &mut [u32]) {
    let i = global_idx().x;
    other[i] = x[i] * 3;
    for round in 0..3 {
        if x[i] != 77 { out[0] += (x[i] ^ round).count_ones() + 1; }
    }
}";
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("racy.rs");
    fs::write(&path, racy).unwrap();
    let (passed, printed) =
        differential(folder.path(), &["replay", "--routes=check", path.to_str().unwrap()]);
    assert!(!passed && printed.contains("data race"), "{printed}");
    let shrunk: Case =
        fs::read_to_string(folder.path().join("racy_reference.rs")).unwrap().parse().unwrap();
    assert_eq!(shrunk.args, [("out".to_owned(), Number::Exactly(16))], "{shrunk}");
    assert!(shrunk.source.contains("out[0] +=") && !shrunk.source.contains("for "), "{shrunk}");
}

#[test]
fn a_seed_always_gives_the_same_kernel() {
    let text = generate(7).to_string();
    assert_eq!(text, generate(7).to_string());
    assert_ne!(text, generate(8).to_string());
    assert_eq!(text.parse::<Case>().unwrap().to_string(), text);
}
