//! The parts of `std` and of Gridfold's prelude that kernels can use, written in Rust.
//!
//! The files in `library/` are data: rustc never compiles them. They are checked like a user's code,
//! once for each instantiation, with these differences:
//!
//! - A body may use whatever its type arguments offer, bounds or no bounds, and nothing is borrowed
//!   or moved. So one body serves all integers, or both `&[T]` and `&mut [T]`.
//! - Every item sees every other by its bare name, those of its own file first. Users see `pub`
//!   items, and trait members that are not `#[hidden]`.
//! - An `#[intrinsic]` function has no body: `check/emit/intrinsics.rs` knows it by name.
//! - A `#[derived]` impl holds for tuples and for types that derive its trait. Its bodies come from
//!   `check/derive.rs`.
//! - A `#[marker]` trait holds for every type, and the methods of an `#[inherent]` trait rank with a
//!   type's own where `check/std_members.rs` says so.
//! - An impl must define a `#[required]` method, unless it is the library's.
//! - `T: OneOf<(A, B)>` holds if `T` is `A` or `B`.
//! - `compile_error!(cause, remedy)` refuses the call that led to it.
//!
//! Macros run unoptimised, so an item is parsed only when it is needed. The index comes from the
//! layout that rustfmt gives: items are separated by a blank line and start in the first column.

#[cfg(false)]
#[path = "library/formatted.rs"]
mod formatted;

use std::cell::OnceCell;

use rustc_hash::FxHashMap;

macro_rules! files {
    ($($file:literal => $module:literal,)*) => {
        &[$(($module, include_str!(concat!("library/", $file)))),*]
    };
}

/// Each file, and the module through which users reach its items.
const FILES: &[(&str, &str)] = files! {
    "adaptors.rs" => "std::iter",
    "array.rs" => "std::array",
    "borrow.rs" => "std::borrow",
    "cmp.rs" => "std::cmp",
    "convert.rs" => "std::convert",
    "float.rs" => "gridfold",
    "gridfold.rs" => "gridfold",
    "hint.rs" => "std::hint",
    "indexed.rs" => "std::slice",
    "integer.rs" => "std::num",
    "iter.rs" => "std::iter",
    "marker.rs" => "std::marker",
    "mem.rs" => "std::mem",
    "ops.rs" => "std::ops",
    "option.rs" => "std::option",
    "range.rs" => "std::ops",
    "searching.rs" => "std::iter",
    "skipping.rs" => "std::iter",
    "slice.rs" => "std::slice",
    "warp.rs" => "gridfold::warp",
    "wide.rs" => "std::num",
    "wrapping.rs" => "std::num",
};

/// The position of one top-level item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct EntryId(usize);

struct Entry {
    module: &'static str,
    text: &'static str,
    syntax: OnceCell<syn::Item>,
}

type Index = FxHashMap<&'static str, Vec<EntryId>>;

#[derive(Default)]
pub struct Library {
    entries: Vec<Entry>,
    /// Items by their name.
    named: Index,
    /// Traits and inherent impls by the names of their members.
    owners: Index,
    /// Impls by the name of their trait.
    impls: Index,
}

impl Library {
    pub fn new() -> Self {
        let mut library = Self::default();
        for &(module, source) in FILES {
            for text in source.split("\n\n") {
                library.add(module, text, source);
            }
        }
        library
    }

    /// Adds a paragraph of `source`, which starts an item or goes on with the last.
    fn add(&mut self, module: &'static str, paragraph: &'static str, source: &'static str) {
        let mut lines = paragraph.lines().skip_while(|line| line.starts_with(['/', '#']));
        let Some(first) = lines.next() else { return };
        let offset = |part: &str| part.as_ptr().addr() - source.as_ptr().addr();
        match self.entries.last_mut() {
            Some(last) if first.starts_with(' ') => {
                last.text = &source[offset(last.text)..offset(paragraph) + paragraph.len()];
            }
            _ => {
                let id = EntryId(self.entries.len());
                self.entries.push(Entry { module, text: paragraph, syntax: OnceCell::new() });
                if let Some(name) = implemented_trait(first) {
                    return self.impls.entry(name).or_default().push(id);
                }
                if let Some(name) = declared_name(first) {
                    self.named.entry(name).or_default().push(id);
                }
            }
        }
        let id = EntryId(self.entries.len() - 1);
        for name in paragraph.lines().filter_map(|line| declared_name(line.strip_prefix("    ")?)) {
            self.owners.entry(name).or_default().push(id);
        }
    }

    pub fn syntax(&self, id: EntryId) -> &syn::Item {
        let Entry { text, syntax, .. } = &self.entries[id.0];
        syntax.get_or_init(|| syn::parse_str(text).expect("a test parses the whole library"))
    }

    pub fn module(&self, id: EntryId) -> &'static str {
        self.entries[id.0].module
    }

    pub fn named(&self, name: &str) -> &[EntryId] {
        self.named.get(name).map_or(&[], Vec::as_slice)
    }

    pub fn owners(&self, member: &str) -> &[EntryId] {
        self.owners.get(member).map_or(&[], Vec::as_slice)
    }

    pub fn impls(&self, trait_name: &str) -> &[EntryId] {
        self.impls.get(trait_name).map_or(&[], Vec::as_slice)
    }

    /// The names of all members, for suggestions.
    pub fn member_names(&self) -> impl Iterator<Item = &'static str> {
        self.owners.keys().copied()
    }
}

fn leading_name(text: &str) -> &str {
    &text[..text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len())]
}

fn declared_name(line: &str) -> Option<&str> {
    let (keyword, rest) = line.strip_prefix("pub ").unwrap_or(line).split_once(' ')?;
    matches!(keyword, "fn" | "const" | "type" | "struct" | "enum" | "trait")
        .then(|| leading_name(rest))
}

/// `Add` in `impl<T: Into<U>> Add<T> for Foo`.
fn implemented_trait(line: &str) -> Option<&str> {
    let (header, _) = line.strip_prefix("impl")?.split_once(" for ")?;
    let (mut depth, mut previous) = (0, ' ');
    let end_of_generics = header.find(|c| {
        depth += i32::from(c == '<') - i32::from(c == '>' && previous != '-');
        previous = c;
        depth == 0 && c == ' '
    })?;
    Some(leading_name(&header[end_of_generics + 1..]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rustfmt_reaches_every_file() {
        assert_eq!(include_str!("library/formatted.rs").matches("\nmod ").count(), FILES.len());
    }

    #[test]
    fn the_index_holds_every_item() {
        let library = Library::new();
        let parsed = FILES.iter().flat_map(|(_, text)| syn::parse_file(text).unwrap().items);
        assert_eq!(parsed.count(), library.entries.len());
        for id in (0..library.entries.len()).map(EntryId) {
            match library.syntax(id) {
                syn::Item::Impl(syn::ItemImpl { trait_: Some((path, _)), .. }) => {
                    let name = path.segments[0].ident.to_string();
                    assert!(library.impls(&name).contains(&id), "an impl of {name}");
                }
                syn::Item::Impl(_) => assert!(library.owners.values().any(|ids| ids.contains(&id))),
                item => {
                    let name = crate::names::declaration(item).unwrap().0.to_string();
                    assert!(library.named(&name).contains(&id), "{name}");
                }
            }
        }
    }
}
