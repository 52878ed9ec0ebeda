//! The front end, from source text to kernels that run.

mod limits;
mod trees;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use gridfold_core::diagnostic::Diagnostic;
use gridfold_core::interpret::{self, Shape};
use gridfold_cxx::{Definition, Disk, Instance, Options, Translation};

fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/cuda").join(path)
}

fn translate_file(path: &Path) -> Vec<Definition> {
    gridfold_cxx::translate(&Disk, &[path.into()], &Options::default()).definitions
}

/// Translates a tree that is held in memory.
fn translate(files: &[(&str, &[u8])], options: Options) -> Translation {
    let files: BTreeMap<_, _> =
        files.iter().map(|(path, bytes)| (PathBuf::from(path), bytes.to_vec())).collect();
    let tree: Vec<_> = files.keys().cloned().collect();
    let is_root = |path: &&PathBuf| path.extension().is_some_and(|end| end == "cu" || end == "cuh");
    let roots: Vec<_> = tree.iter().filter(is_root).cloned().collect();
    gridfold_cxx::translate(&files, &roots, &Options { tree, ..options })
}

/// Runs one block, and gives what it printed.
fn run(instance: &Instance, threads: u32) -> Result<String, String> {
    let show = |error: &Diagnostic| format!("line {}: {}", error.span.line, error.cause);
    let kernel = gridfold_tree::lower(instance.program.as_ref().map_err(show)?)
        .map_err(|errors| show(&errors[0]))?;
    kernel.validate().map_err(|invalid| invalid.to_string())?;
    interpret::run(&kernel, Shape::linear(1, threads), &mut []).map_err(|report| report.to_string())
}

/// The same assertions hold under nvcc on a GPU.
#[test]
fn every_assertion_holds_without_a_race() {
    let paths: Vec<_> =
        std::fs::read_dir(fixture("asserts")).unwrap().map(|entry| entry.unwrap().path()).collect();
    let failure = |path: &PathBuf| {
        run(&translate_file(path)[0].instances[0], 64)
            .err()
            .map(|why| format!("{}: {why}", path.display()))
    };
    let failures: Vec<_> = paths.iter().filter_map(failure).collect();
    assert!(paths.len() >= 6 && failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_false_assertion_is_a_fault_at_its_line() {
    let found = translate(
        &[("a.cu", b"__global__ void k() {\n assert(threadIdx.x < 3);\n}")],
        Options::default(),
    );
    let report = run(&found.definitions[0].instances[0], 4).unwrap_err();
    assert!(report.contains("a.cu:2") && report.contains("threadIdx.x < 3"), "{report}");
}

#[test]
fn printf_formats_as_c_does() {
    let source = br#"__global__ void k() { printf("%s %5.2f|%-3d|%lx%c", "a" "b", 1.5f, true, 255ul, '\n'); }"#;
    let found = translate(&[("a.cu", source)], Options::default());
    assert_eq!(run(&found.definitions[0].instances[0], 1).unwrap(), "ab  1.50|1  |ff\n");
}

#[test]
fn printf_follows_pointers_to_constant_text() {
    let source =
        br#"__device__ void show(const char* name, int v) { printf("%d %4s=%d;", v, name, v); }
    __global__ void k() {
        char own[] = "ab";
        for (int i = 0; i < 2; i++) show(i == threadIdx.x ? "yes" : "no", i);
        show(own + 1, 2);
    }"#;
    let found = translate(&[("a.cu", source)], Options::default());
    assert_eq!(run(&found.definitions[0].instances[0], 1).unwrap(), "0  yes=0;1   no=1;2    b=2;");
}

#[test]
fn lockstep_code_gets_a_warning() {
    let found = translate_file(&fixture("asserts/lockstep.cu"));
    let [warning] = &found[0].instances[0].warnings[..] else { panic!("expected one warning") };
    assert!(warning.span.line == 5 && warning.cause.contains("lockstep"), "{warning:?}");
}

#[test]
fn what_is_not_understood_is_refused_at_its_line() {
    assert_refused_where_marked("refused/features.cu");
}

#[test]
fn a_rival_that_is_not_understood_is_never_passed_over() {
    assert_refused_where_marked("refused/rivals.cu");
}

#[test]
fn a_variadic_kernel_takes_the_arguments_of_its_launch() {
    let source =
        b"template <class... Ts> __global__ void k(int* out, Ts... terms) { *out = (terms + ...); }
    template <class... Args> void launch(Args... args) { k<<<1, 1>>>(args...); }
    int main() { int* out; launch(out, 1, 2.0f); }";
    let found = translate(&[("a.cu", source)], Options::default());
    let [instance] = &found.definitions[0].instances[..] else { panic!("expected one instance") };
    assert_eq!(instance.name, "k<int, float>");
    let program = instance.program.as_ref().unwrap();
    assert_eq!(program.functions[program.kernel].params.len(), 3);
}

#[test]
fn a_pointer_from_a_missing_header_gives_the_type_that_it_spells() {
    let source = b"#include <torch/extension.h>
    template <class T> __global__ void k(const T* x, int n) {}
    void launch(torch::Tensor x) {
        k<<<1, 1>>>(x.data_ptr<float>(), x.size(0));
        k<<<1, 1>>>((const short*)x.data_ptr<char>() + 1, 1);
        k<<<1, 1>>>(reinterpret_cast<double*>(x.data_ptr()), 1);
    }";
    let found = translate(&[("a.cu", source)], Options::default());
    let names: Vec<_> = found.definitions[0].instances.iter().map(|it| &it.name).collect();
    assert_eq!(names, ["k<float>", "k<short>", "k<double>"]);
}

fn assert_refused_where_marked(name: &str) {
    let path = fixture(name);
    let text = std::fs::read_to_string(&path).unwrap();
    let marked = |(line, number): (&'_ str, u32)| {
        Some((number, line.split_once("// refused: ")?.1.to_owned()))
    };
    let mut expected: BTreeMap<_, _> = text.lines().zip(1..).filter_map(marked).collect();
    for Definition { name, instances, .. } in translate_file(&path) {
        match &instances[0].program {
            Ok(_) => assert_eq!(name, "fine"),
            Err(error) => {
                let words = expected.remove(&error.span.line);
                assert!(
                    words.is_some_and(|words| error.cause.contains(&words))
                        && !error.remedy.is_empty(),
                    "{name}: {error:?}"
                );
            }
        }
    }
    assert!(expected.is_empty(), "{expected:?}");
}

#[test]
fn an_object_that_points_into_itself_is_refused_where_it_is_built() {
    let source = b"struct Stack {
        int items[4], *top;
        __device__ void clear() { top = items; }
        __device__ Stack() { clear(); }
    };
    __global__ void k() { Stack stack; *stack.top = 1; }";
    let found = translate(&[("a.cu", source)], Options::default());
    let refusal = run(&found.definitions[0].instances[0], 1).unwrap_err();
    assert!(refusal.starts_with("line 6") && refusal.contains("points into itself"), "{refusal}");
}

#[test]
fn a_lock_is_not_forced_into_lockstep() {
    let source = b"__global__ void k() {
        __shared__ int lock;
        __shared__ volatile int count;
        if (threadIdx.x == 0) lock = count = 0;
        __syncthreads();
        while (true) if (atomicCAS(&lock, 0, 1) == 0) break;
        count = count + 1;
        atomicExch(&lock, 0);
        __syncthreads();
        assert(count == 40);
    }";
    let found = translate(&[("a.cu", source)], Options::default());
    assert_eq!(run(&found.definitions[0].instances[0], 40), Ok(String::new()));
}

/// As PTX's `shl` and `shr` do.
#[test]
fn a_shift_by_the_width_leaves_no_bits() {
    let source = br#"__global__ void k() {
        int by = 32 + threadIdx.x, at = 0, a[2] = {-8, 8};
        unsigned word = 5;
        printf("%u %u %d %ld ", word << by, word >> by, a[0] >> by, 1L << by);
        a[at++] >>= by;
        word <<= by - 31;
        printf("%d %d %u", a[0], at, word);
    }"#;
    let found = translate(&[("a.cu", source)], Options::default());
    assert_eq!(run(&found.definitions[0].instances[0], 1).unwrap(), "0 0 -1 4294967296 -1 1 10");
}
