//! Input past a limit is refused: it neither hangs nor overflows the stack.

use gridfold_cxx::Options;

use crate::translate;

#[track_caller]
fn is_refused(before: &str, body: &str, words: &str) {
    let source = format!("{before}\n__global__ void k(int* x) {{ {body} }}");
    let found = translate(&[("a.cu", source.as_bytes())], Options::default());
    let error = found.definitions[0].instances[0].program.as_ref().map(drop).unwrap_err();
    assert!(error.cause.contains(words), "{}", error.cause);
}

fn nested(open: &str, inside: &str, close: &str) -> String {
    [&open.repeat(4_500), inside, &close.repeat(4_500)].concat()
}

#[test]
fn deep_code() {
    for (open, close) in
        [("(", ")"), ("-", ""), ("x[", "]"), ("(int)", ""), ("*x = ", ""), ("*x ? 1 : ", "")]
    {
        is_refused("", &format!("*x = {};", nested(open, " 1", close)), "more than");
    }
    for (open, close) in [("{", "}"), ("if (*x) ", ""), ("if (*x) ; else ", ""), ("[&] {", "}();")]
    {
        is_refused("", &nested(open, ";", close), "more than");
    }
    is_refused("", &format!("*x = {};", nested("*x + ", "1", "")), "operators");
    is_refused(
        "template <class T> struct S {};",
        &(nested("S<", "int", ">") + " s;"),
        "nest more than",
    );
}

#[test]
fn endless_definitions() {
    is_refused(
        "template <int N> struct S { enum { v = S<N + 1>::v }; };",
        "*x = S<0>::v;",
        "nest more than",
    );
    is_refused("template <class... T> struct S : S<T..., T...> {};", "S<int> s;", "steps");
    is_refused("struct S { __device__ S operator->() { return {}; } };", "S()->x;", "operators");
    is_refused("struct S { S inner; };", "S s;", "nest more than");
    is_refused("constexpr int a = a + 1;", "*x = a;", "nest more than");
    is_refused("", "char big[1 << 20][1 << 20];", "MiB");
}

#[test]
fn the_preprocessor() {
    is_refused("#include \"a.cu\"", "", "includes nest");
    is_refused("#define F(x) x", &["F(".repeat(300), ")".repeat(300)].concat(), "macro calls nest");
    is_refused(
        "#define F(x) x x x x x x x x x x",
        &["F(".repeat(12), "1".into(), ")".repeat(12)].concat(),
        "tokens",
    );
    is_refused(
        &format!("#if {}\n#define N 1\n#endif", nested("(", "1", ")")),
        "*x = N;",
        "cannot evaluate",
    );
}
