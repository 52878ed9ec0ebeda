//! Finds the paths in a unit that its own items, variables and parameters do not explain.

use proc_macro2::Span;
use rustc_hash::FxHashSet;
use syn::ext::IdentExt;
use syn::visit::{self, Visit};

use super::source_file::Place;
use crate::names::{Names, Namespace, Resolution, ScopeId, Unresolved, is_attribute, segments};
use crate::options::KernelOptions;
use crate::syntax::parse_matches;

/// The types whose mention shows that a function in a `#[gpu_module]` is for the host.
const HOST_ONLY: &str = "Device Stream Launch Buffer Pinned Unified Vec String Box Formatter";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Item,
    /// A lower-case name in a pattern: a new variable, unless a const has that name.
    Pattern,
    /// Comes before `::*`, in a body or at the top of the unit.
    Glob {
        is_in_body: bool,
    },
}

#[derive(Clone)]
pub struct Mention {
    /// With the unit's own imports expanded.
    pub path: Vec<String>,
    pub namespace: Namespace,
    pub role: Role,
    pub span: Span,
    /// The `$crate` that the path starts with, which no text can stand for.
    pub dollar_crate: Option<syn::Ident>,
}

/// The mentions in `items`, which are the unit `scope` of `names`.
pub fn find(
    names: &Names,
    scope: ScopeId,
    items: &[syn::Item],
    place: Option<Place>,
) -> Vec<Mention> {
    let mut finder = Finder {
        names,
        scope,
        found: Vec::new(),
        locals: Vec::new(),
        generics: Vec::new(),
        named: FxHashSet::default(),
        methods: FxHashSet::default(),
        is_refutable: false,
        is_for_host: false,
        may_be_for_host: items.len() > 1,
    };
    finder.globs(Span::call_site(), false);
    items.iter().for_each(|item| finder.visit_item(item));
    // A module may import traits from other crates for the host.
    finder
        .unnamed_imports(Span::call_site(), |path| matches!(&*path[0], "crate" | "super" | "self"));
    for name in place.map_or(Vec::new(), |place| place.traits_with(&finder.methods)) {
        let first = syn::Ident::new("trait_name", Span::call_site());
        finder.mention(&[name], Namespace::Type, Role::Item, &first);
    }
    finder.found
}

struct Finder<'n> {
    names: &'n Names<'n>,
    scope: ScopeId,
    found: Vec<Mention>,
    locals: Vec<String>,
    generics: Vec<String>,
    /// The first name of each path so far.
    named: FxHashSet<String>,
    methods: FxHashSet<String>,
    is_refutable: bool,
    is_for_host: bool,
    may_be_for_host: bool,
}

impl Finder<'_> {
    fn mention(&mut self, path: &[String], namespace: Namespace, role: Role, first: &syn::Ident) {
        let is_local = namespace == Namespace::Value && path.len() == 1;
        let Some(head) = path.first() else { return };
        self.named.insert(head.clone());
        if head == "Self"
            || self.generics.contains(head)
            || is_local && (head == "self" || self.locals.contains(head))
        {
            return;
        }
        let full = match self.names.resolve_segments(self.scope, path, namespace) {
            Err(Unresolved::Outside(path)) => {
                let dollar_crate = (path[0] == "$crate").then(|| first.clone());
                let span = first.span();
                self.found.push(Mention {
                    path: path.clone(),
                    namespace,
                    role,
                    span,
                    dollar_crate,
                });
                path.join("::")
            }
            Ok(Resolution::Library(path)) => path,
            _ => return,
        };
        let is_host_only = |name| crate::names::library::is_listed(HOST_ONLY, name);
        self.is_for_host |= full.split("::").any(is_host_only);
    }

    fn path(&mut self, qself: Option<&syn::QSelf>, path: &syn::Path, namespace: Namespace) {
        let (mut names, mut namespace) = (segments(path), namespace);
        self.methods.extend(names.iter().skip(1).last().cloned());
        if let Some(qself) = qself {
            // In `<T as Trait>::f`, only the trait is looked up by name.
            names.truncate(qself.position + usize::from(path.leading_colon.is_some()));
            namespace = Namespace::Type;
        }
        if let Some(first) = path.segments.first().filter(|_| qself.is_none_or(|q| q.position > 0))
        {
            self.mention(&names, namespace, Role::Item, &first.ident);
        }
    }

    fn globs(&mut self, span: Span, is_in_body: bool) {
        let first = syn::Ident::new("glob", span);
        for path in self.names.globs(self.scope).filter(|path| path.iter().all(|it| it != "$crate"))
        {
            self.mention(path, Namespace::Type, Role::Glob { is_in_body }, &first);
        }
    }

    /// An import that nothing names is of a trait, for its methods.
    fn unnamed_imports(&mut self, span: Span, is_wanted: fn(&[String]) -> bool) {
        let first = syn::Ident::new("import", span);
        for (name, path) in self.names.imports(self.scope) {
            let is_capital = path.last().is_some_and(|it| it.starts_with(char::is_uppercase));
            if is_capital && !self.named.contains(name) && path[0] != "$crate" && is_wanted(path) {
                self.mention(path, Namespace::Type, Role::Item, &first);
            }
        }
    }

    /// Forgets the variables that `visit` declares.
    fn scoped(&mut self, visit: impl FnOnce(&mut Self)) {
        let count = self.locals.len();
        visit(self);
        self.locals.truncate(count);
    }

    fn pattern(&mut self, pattern: &syn::Pat, is_refutable: bool) {
        let outer = std::mem::replace(&mut self.is_refutable, is_refutable);
        self.visit_pat(pattern);
        self.is_refutable = outer;
    }

    /// Visits a function. What one for the host mentions need not be for devices.
    fn function(&mut self, attributes: &[syn::Attribute], visit: impl FnOnce(&mut Self)) {
        let counts = (self.found.len(), self.generics.len());
        let outer = std::mem::take(&mut self.is_for_host);
        self.scoped(visit);
        let kernel = attributes.iter().find(|attribute| is_attribute(attribute, "gpu_kernel"));
        if let Some(options) = kernel.and_then(|attribute| KernelOptions::of(attribute).ok()) {
            options.block.iter().chain(&options.resident).for_each(|it| self.visit_expr(it));
            options.instances.iter().flatten().for_each(|it| self.visit_generic_argument(it));
        }
        if self.is_for_host && self.may_be_for_host && kernel.is_none() {
            self.found.truncate(counts.0);
        }
        self.generics.truncate(counts.1);
        self.is_for_host = outer;
    }

    fn declare(&mut self, generics: &syn::Generics) {
        let types = generics.type_params().map(|parameter| &parameter.ident);
        let consts = generics.const_params().map(|parameter| &parameter.ident);
        self.generics.extend(types.chain(consts).map(|name| name.unraw().to_string()));
    }

    /// The names in the gaps of a format string, such as `{LIMIT:3}`.
    fn format_string(&mut self, literal: &syn::LitStr, named: &[String]) {
        for gap in literal.value().replace("{{", "").split('{').skip(1) {
            let name = gap.split(['}', ':']).next().unwrap_or_default().to_owned();
            if name.starts_with(char::is_uppercase) && !named.contains(&name) {
                let first = syn::Ident::new("format", literal.span());
                self.mention(&[name], Namespace::Value, Role::Item, &first);
            }
        }
    }
}

impl<'ast> Visit<'ast> for Finder<'_> {
    fn visit_attribute(&mut self, _: &syn::Attribute) {}

    fn visit_item(&mut self, item: &syn::Item) {
        let outer = (std::mem::take(&mut self.locals), std::mem::take(&mut self.generics));
        match item {
            syn::Item::Fn(function) => {
                self.function(&function.attrs, |this| visit::visit_item_fn(this, function));
            }
            _ => visit::visit_item(self, item),
        }
        (self.locals, self.generics) = outer;
    }

    fn visit_item_impl(&mut self, block: &syn::ItemImpl) {
        self.declare(&block.generics);
        if let Some((path, _)) = &block.trait_ {
            self.path(None, path, Namespace::Type);
        }
        visit::visit_item_impl(self, block);
    }

    fn visit_impl_item_fn(&mut self, function: &syn::ImplItemFn) {
        self.function(&[], |this| visit::visit_impl_item_fn(this, function));
    }

    fn visit_trait_item_fn(&mut self, function: &syn::TraitItemFn) {
        self.function(&[], |this| visit::visit_trait_item_fn(this, function));
    }

    fn visit_generics(&mut self, generics: &syn::Generics) {
        self.declare(generics);
        visit::visit_generics(self, generics);
    }

    fn visit_block(&mut self, block: &syn::Block) {
        let outer = self.scope;
        self.scope = self.names.block_scope(outer, block);
        if self.scope != outer {
            self.globs(block.brace_token.span.open(), true);
        }
        self.scoped(|this| visit::visit_block(this, block));
        if self.scope != outer {
            self.unnamed_imports(block.brace_token.span.open(), |_| true);
        }
        self.scope = outer;
    }

    fn visit_local(&mut self, local: &syn::Local) {
        local.init.iter().for_each(|init| self.visit_local_init(init));
        self.pattern(&local.pat, local.init.as_ref().is_some_and(|init| init.diverge.is_some()));
    }

    fn visit_arm(&mut self, arm: &syn::Arm) {
        self.scoped(|this| {
            this.pattern(&arm.pat, true);
            this.visit_expr(&arm.body);
        });
    }

    fn visit_expr(&mut self, expr: &syn::Expr) {
        let outer = std::mem::take(&mut self.is_refutable);
        match expr {
            syn::Expr::Let(test) => {
                self.visit_expr(&test.expr);
                self.pattern(&test.pat, true);
            }
            syn::Expr::If(branch) => {
                self.scoped(|this| {
                    this.visit_expr(&branch.cond);
                    this.visit_block(&branch.then_branch);
                });
                branch.else_branch.iter().for_each(|(_, other)| self.visit_expr(other));
            }
            syn::Expr::ForLoop(each) => self.scoped(|this| {
                this.visit_expr(&each.expr);
                this.visit_pat(&each.pat);
                this.visit_block(&each.body);
            }),
            syn::Expr::MethodCall(call) => {
                self.methods.insert(call.method.unraw().to_string());
                visit::visit_expr(self, expr);
            }
            syn::Expr::While(_) | syn::Expr::Closure(_) => {
                self.scoped(|this| visit::visit_expr(this, expr));
            }
            _ => visit::visit_expr(self, expr),
        }
        self.is_refutable = outer;
    }

    fn visit_expr_path(&mut self, expr: &syn::ExprPath) {
        self.path(expr.qself.as_ref(), &expr.path, Namespace::Value);
        visit::visit_expr_path(self, expr);
    }

    fn visit_expr_struct(&mut self, expr: &syn::ExprStruct) {
        self.path(expr.qself.as_ref(), &expr.path, Namespace::Type);
        visit::visit_expr_struct(self, expr);
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        let name = [pattern.ident.unraw().to_string()];
        let is_bare = pattern.by_ref.is_none() && pattern.mutability.is_none();
        if self.is_refutable && is_bare && pattern.subpat.is_none() {
            if name[0].starts_with(char::is_uppercase) {
                return self.mention(&name, Namespace::Value, Role::Item, &pattern.ident);
            }
            self.mention(&name, Namespace::Value, Role::Pattern, &pattern.ident);
        }
        self.locals.extend(name);
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_pat_struct(&mut self, pattern: &syn::PatStruct) {
        self.path(pattern.qself.as_ref(), &pattern.path, Namespace::Type);
        visit::visit_pat_struct(self, pattern);
    }

    fn visit_pat_tuple_struct(&mut self, pattern: &syn::PatTupleStruct) {
        self.path(pattern.qself.as_ref(), &pattern.path, Namespace::Value);
        visit::visit_pat_tuple_struct(self, pattern);
    }

    fn visit_type_path(&mut self, ty: &syn::TypePath) {
        self.path(ty.qself.as_ref(), &ty.path, Namespace::Type);
        visit::visit_type_path(self, ty);
    }

    fn visit_generic_argument(&mut self, argument: &syn::GenericArgument) {
        // `N` in `f::<N>` parses as a type, but may be a const of this unit.
        if let syn::GenericArgument::Type(syn::Type::Path(ty)) = argument
            && let Ok(Resolution::Item { rest: 0, item }) =
                self.names.resolve_segments(self.scope, &segments(&ty.path), Namespace::Value)
            && matches!(self.names.item(item).syntax, syn::Item::Const(_))
        {
            return;
        }
        visit::visit_generic_argument(self, argument);
    }

    fn visit_trait_bound(&mut self, bound: &syn::TraitBound) {
        self.path(None, &bound.path, Namespace::Type);
        visit::visit_trait_bound(self, bound);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let name = segments(&call.path).pop().unwrap_or_default();
        self.is_for_host |= matches!(&*name, "vec" | "format" | "write" | "writeln");
        if name == "matches" {
            if let Ok((value, pattern, guard)) = call.parse_body_with(parse_matches) {
                self.visit_expr(&syn::parse_quote!(match (#value) { #pattern => { #guard } }));
            }
            return;
        }
        let list = syn::punctuated::Punctuated::<syn::Expr, syn::Token![,]>::parse_terminated;
        let mut named = Vec::new();
        for argument in call.parse_body_with(list).iter().flatten().rev() {
            match argument {
                syn::Expr::Assign(assign) => {
                    named.push(quote::ToTokens::to_token_stream(&assign.left).to_string());
                    self.visit_expr(&assign.right);
                }
                syn::Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) => {
                    self.format_string(text, &named);
                }
                _ => self.visit_expr(argument),
            }
        }
    }
}
