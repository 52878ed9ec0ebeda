//! `translate run`.

use crate::{FILL, Outcome, Project};

const ARGUMENTS: &str = "use gridfold::prelude::*;
#[derive(Clone, Copy, Plain)]
#[repr(C)]
struct Point { tag: u8, at: [f64; 2] }

#[gpu_kernel]
fn k(out: &mut [f64], same: &[f64], none: &[u8], a: i8, b: f32, c: bool, h: f16, p: Point) {
    out[0] = a as f64;
    out[1] = same[0] + none.len() as f64 + b as f64;
    out[2] = if c { h.to_f64() } else { 0.0 };
    out[3] = p.tag as f64 + p.at[1];
}";

#[test]
fn every_kind_of_argument_reaches_the_kernel() {
    let project = Project::new(&[("k.rs", ARGUMENTS)]);
    let words = r#"-- zeros:4 @out null -128 2.5e1 true 0.5 {"at":[1,0.25],"tag":7}"#;
    assert_eq!(
        project.run("k.rs", words).succeeds(),
        "out: [f64; 4] = [-128.0, -103.0, 0.5, 7.25]\n"
    );
}

#[test]
fn a_buffer_may_be_a_list_and_needs_no_dashes() {
    let project =
        Project::new(&[("k.cu", "__global__ void k(int2* x, float* y) { y[1] += x->y; }")]);
    let shown = project.run("k.cu", "[[1,2]] [0.5,-4]").succeeds();
    assert_eq!(shown, "x: [int2; 1] = [1, 2]\ny: [f32; 2] = [0.5, -2.0]\n");
    project
        .run("k.cu", "[[1,2.5]] [0,0]")
        .fails(2, "argument `x`: in `y`, `2.5` is not a valid `i32`");
}

#[test]
fn a_forgotten_size_of_shared_memory_is_pointed_out() {
    let source = "__global__ void k(int* x) { extern __shared__ int s[]; s[0] = 1; *x = s[0]; }";
    let project = Project::new(&[("k.cu", source)]);
    project.run("k.cu", "-- zeros:1").fails(1, "give its size with `--shared-bytes`");
    project.run("k.cu", "--shared-bytes 4 -- zeros:1").succeeds();
}

#[test]
fn a_wrong_argument_is_named() {
    let project = Project::new(&[("k.rs", ARGUMENTS)]);
    let good = ["zeros:4", "@out", "null", "1", "1", "true", "1", "[1,[2,3]]"];
    for (index, word, message) in [
        (0, "5", "argument `out`: a buffer of `f64` is a .npy file"),
        (0, "zeros:-1", "`-1` is not a possible length"),
        (0, "zeros:18446744073709551615", "is not a possible length"),
        (0, "absent.npy", "absent.npy"),
        (0, "@same", "round in a circle"),
        (1, "@a", "there is no buffer called `a`"),
        (3, "128", "`128` is not a valid `i8`"),
        (3, "1.5", "`1.5` is not a valid `i8`"),
        (4, "1e39", "`1e39` is not a valid `f32`"),
        (5, "2", "`2` is not a valid `bool`"),
        (7, "{", "is written as JSON"),
        (7, r#"{"tag":1,"to":[2,3]}"#, "with the keys `tag`, `at`"),
        (7, r#"{"tag":1,"at":[2]}"#, "in `at`, a `[f64; 2]` is a JSON list of 2 values"),
        (7, "", "takes 8 arguments after `--`, not 7"),
    ] {
        let mut words = good;
        words[index] = word;
        project.run("k.rs", &format!("-- {}", words.join(" "))).fails(2, message);
    }
}

#[test]
fn symbols_and_structs_of_pointers_reach_a_cuda_kernel() {
    let kernel = "struct Matrix { int width; int* elements; };
        __constant__ int table[30] = {0};
        __device__ int calls = 5;
        __global__ void k(Matrix m, const int* optional) {
            m.elements[0] = table[m.width] + table[29] + (optional ? 1 : 0) + BIAS;
            calls++;
        }";
    let project = Project::new(&[("k.cu", kernel)]);
    project.write("t.npy", std::fs::read(crate::fixtures().join("npy/big_endian.npy")).unwrap());
    let rest = r#"-D BIAS=7 --symbol table=t.npy -- {"width":3,"elements":"zeros:1"} null"#;
    let shown = project.run("k.cu", rest).succeeds();
    assert!(shown.starts_with("m.elements: [i32; 1] = [3007]\ncalls: [i32; 1] = [6]"), "{shown}");
    project.run("k.cu", &rest.replace("table=", "calls=")).fails(2, "but the symbol has 4");
}

#[test]
fn a_kernel_is_chosen_by_name_module_and_arguments() {
    let text = "use gridfold::prelude::*;
        #[gpu_kernel(instance(1), instance(2))]
        fn generic<const N: u32>(out: &mut [u32]) { out[0] = N; }
        mod a { #[gridfold::gpu_kernel] fn twin(out: &mut [u32]) { out[0] = 10; } }
        mod b { #[gridfold::gpu_kernel] fn twin(out: &mut [u32]) { out[0] = 20; } }";
    let project = Project::new(&[("k.rs", text)]);
    let run = |name: &str| {
        project.translate(&format!(
            "run k.rs --kernel {name} --device check --grid 1 --block 1 -- zeros:1"
        ))
    };
    assert!(run("generic<5>").succeeds().ends_with("[5]\n"));
    assert!(run("b::twin").succeeds().ends_with("[20]\n"));
    run("generic").fails(2, "choose one of `generic<1>`, `generic<2>`");
    run("twin").fails(2, "`a::twin@4`, `b::twin@5`");
    run("other").fails(2, "there is no kernel `other`, only `generic`");
}

#[test]
fn every_cuda_kernel_can_be_named_as_it_is_listed() {
    let source = "enum Mode { Plain, Double };
        __global__ void k(int* x) { *x = 1; }
        __global__ void k(float* x) { *x = 2; }
        template <int N> __device__ int constant() { return N; }
        template <Mode M, int (*F)()> __global__ void k(int* x) { *x = (M + 1) * F(); }
        void launch(int* x) {
            k<Double, constant<3>><<<1, 1>>>(x);
            k<Double, constant<4>><<<1, 1>>>(x);
        }";
    let project = Project::new(&[("kernels.hpp", source)]);
    let run = |name: &str| {
        let words = "run kernels.hpp --device check --grid 1 --block 1 --kernel";
        Outcome::of(project.command(words).args([name, "zeros:1"]))
    };
    run("k").fails(2, "choose one of `k@2`, `k@3`, `k@5`");
    run("k@4").fails(2, "no kernel `k` is at line 4");
    assert_eq!(run("k@3").succeeds(), "x: [f32; 1] = [2.0]\n");
    run("k@5").fails(2, "choose one of `k<1, constant<3>>`, `k<1, constant<4>>`");
    assert_eq!(run("k<1, constant<4>>").succeeds(), "x: [i32; 1] = [8]\n");
}

#[test]
fn faults_and_wrong_launches_differ_in_status() {
    let project = Project::new(&[("k.rs", FILL)]);
    let run = |rest: &str| {
        project.translate(&format!("run k.rs --kernel fill --out out {rest} -- zeros:3"))
    };
    run("--device check --grid 1 --block 4").fails(1, "k.rs:4");
    run("--device check --grid 1 --block 2000").fails(2, "1024");
    run("--device check --grid 1,1,1,1 --block 1").fails(2, "one to three");
    run("--device abacus --grid 1 --block 1").fails(2, "abacus");
    assert!(project.list("out").is_empty());
}

#[test]
fn outputs_are_those_of_the_first_launch() {
    let project = Project::new(&[("k.rs", &FILL.replace("fill", "k").replace("= 7", "+= 7"))]);
    assert!(
        project
            .run("k.rs", "--repeat 3 -- zeros:1")
            .succeeds()
            .starts_with("out: [u32; 1] = [7]\n")
    );
    let json = project.run("k.rs", "--repeat 3 --json -- zeros:1").succeeds();
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert!(json["version"] == 1 && json["ms"].as_f64().unwrap() > 0.0, "{json}");
}

#[test]
fn the_cpu_cache_survives_races_and_damage() {
    let project = Project::new(&[("k.rs", FILL)]);
    let command =
        || project.command("run k.rs --kernel fill --device cpu --grid 3 --block 1 -- zeros:3");
    let run = || assert_eq!(Outcome::of(&mut command()).succeeds(), "out: [u32; 3] = [7, 7, 7]\n");
    let without_rustc = || Outcome::of(command().env("RUSTC", project.path("no-rustc")));
    without_rustc().fails(1, "--device check");
    std::thread::scope(|scope| {
        scope.spawn(run);
        scope.spawn(run);
    });
    without_rustc().succeeds();
    for entry in project.list(".cache") {
        let path = project.path(".cache").join(entry);
        let bytes = std::fs::read(&path).unwrap();
        std::fs::write(path, &bytes[..bytes.len() - 100]).unwrap();
    }
    without_rustc().fails(1, "cannot start");
    run();
}
