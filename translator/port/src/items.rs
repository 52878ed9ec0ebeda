//! The file: its constants, structs and functions.

use std::collections::{BTreeMap, BTreeSet};

use gridfold_core::diagnostic::Diagnostic;
use gridfold_tree::{Expr, ExprKind, FloatMode, Function, FunctionId, Program, StaticId, Storage};
use gridfold_tree::{Span, StructId, Ty};

use crate::function::Body;
use crate::layout::{BLANK, comment_marker};
use crate::names::{Names, unqualified};
use crate::prepare::Prepared;
use crate::types::StructNames;

/// C's names and habits, and arithmetic that is meant to wrap.
const ALLOW: &str = "#[allow(nonstandard_style, unused, arithmetic_overflow, unconditional_panic)]";

/// Rust has no such method, and kernels have no 128-bit integers.
const MUL_HIGH: &str = "
    fn mul_high_u64(a: u64, b: u64) -> u64 {
        let low = (a & 0xffff_ffff) * (b & 0xffff_ffff);
        let middle = (a >> 32) * (b & 0xffff_ffff) + (low >> 32);
        let other = (a & 0xffff_ffff) * (b >> 32) + (middle & 0xffff_ffff);
        (a >> 32) * (b >> 32) + (middle >> 32) + (other >> 32)
    }
    __blank!();
    fn mul_high_i64(a: i64, b: i64) -> i64 {
        mul_high_u64(a as u64, b as u64) as i64 - ((a >> 63) & b) - ((b >> 63) & a)
    }";

/// What the functions of one file share.
pub struct File<'a> {
    pub program: &'a Program,
    pub value_names: Names,
    pub type_names: Names,
    pub structs: BTreeMap<StructId, StructNames>,
    pub functions: BTreeMap<FunctionId, String>,
    /// The name of each constant, and of the function for shared memory that several use.
    pub statics: BTreeMap<StaticId, String>,
    pub uses_mul_high: bool,
    comments: Vec<String>,
    error: Option<Diagnostic>,
}

/// The struct of which the function is a method.
pub fn receiver(function: &Function) -> Option<StructId> {
    let first = &function.locals[*function.params.first()?];
    match first.ty.pointee() {
        Some(&Ty::Struct(id)) if first.name == "this" => Some(id),
        _ => None,
    }
}

/// The struct of which the function is a constructor, as its name `Class::Class` shows.
pub fn constructed(function: &Function) -> Option<StructId> {
    let name = unqualified(&function.name);
    let class = unqualified(function.name.strip_suffix(name)?.strip_suffix("::")?);
    match function.result {
        Ty::Struct(id) if class.split('<').next() == name.split('<').next() => Some(id),
        _ => None,
    }
}

/// The statics that an expression names.
pub fn statics_in(expr: &Expr) -> BTreeSet<StaticId> {
    let mut found = BTreeSet::new();
    expr.walk(&mut |expr| {
        if let ExprKind::Static(id) = expr.kind {
            found.insert(id);
        }
    });
    found
}

impl<'a> File<'a> {
    /// The text for [`lay_out`](crate::layout::lay_out), and its comments.
    pub fn print(prepared: &'a Prepared) -> Result<(String, Vec<String>), Diagnostic> {
        let mut file = Self {
            program: &prepared.program,
            value_names: Names::default(),
            type_names: Names::default(),
            structs: BTreeMap::new(),
            functions: BTreeMap::new(),
            statics: BTreeMap::new(),
            uses_mul_high: false,
            comments: Vec::new(),
            error: None,
        };
        file.name_items(&prepared.functions);
        let text = file.items(&prepared.functions);
        file.error.map_or(Ok((text, file.comments)), Err)
    }

    pub fn comment(&mut self, text: &str) -> String {
        self.comments.push(text.into());
        comment_marker(self.comments.len() - 1)
    }

    /// Reports what has no spelling in Rust, and gives some text to go on with.
    pub fn refuse(&mut self, span: Span, cause: &str, remedy: &str) -> String {
        let span =
            if span.line == 0 { self.program.functions[self.program.kernel].span } else { span };
        self.error.get_or_insert_with(|| Diagnostic::error(span, cause, remedy));
        "()".into()
    }

    fn name_items(&mut self, functions: &[FunctionId]) {
        let program = self.program;
        // The kernel's name is also that of a type, which has `launch`.
        let kernel = self.type_names.take(&self.value_names.take(unqualified(&program.name)));
        self.functions.insert(program.kernel, kernel);
        let (mut methods, mut users) = (BTreeMap::<_, Names>::new(), BTreeMap::<_, u32>::new());
        for &id in functions {
            let function = &program.functions[id];
            statics_in(&function.body)
                .into_iter()
                .for_each(|id| *users.entry(id).or_default() += 1);
            let name = match (receiver(function), constructed(function)) {
                _ if id == program.kernel => continue,
                (Some(owner), _) => methods
                    .entry(owner)
                    .or_insert_with(Names::of_methods)
                    .take(unqualified(&function.name)),
                (_, Some(owner)) => {
                    methods.entry(owner).or_insert_with(Names::of_methods).take("new")
                }
                _ => self.value_names.take(&function.name),
            };
            self.functions.insert(id, name);
        }
        for (id, users) in users {
            let def = &program.statics[id];
            let name = match def.storage {
                Storage::Shared if users == 1 => continue,
                Storage::Shared => format!("{}_memory", def.name),
                _ => def.name.clone(),
            };
            self.statics.insert(id, self.value_names.take(&name));
        }
    }

    fn items(&mut self, functions: &[FunctionId]) -> String {
        let (mut constants, mut helpers) = (String::new(), Vec::new());
        for (id, name) in self.statics.clone() {
            let def = &self.program.statics[id];
            match &def.storage {
                Storage::Constant(value) => constants += &self.constant(&name, value),
                _ => {
                    let ty = self.stored(&def.ty);
                    helpers
                        .push(format!("fn {name}() -> &'static mut {ty} {{ shared::<{ty}>() }}"));
                }
            }
        }
        let mut methods = BTreeMap::<_, Vec<_>>::new();
        for &id in functions.iter().filter(|&&id| id != self.program.kernel) {
            let text = self.function(id, "");
            let function = &self.program.functions[id];
            match receiver(function).or(constructed(function)) {
                Some(owner) => methods.entry(owner).or_default().push(text),
                None => helpers.push(text),
            }
        }
        let mut kernel = self.function(self.program.kernel, &self.kernel_attribute());
        helpers.extend(self.uses_mul_high.then(|| MUL_HIGH.into()));
        let mut items = vec![constants];
        items.extend(self.struct_items(methods));
        items.extend(helpers);
        let is_alone = items.len() == 1;
        if is_alone {
            kernel = kernel.replacen("#[gpu_kernel", &format!("{ALLOW} #[gpu_kernel"), 1);
        }
        items.push(kernel);
        let items = items.join(BLANK);
        let prelude = format!("use gridfold::prelude::*; {BLANK}");
        if is_alone {
            prelude + &items
        } else {
            format!(
                "{prelude} {ALLOW} #[gpu_module] pub mod kernel {{ use super::*; {BLANK} {items} }}"
            )
        }
    }

    /// Each struct with its methods. A definition may name further structs.
    fn struct_items(&mut self, methods: BTreeMap<StructId, Vec<String>>) -> Vec<String> {
        methods.keys().for_each(|&owner| _ = self.struct_names(owner));
        let mut done = BTreeMap::new();
        while let Some(&id) = self.structs.keys().find(|id| !done.contains_key(*id)) {
            let mut text = self.struct_definition(id);
            if let Some(methods) = methods.get(&id) {
                text += &format!(
                    "{BLANK} impl {} {{ {} }}",
                    self.structs[&id].name,
                    methods.join(BLANK)
                );
            }
            done.insert(id, text);
        }
        done.into_values().collect()
    }

    fn constant(&mut self, name: &str, value: &Expr) -> String {
        let (program, ty) = (self.program, self.ty(&value.ty));
        match gridfold_tree::evaluate(program, None, value) {
            Ok(value) => {
                let text = Body::new(self, &program.functions[program.kernel]).expr(&value, false);
                let is_lower = name.contains(|c: char| c.is_ascii_lowercase());
                let allow = if is_lower { "#[allow(non_upper_case_globals)]" } else { "" };
                format!("{allow} const {name}: {ty} = {text};")
            }
            Err(error) => self.refuse(error.span, &error.cause, &error.remedy),
        }
    }

    fn kernel_attribute(&self) -> String {
        let block = self.program.block.map(|[x, y, z]| format!("block = ({x}, {y}, {z})"));
        let float = match self.program.float {
            FloatMode::Strict => None,
            FloatMode::Contract => Some(r#"float = "contract""#.into()),
            FloatMode::Fast => Some(r#"float = "fast""#.into()),
        };
        match Vec::from_iter(block.into_iter().chain(float)).join(", ") {
            options if options.is_empty() => "#[gpu_kernel] pub".into(),
            options => format!("#[gpu_kernel({options})] pub"),
        }
    }

    fn function(&mut self, id: FunctionId, attribute: &str) -> String {
        let function = &self.program.functions[id];
        let comments: String = function.comments.iter().map(|line| self.comment(line)).collect();
        format!("{comments} {attribute} {}", Body::print(self, id))
    }
}
