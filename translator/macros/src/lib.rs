//! The macros that the `gridfold` crate re-exports. Depend on that crate instead.

use std::sync::{Mutex, PoisonError};

use corosensei::stack::DefaultStack;
use gridfold_rust::{expand, nesting};
use proc_macro::TokenStream;

/// Makes a function a kernel, which `name::launch(&stream, launch, arguments…)` starts.
///
/// A `&[T]` or `&mut [T]` parameter takes a buffer or a view. Other parameters are copied.
///
/// | Option | Meaning |
/// |---|---|
/// | `block = 256`, `block = (16, 16)` | fixes the block's shape |
/// | `resident = 4` | limits a GPU's registers, so that a multiprocessor holds this many such blocks |
/// | `instance(f32, 128)` | compiles a generic kernel for these arguments; may be repeated |
/// | `float = "strict"`, `"contract"`, `"fast"` | how freely arithmetic may be rewritten |
/// | `cpu = false` | leaves out the CPU's code, which is most of the build time |
/// | `unchecked` | drops bounds checks, and makes `launch` an `unsafe fn` |
#[proc_macro_attribute]
pub fn gpu_kernel(options: TokenStream, item: TokenStream) -> TokenStream {
    on_deep_stack(|| expand::kernel(options.into(), item.into()).into())
}

/// Lets kernels use a function, const, struct, enum or type alias, from any module or crate.
///
/// The host can still use it. A struct gets `#[repr(C)]`.
#[proc_macro_attribute]
pub fn gpu_device(options: TokenStream, item: TokenStream) -> TokenStream {
    on_deep_stack(|| expand::device(options.into(), item.into()).into())
}

/// Lets kernels use all that an inline module defines, including its traits and `impl` blocks.
///
/// Its structs get `#[repr(C)]`. A module inside it is an ordinary module.
#[proc_macro_attribute]
pub fn gpu_module(options: TokenStream, item: TokenStream) -> TokenStream {
    on_deep_stack(|| expand::module(options.into(), item.into()).into())
}

/// Lets buffers and shared memory hold a `#[repr(C)]` struct whose fields are all `Plain`.
#[proc_macro_derive(Plain)]
pub fn derive_plain(item: TokenStream) -> TokenStream {
    on_deep_stack(|| expand::derive_plain(item.into()).into())
}

#[doc(hidden)]
#[proc_macro]
pub fn link(input: TokenStream) -> TokenStream {
    // The compiler's lexer is optimised even when this crate is not.
    let lexer = |text: &str| text.parse::<TokenStream>().expect("generated code is Rust").into();
    on_deep_stack(|| expand::link(input.into(), lexer).into())
}

/// The compiler's tokens work only on its own thread, so this changes stacks instead.
fn on_deep_stack(expand: impl FnOnce() -> TokenStream) -> TokenStream {
    // An editor expands macros on several threads, but reading a file switches proc-macro2's kind
    // of tokens for the whole process.
    static EXPANDING: Mutex<()> = Mutex::new(());
    let _alone = EXPANDING.lock().unwrap_or_else(PoisonError::into_inner);
    match DefaultStack::new(nesting::STACK_BYTES) {
        Ok(stack) => corosensei::on_stack(stack, expand),
        Err(_) => expand(),
    }
}
