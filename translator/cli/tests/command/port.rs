//! `--emit rust`: what it writes must satisfy rustc, and mean what the CUDA C++ means.

use std::path::PathBuf;
use std::process::Command;

use gridfold::Device;
use gridfold_translate::{on_deep_stack, source};

use crate::{Outcome, Project, awkward, cases, fixtures};

/// Ports the kernel `k` of each file, into a folder of its own.
fn port(project: &Project, sources: &[PathBuf]) -> Vec<PathBuf> {
    let port = |(position, source): (usize, &PathBuf)| {
        let mut command = project.command(&format!("--emit rust --out {position}"));
        Outcome::of(command.arg(source)).succeeds();
        project.path(&format!("{position}/{}.k.rs", source.file_stem().unwrap().display()))
    };
    let ported: Vec<_> = sources.iter().enumerate().map(port).collect();
    assert_accepted_by_rustc(project, &ported);
    ported
}

/// Checks the files, macros and all, against the `gridfold` that was built for this test.
fn assert_accepted_by_rustc(project: &Project, files: &[PathBuf]) {
    let module = |(position, file)| format!("#[path = {file:?}] pub mod ported_{position};\n");
    project.write("lib.rs", files.iter().enumerate().map(module).collect::<String>());
    let dependencies = std::env::current_exe().unwrap().with_file_name("");
    let is_gridfold = |path: &PathBuf| {
        let name = path.file_name().unwrap().to_string_lossy();
        name.starts_with("libgridfold-") && name.ends_with(".rlib")
    };
    let built = std::fs::read_dir(&dependencies).unwrap().map(|entry| entry.unwrap().path());
    let newest = built.filter(is_gridfold).max_by_key(|it| it.metadata().unwrap().modified().ok());
    let mut rustc = Command::new("rustc");
    rustc.args("--edition 2024 --crate-type lib --emit metadata -D warnings lib.rs -L".split(' '));
    rustc.arg(dependencies).arg(format!("--extern=gridfold={}", newest.unwrap().display()));
    Outcome::of(rustc.current_dir(project.path(""))).succeeds();
}

#[test]
fn ported_cases_give_their_expected_results() {
    let mut cases = cases::cases();
    cases.retain(|(path, _)| path.extension().unwrap() == "cu");
    assert!(cases.len() >= 20, "only {} cases were found", cases.len());
    let (project, device) = (Project::new(&[]), Device::open("check").unwrap());
    let sources: Vec<_> = cases.iter().map(|(path, _)| path.clone()).collect();
    for (ported, (path, case)) in port(&project, &sources).iter().zip(&cases) {
        let kernel = on_deep_stack(|| source::load(ported, "k", &source::Options::default()));
        let kernel = kernel.unwrap_or_else(|failure| panic!("{}: {failure}", path.display()));
        // SAFETY: the kernel has its checks, and there is no CPU code that must match it.
        let kernel = unsafe { gridfold::__private::Kernel::new(kernel, None) };
        assert_eq!(case.run(&kernel, "", &device), Ok(()), "{}", path.display());
    }
}

#[test]
fn ported_awkward_kernels_mean_what_the_host_compiler_makes_of_the_originals() {
    let (project, sources) = (Project::new(&[]), awkward::kernels("cu"));
    for (ported, source) in port(&project, &sources).iter().zip(&sources) {
        awkward::assert_gives(ported, &awkward::expected(source));
    }
}

#[test]
fn a_wait_on_a_narrow_volatile_flag_reads_it_each_time() {
    let source = "__global__ void k(volatile char* flag) { while (!*flag) {} }";
    let project = Project::new(&[]);
    project.write("wait.cu", source);
    let text = std::fs::read_to_string(&port(&project, &[project.path("wait.cu")])[0]).unwrap();
    assert!(text.split_once("while").unwrap().1.contains("thread_fence();"), "{text}");
}

#[test]
fn the_port_keeps_names_and_comments() {
    let project = Project::new(&[]);
    let ported = port(&project, &[fixtures().join("port/blur.cu")]);
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!("blur.k.rs", std::fs::read_to_string(&ported[0]).unwrap());
    });
}
