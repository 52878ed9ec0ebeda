//! What is outside the language, or ill-typed, is refused at its place.

use crate::{translate, with_large_stack};

/// `items`, and a kernel with `body`. Each error must start at a `§`, in order, and have its cause.
#[track_caller]
fn refuses(items: &str, body: &str, causes: &[&str]) {
    let kernel = format!("#[gpu_kernel] fn k(x: &[f32], o: &mut [f32], n: u32) {{ {body} }}");
    refuses_source(&format!("{items} {kernel}"), causes);
}

#[track_caller]
fn refuses_source(source: &str, causes: &[&str]) {
    let marked = format!("use gridfold::prelude::*; {source}").replace('\n', " ");
    let marks = marked.chars().enumerate().filter(|&(_, c)| c == '§');
    let columns: Vec<_> = marks.enumerate().map(|(before, (at, _))| at - before + 1).collect();
    let errors = with_large_stack(|| translate(&marked.replace('§', "")).err()).expect("accepted");
    let found: Vec<_> = errors.iter().map(|e| (e.span.column as usize, e.cause.as_str())).collect();
    assert_eq!(
        found,
        columns.into_iter().zip(causes.iter().copied()).collect::<Vec<_>>(),
        "{source}"
    );
    assert!(errors.iter().all(|error| !error.remedy.is_empty()));
}

macro_rules! refusals {
    ($($name:ident { $($($items:literal in)? [$body:literal] => $($cause:literal),+;)* })*) => {$(
        #[test]
        fn $name() {
            $(refuses(concat!($($items)?), $body, &[$($cause),+]);)*
        }
    )*};
}

refusals! {
    allocation {
        ["let v = §vec![0.0; 9];"] => "kernels cannot allocate";
        ["let v: §Vec<f32> = §Vec::new();"] => "kernels cannot allocate", "kernels cannot allocate";
        ["let v: [f32; 2] = x.iter().copied().§collect();"] => "kernels cannot allocate";
        ["let v: §Vec<_> = x.iter().collect();"] => "kernels cannot allocate";
        ["let v = x.§to_vec();"] => "`[f32]` has no method `to_vec` in a kernel";
        ["let v = [0.0; §n];"] => "the length of an array must be a constant";
        ["let (a, b) = (2 * 4, §n as usize); shared_array::<f32>(a); shared_array::<f32>(b);"] =>
            "`n` is not known until the kernel runs";
        ["let s = shared_array::<f32>(§n as usize);"] => "`n` is not known until the kernel runs";
    }

    unsupported_constructs {
        ["let f: &§dyn Fn() = &|| {};"] => "kernels cannot use `dyn`";
        ["let f: [§fn(f32) -> f32; 1] = [f32::sin];"] => "kernels cannot store function pointers";
        ["let p = §&raw const x;"] => "kernels cannot use raw pointers";
        ["§async {};"] => "kernels cannot use `async`";
        ["§#[cfg(unix)] let a = 1; §#[cfg(unix)] { o[0] = 1.0; }"] =>
            "kernels cannot use `#[cfg]` here", "kernels cannot use `#[cfg]` here";
        ["§#[cfg(unix)] o[0] += 1.0; §#[cfg(unix)] sync_threads();"] =>
            "kernels cannot use `#[cfg]` here", "kernels cannot use `#[cfg]` here";
        ["§#[cfg(unix)] (o[0], o[1]) = (1.0, 2.0); §#[cfg(unix)] println!();"] =>
            "kernels cannot use `#[cfg]` here", "kernels cannot use `#[cfg]` here";
        ["§macro_rules! m { () => {} } §m!();"] =>
            "kernels cannot define macros", "kernels cannot use the macro `m!`";
        ["§std::process::exit(1);"] => "kernels cannot use `std::process::exit`";
        "static mut S: u32 = 0;" in ["unsafe { §S += 1 };"] => "kernels cannot use a `static mut`";
        "struct G; impl Drop for G { fn drop(&mut self) {} }" in ["let g = §G;"] =>
            "kernels cannot use `G`, because it implements `Drop`";
        ["o[0] = §size_of::<(u8, u32, u8)>() as f32;"] => "only rustc knows the layout of `(u8, u32, u8)`";
        ["println!(\"{:?}\", §Some(1));"] => "kernels cannot print `Option<i32>`";
    }

    builtins {
        ["let s = §shared::<[bool; 4]>();"] => "`[bool; 4]` is not `Plain`";
        ["§atomic_or(&mut o[0], 1.0);"] => "this atomic operation does not exist for `f32`";
        ["§warp::shuffle(x, 0);"] => "a reference cannot be shuffled";
        ["§ptr(x)[0] = 1.0;"] => "a `Ptr` only reads";
    }

    mismatched_types {
        ["o[0] = §n;"] => "expected `f32`, found `u32`";
        ["o[0] = §x[0] * 2;"] => "there is no `f32 * {integer}`";
        ["o[§n] = 0.0;"] => "`[f32]` cannot be indexed by `u32`";
        ["if §n { return; }"] => "expected `bool`, found `u32`";
        ["o[0] = §if n > 0 { 1.0 };"] => "this `if` gives a value, but has no `else`";
        ["let a = x[0].§sqrt as f32;"] => "`f32` has no field `sqrt`";
        ["let a = §(n > 0) as f32;"] => "`bool` cannot be cast to `f32`";
        ["let a = §-n;"] => "`u32` cannot be negated";
        ["let a: u8 = §256; let b = (§3_000_000_000 + 1) as u64;"] =>
            "this literal does not fit `u8`", "this literal does not fit `i32`";
        ["let a = 2.§pow(n);"] => "`{integer}` has no method `pow` in a kernel";
        ["let a = x.iter().§sum();"] => "the type here cannot be inferred";
        ["o[0] = x[0].§powi(1, 2);"] => "this call has the wrong number of arguments: 2, not 1";
        ["for v in §n {}"] => "`u32` does not implement `IntoIterator`";
        ["let v = §x.first()?;"] => "`?` cannot return from a function that gives `()`";
        "fn f<T>(v: T) -> T { v.§abs() }" in ["f(x[0]);"] => "`T` has no method `abs` in a kernel";
        "#[derive(Clone, Copy)] struct S(u32);" in ["if §S(n) == S(1) {}"] => "there is no `S == S`";
    }

    mutation {
        ["§x[0] = 1.0;"] => "this is behind `&[f32]`, and cannot be changed";
        ["§n += 1;"] => "`n` cannot be changed";
        ["let a = [0; 2]; §a.fill(1);"] => "`a` cannot be changed";
        ["§1 = 2;"] => "this cannot be assigned";
        ["let a: f32; if n > 0 { a = 1.0; } o[0] = §a;"] => "`a` may have no value here";
        ["let a; for _ in 0..n { a = 1.0; break; } o[0] = §a;"] => "`a` may have no value here";
    }

    patterns {
        ["§match n { 0 => {} 2.. => {} }"] => "this `match` does not cover every `u32`";
        ["§match x { [] | [_, _, ..] => {} }"] => "this `match` does not cover every `&[f32]`";
        ["§match (n > 0, x.first()) { (true, _) | (_, None) => {} }"] =>
            "this `match` does not cover every `(bool, Option<&f32>)`";
        ["let §Some(v) = x.first();"] => "this pattern does not match every value";
        ["match n { §LIMIT => {} _ => {} }"] => "cannot tell whether `LIMIT` is a constant or a new variable";
        ["let §(a, b) = n; o[a] = b;"] => "this pattern is for `(_, _)`, but the value is `u32`";
        ["|| §break;"] => "there is no such loop around this";
    }

    impls_that_rustc_would_reject {
        "trait T { fn f(self) -> u32; } impl T for u32 { fn f(self) -> f32 { 0.0 } }" in ["n.§f();"] =>
            "the impl that is used here does not give `u32`";
        "trait T { fn f(self); } impl T for u32 { fn f(&self) {} }" in ["n.§f();"] =>
            "`f` does not take what its trait says";
        "struct S; §impl Iterator for S { type Item = u32; }" in ["for v in S {}"] =>
            "this impl has no `next` like its trait's";
        "fn f<const N: i32>() { [0; §N]; }" in ["f::<-1>();"] => "expected `usize`, found `i32`";
    }

    what_a_macro_may_define {
        "mod a { pub const N: u32 = 1; } use a::*; macro_rules! m { () => { const N: u32 = 2; } } m!();" in
        ["let a = §N;"] => "`m!` may define `N`";
        "macro_rules! inner { ($f:ident) => { fn $f(x: f32) -> f32 { x } } }
         macro_rules! outer { ($($t:tt)*) => { inner!($($t)*); } } outer!(erf);" in
        ["§erf(1.0); rsqrt(1.0);"] => "`outer!` may define `erf`";
        "other::import! { use libm::{erff as erf, sqrt}; fn f() { rsqrt(1.0); } }" in
        ["§erf(1.0); rsqrt(1.0);"] => "`import!` may define `erf`";
        "mod a { pub const N: u32 = 1; } use a::*; include!(\"more.rs\");" in
        ["let a = §N + thread_idx().x as u32;"] => "`include!` may define `N`";
        "struct G; macro_rules! m { ($t:ty) => { impl Drop for $t { fn drop(&mut self) {} } } } m!(G);" in
        ["let g = §G;"] => "`m!` may implement `Drop` for `G`";
        "#[derive(Clone)] struct S; m! { impl S { fn clone(&self) -> S { S } } }" in
        ["S.§clone();"] => "`m!` may define another `clone`, which would apply here";
        "#[derive(Clone)] struct S; impl S { m!(clone); }" in
        ["S.§clone();"] => "`m!` may define another `clone`, which would apply here";
        "trait T { fn f(&self) {} } §impl T for u32 { m!(); }" in ["n.f();"] =>
            "a macro in this impl may define `f`";
        "macro_rules! assert { ($e:expr) => {} }" in ["§assert!(n > 0); std::assert!(n > 0);"] =>
            "kernels cannot use the macro `assert!`";
        "m! { impl Squared for f32 { fn abs(&self) -> f32 { 0.0 } } }" in
        ["x[0].abs(); (&x[0]).§abs();"] => "`m!` may define another `abs`, which would apply here";
        "trait T { fn f(self) {} } impl T for u8 {} m! { impl T for i32 {} }" in
        ["1u8.f(); 1.§f();"] => "`m!` may define another `impl T for i32`, which would apply here";
    }

    what_cfg_or_privacy_may_hide {
        "#[derive(Clone)] struct S; #[cfg(unix)] mod a { impl super::S { pub fn clone(&self) {} } }" in
        ["S.§clone();"] => "several items called `clone` may apply here";
        "mod a { #[derive(Clone)] pub struct S; impl S { fn clone(&self) {} } }" in
        ["a::S.§clone();"] => "several items called `clone` may apply here";
        "mod a { pub struct S(u8, (u8,)); pub const V: S = S(1, (2,));
         impl std::ops::Deref for S { type Target = (u8,); fn deref(&self) -> &(u8,) { &self.1 } } }" in
        ["§a::V.0;"] => "`0` may mean a private field, or the one behind `Deref`";
        "#[cfg(unix)] use libm::f; #[cfg(not(unix))] fn f() {}" in ["§f();"] => "`f` has several definitions";
        "§#[cfg_attr(unix, repr(align(16)))] struct S(u8);" in ["let s = S(1);"] =>
            "cannot tell whether this `repr` applies";
        ["use libm::*; §erf(1.0);"] => "cannot tell whether a `use …::*` in this function imports `erf`";
    }

    methods_that_rustc_may_pass_over {
        "struct W<T>(T); impl W<u32> { fn f(&self) {} } trait F { fn f(&self) {} } impl<T> F for W<T> {}
         fn g<T>(w: W<T>) { w.§f() }" in ["W(n).f(); g(W(n));"] =>
            "several items called `f` may apply here";
        "struct W<const N: usize>; impl W<1> { fn f(&self) {} } trait F { fn f(&self) {} }
         impl<const N: usize> F for W<N> {} fn g<const N: usize>(w: W<N>) { w.§f() }" in ["g(W::<1>);"] =>
            "several items called `f` may apply here";
        "struct W<T>(T); impl<T: Copy> W<T> { fn f(&self) {} } trait F { fn f(&self) {} } impl<T> F for W<T> {}
         fn g<T: Float>(w: W<(T, u8)>) { w.f() }" in ["g(W((x[0], 1))); W(W(n)).§f();"] =>
            "several items called `f` may apply here";
        "use std::ops::*; struct W<T>(T);
         impl<T> Deref for W<T> { type Target = [u8; 1]; fn deref(&self) -> &[u8; 1] { &[5] } }
         impl Index<usize> for W<u32> { type Output = u8; fn index(&self, _: usize) -> &u8 { &9 } }
         fn g<T>(w: W<T>) { §w[0]; }" in ["W(n)[0]; g(W(n));"] =>
            "cannot tell whether `Index` applies here, or `Deref`";
        "trait F: Sized { fn f(self) {} } impl<T: std::fmt::Display> F for T {}
         struct N; impl N { fn f(&self) {} }" in ["n.f(); N.§f();"] =>
            "several items called `f` may apply here";
    }

    captures_that_rustc_makes_smaller {
        ["let mut s = (0, x); let mut f = || { s.0 += 1; s.1[0] }; s.1 = &x[1..]; §f();"] =>
            "this closure changes `s`, which was replaced after it was made";
        "struct B(u32);" in ["let mut b = B(1); let f = || { b.0 += 1; drop(§b) }; b = B(2); f();"] =>
            "this closure both changes `b` and moves out of it";
        ["let mut s = (0, (x,)); let mut f = || { s.0 += 1; s.1.0[0] }; s.1 = (&x[1..],); §f();"] =>
            "this closure changes `s`, which was replaced after it was made";
        "struct C(u32); impl Clone for C { fn clone(&self) -> C { C(0) } }" in
        ["let c = C(n); let f = move || { let c = &c; c.0 }; f.§clone()();"] =>
            "kernels cannot clone a closure that holds a type with its own `clone`";
    }

    members_that_std_would_hide {
        "trait T { fn strict_div(self, by: u32) {} } impl T for u32 {}" in ["n.§strict_div(2);"] =>
            "this means the `strict_div` of `u32` itself, which kernels lack";
        "trait T { const DIGITS: u32 = 1; } impl T for f32 {}" in ["§f32::DIGITS;"] =>
            "this means the `DIGITS` of `f32` itself, which kernels lack";
        "trait A { fn f(self) {} } impl<T: Eq> A for T {} trait B { fn f(&self) {} } impl B for f32 {}" in
        ["x[0].§f();"] => "several items called `f` may apply here";
    }

    layouts_that_are_not_ours {
        "#[repr(u128)] enum §E { A = 1 << 70 }" in ["E::A;"] => "kernels cannot use enums of 128 bits";
        "#[repr(u8, align(8))] enum E { A }" in ["§size_of::<E>();"] =>
            "only rustc knows the layout of `E`";
        "struct S(u8, u8, u16);" in ["let v: u32 = unsafe { §std::mem::transmute(S(1, 2, 3)) };"] =>
            "only rustc knows the layout of `S`";
    }

    cycles {
        "struct S(§Option<S>);" in ["let a: Option<S>;"] =>
            "this is too complex, or is defined in terms of itself";
        "const A: usize = B; const B: usize = §A;" in ["o[A] = 0.0;"] => "this constant needs its own value";
        "type A = (§A, A);" in ["let a: A;"] => "this is too complex, or is defined in terms of itself";
        "fn f<T: Copy>(v: T) { §f((v,)) }" in ["f(n);"] => "kernels cannot use recursion";
    }

    all_errors_come_at_once {
        "fn helper(v: f32) -> f32 { v.§sqrtt() }" in
        ["let a = §missing(x.§lenn); o[a] = helper(§n); §vec![1];"] =>
            "`f32` has no method `sqrtt` in a kernel",
            "cannot find `missing` in this scope",
            "`[f32]` has no field `lenn`",
            "expected `f32`, found `u32`",
            "kernels cannot allocate";
    }
}

#[test]
fn kernel_signatures() {
    refuses_source(
        "#[gpu_kernel] fn k(§a: &f32, §b: (u32, u8), §c: &[bool]) §-> u32 { 0 }",
        &[
            "a kernel cannot take `&f32`",
            "a kernel cannot take `(u32, u8)`",
            "a kernel cannot take `&[bool]`",
            "a kernel returns nothing",
        ],
    );
    refuses_source("#[gpu_kernel(block = (64, §32))] fn k() {}", &["this block has 2048 threads"]);
    refuses_source(
        "#[gpu_kernel(instance(u32))] fn §k<T: Float>() {}",
        &["`u32` does not implement `Float`"],
    );
}
