//! The bodies of derived methods, and of the same methods on tuples, written as `derive` writes them.

use super::Checker;
use super::defs::{Def, ParamKind, Syntax};
use super::types::{Head, Ty};

/// How one variant is spelt, as a pattern or as an expression.
struct Shape {
    /// Empty for a tuple.
    path: String,
    fields: Vec<String>,
}

impl Shape {
    /// The variant with `part(position)` in each field.
    fn with(&self, part: impl Fn(usize) -> String) -> String {
        let label = |name| if self.path.is_empty() { String::new() } else { format!("{name}: ") };
        let parts = self.fields.iter().enumerate().map(|(at, name)| label(name) + &part(at) + ", ");
        let parts: String = parts.collect();
        if self.path.is_empty() {
            format!("({parts})")
        } else {
            format!("{} {{ {parts} }}", self.path)
        }
    }

    /// A match arm for this variant of both `self` and `other`.
    fn arm_for_both(&self, each: impl Fn(usize) -> String, last: &str) -> String {
        let (ours, theirs) = (self.with(|at| format!("a{at}")), self.with(|at| format!("b{at}")));
        let steps: String = (0..self.fields.len()).map(each).collect();
        format!("({ours}, {theirs}) => {{ {steps} {last} }}")
    }
}

/// Such an enum is tagged by position here, and by discriminant in rustc.
fn numbers_variants_with_fields(def: &Def<'_>) -> bool {
    let is_numbered = |variant: &syn::Variant| variant.discriminant.is_some();
    !def.is_fieldless_enum()
        && matches!(def.syntax, Syntax::Enum(item) if item.variants.iter().any(is_numbered))
}

/// `derive` then copies the whole, and calls no field's `clone`.
fn clones_by_copy(def: &Def<'_>) -> bool {
    def.derives("Copy") && def.params.iter().all(|it| matches!(it.kind, ParamKind::Const(..)))
}

fn refusal(cause: &str, remedy: &str) -> String {
    format!("compile_error!({cause:?}, {remedy:?})")
}

impl Checker<'_> {
    fn shapes(&self, ty: Ty) -> Vec<Shape> {
        let Head::Adt(def) = self.types.head(ty) else {
            let fields = (0..self.types.args(ty).len()).map(|at| at.to_string()).collect();
            return vec![Shape { path: String::new(), fields }];
        };
        let name = |(at, field): (usize, &syn::Field)| {
            field.ident.as_ref().map_or_else(|| at.to_string(), syn::Ident::to_string)
        };
        let shapes = self.defs.get(def).variants().into_iter().map(|variant| Shape {
            path: variant.ident.map_or_else(|| "Self".into(), |ident| format!("Self::{ident}")),
            fields: variant.fields.iter().enumerate().map(name).collect(),
        });
        shapes.collect()
    }

    /// Whether a clone of the value runs a `clone` of the user's, and so is more than a copy.
    fn has_written_clone(&mut self, ty: Ty) -> bool {
        let parts: Vec<_> = match self.types.head(ty) {
            _ if self.is_copy(self.types.reveal(ty)) => return false,
            Head::Adt(def) if !self.defs.get(def).derives("Clone") => return true,
            Head::Adt(def) => {
                let variants = 0..self.defs.get(def).variants().len();
                variants.flat_map(|at| self.fields_of(ty, at)).map(|field| field.1).collect()
            }
            Head::Closure(id) => {
                let closure = self.closures[id].clone();
                let mut held: Vec<_> = closure.captures.iter().map(|it| it.local).collect();
                held.retain(|&it| closure.is_move || self.consumption(&closure, it).is_some());
                held.into_iter().map(|local| self.locals[local.0].ty).collect()
            }
            _ => self.types.args(ty).to_vec(),
        };
        parts.into_iter().any(|part| self.has_written_clone(part))
    }

    /// The body of `method` for `ty`, in the library's dialect.
    pub fn derived_body(&mut self, method: &str, ty: Ty) -> syn::Block {
        let is_closure = matches!(self.types.head(ty), Head::Closure(_));
        let needs_more_than_a_copy = is_closure && self.has_written_clone(ty);
        let def =
            if let Head::Adt(def) = self.types.head(ty) { Some(self.defs.get(def)) } else { None };
        let mut shapes = self.shapes(ty);
        let is_enum = def.as_ref().is_some_and(|def| matches!(def.syntax, Syntax::Enum(_)));
        // Variants without fields compare by their discriminants alone.
        let pairs = |each: &dyn Fn(usize) -> String, equal: &str, by_tag: &str| {
            let compared = shapes.iter().filter(|shape| !is_enum || !shape.fields.is_empty());
            let arms: String = compared.map(|shape| shape.arm_for_both(each, equal)).collect();
            format!(
                "match (self, other) {{ {arms} _ => {} }}",
                if is_enum { by_tag } else { equal }
            )
        };
        let leave = |order| format!("if o.is_ne() {{ return {order}; }}");
        let text = match method {
            "eq" => pairs(&|at| format!("*a{at} == *b{at} && "), "true", "tag(self) == tag(other)"),
            "partial_cmp" | "cmp" if def.as_deref().is_some_and(numbers_variants_with_fields) => {
                refusal("kernels cannot derive the order of this enum", "remove its discriminants")
            }
            "partial_cmp" => pairs(
                &|at| {
                    format!("let o = PartialOrd::partial_cmp(a{at}, b{at})?; {}", leave("Some(o)"))
                },
                "Some(Ordering::Equal)",
                "Some(tag(self).cmp(&tag(other)))",
            ),
            "cmp" => pairs(
                &|at| format!("let o = Ord::cmp(a{at}, b{at}); {}", leave("o")),
                "Ordering::Equal",
                "tag(self).cmp(&tag(other))",
            ),
            "clone" if needs_more_than_a_copy => refusal(
                "kernels cannot clone a closure that holds a type with its own `clone`",
                "derive `Clone` for that type, or let the closure borrow it",
            ),
            "clone"
                if def.as_deref().map_or(self.types.head(ty) != Head::Tuple, clones_by_copy) =>
            {
                "*self".into()
            }
            "clone" => {
                let arm = |shape: &Shape| {
                    let clone = shape.with(|at| format!("Clone::clone(a{at})"));
                    format!("{} => {clone},", shape.with(|at| format!("a{at}")))
                };
                format!("match self {{ {} }}", shapes.iter().map(arm).collect::<String>())
            }
            _ => {
                if let Some(Syntax::Enum(item)) = def.map(|def| def.syntax) {
                    let is_default =
                        |v: &syn::Variant| v.attrs.iter().any(|a| a.path().is_ident("default"));
                    shapes
                        .drain(..item.variants.iter().position(is_default).unwrap_or(shapes.len()));
                }
                match shapes.first() {
                    Some(shape) => shape.with(|_| "Default::default()".into()),
                    None => refusal("this enum has no default", "mark a variant `#[default]`"),
                }
            }
        };
        syn::parse_str(&format!("{{ {text} }}"))
            .expect("the text holds only names that have parsed")
    }
}
