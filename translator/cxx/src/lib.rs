//! The front end for CUDA C++: source trees in, one typed tree for each kernel out.
//!
//! Everything here is internal to Gridfold and unstable. Depend on `gridfold` instead.
//!
//! | Stage | Module | Gives |
//! |---|---|---|
//! | decode, find headers | `source` | text |
//! | lex, preprocess | `lex`, `preprocess` | the tokens of a unit, after those of `library` |
//! | outline | `syntax` | where each declaration is, and its name |
//! | parse and check | `check` | the typed tree of what a kernel reaches |
//! | warp lockstep | `converge` | the same tree, with explicit masks and barriers |
//! | merge | `project` | one entry for each definition, whichever units include it |

mod check;
mod converge;
mod error;
mod lex;
mod library;
mod limits;
mod literal;
mod operator;
mod preprocess;
mod project;
mod source;
mod syntax;
mod token;
mod types;
mod unit;

pub use self::project::{Definition, Options, Translation, translate};
pub use self::source::{Disk, Files, decode};
pub use self::unit::Instance;
