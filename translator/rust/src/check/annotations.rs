//! From the syntax of types, generic arguments and signatures to [`Ty`]s.

use gridfold_tree::Mutability;

use super::defs::{DefId, ParamKind, Scope, Syntax, name_of, trait_paths};
use super::frame::Env;
use super::paths::{Meaning, Position};
use super::types::{Head, Scalar, Ty};
use super::{Checked, Checker};
use crate::names::Namespace;

pub struct Signature {
    /// The receiver first, if there is one.
    pub params: Vec<Ty>,
    pub result: Ty,
}

pub fn mutability<T>(token: Option<T>) -> Mutability {
    if token.is_some() { Mutability::Mut } else { Mutability::Const }
}

/// The arguments between `<` and `>` that are types or values.
pub fn positional(arguments: Option<&syn::PathArguments>) -> Vec<&syn::GenericArgument> {
    match arguments {
        Some(syn::PathArguments::AngleBracketed(list)) => positional_in(list),
        _ => Vec::new(),
    }
}

pub fn positional_in(list: &syn::AngleBracketedGenericArguments) -> Vec<&syn::GenericArgument> {
    use syn::GenericArgument::{Const, Type};
    list.args.iter().filter(|argument| matches!(argument, Type(_) | Const(_))).collect()
}

impl<'a> Checker<'a> {
    pub fn lower_type(&mut self, env: &Env, ty: &syn::Type) -> Ty {
        let lowered = self.nested_by(3, env.blame, |this| this.try_lower_type(env, ty));
        lowered.unwrap_or_else(|_| self.types.error())
    }

    fn try_lower_type(&mut self, env: &Env, ty: &syn::Type) -> Checked<Ty> {
        let (head, args) = match ty {
            syn::Type::Paren(inner) => return self.try_lower_type(env, &inner.elem),
            syn::Type::Group(inner) => return self.try_lower_type(env, &inner.elem),
            syn::Type::Infer(_) => return Ok(self.types.fresh()),
            syn::Type::ImplTrait(anonymous) => return Ok(self.lower_impl_trait(env, anonymous)),
            syn::Type::Path(path) => {
                return match self.resolve(env, path.qself.as_ref(), &path.path, Position::Type)? {
                    Meaning::Type(ty) => Ok(ty),
                    _ => {
                        let remedy = "for any type with a trait, write `impl Trait`";
                        Err(self.error(self.place(env, ty), "this is not a type", remedy))
                    }
                };
            }
            syn::Type::FnPtr(pointer) => {
                let is_this = |kind: ParamKind<'_>| matches!(kind, ParamKind::Callback(own) if std::ptr::eq(own, pointer));
                return self.unnamed_param(env, is_this).ok_or_else(|| {
                    let cause = "kernels cannot store function pointers";
                    self.error(
                        self.place(env, ty),
                        cause,
                        "use a closure, or an enum and a `match`",
                    )
                });
            }
            syn::Type::Never(_) => (Head::Never, Vec::new()),
            syn::Type::Slice(slice) => (Head::Slice, vec![self.lower_type(env, &slice.elem)]),
            syn::Type::Tuple(tuple) => {
                (Head::Tuple, tuple.elems.iter().map(|ty| self.lower_type(env, ty)).collect())
            }
            syn::Type::Reference(to) => {
                (Head::Ref(mutability(to.mutability)), vec![self.lower_type(env, &to.elem)])
            }
            syn::Type::Array(array) => {
                let element = self.lower_type(env, &array.elem);
                (Head::Array, vec![element, self.lower_length(env, &array.len)])
            }
            _ => {
                let (what, remedy) = match ty {
                    syn::Type::Ptr(_) => ("raw pointers", "use a slice, `Ptr<T>` or `PtrMut<T>`"),
                    syn::Type::TraitObject(_) => ("`dyn`", "take an `impl Trait`, or use an enum"),
                    _ => ("this kind of type", "write the type out"),
                };
                let cause = format!("kernels cannot use {what}");
                return Err(self.error(self.place(env, ty), cause, remedy));
            }
        };
        Ok(self.types.make(head, &args))
    }

    fn unnamed_param(&self, env: &Env, is_meant: impl Fn(ParamKind<'_>) -> bool) -> Option<Ty> {
        let at = self.defs.get(env.def?).params.iter().position(|param| is_meant(param.kind))?;
        Some(env.args[at])
    }

    /// A parameter without a name, or else a result that the function's body decides.
    fn lower_impl_trait(&mut self, env: &Env, ty: &syn::TypeImplTrait) -> Ty {
        let is_this = |kind: ParamKind<'_>| matches!(kind, ParamKind::Anonymous(own) if std::ptr::eq(own, ty));
        if let Some(param) = self.unnamed_param(env, is_this) {
            return param;
        }
        let hidden = self.types.fresh();
        let shown = if env.scope.is_library() { hidden } else { self.new_opaque("", hidden) };
        for path in trait_paths(&ty.bounds) {
            if let Some(mut bound) = self.lower_bound(env, shown, path) {
                self.declare(bound.clone(), env.blame, 0);
                bound.args[0] = hidden;
                self.require(bound, env.blame);
            }
        }
        shown
    }

    pub fn lower_length(&mut self, env: &Env, len: &syn::Expr) -> Ty {
        let usize = self.types.scalar(Scalar::Usize);
        self.lower_value(env, len, usize)
    }

    /// A constant of type `ty`, as a generic argument.
    pub fn lower_value(&mut self, env: &Env, value: &syn::Expr, ty: Ty) -> Ty {
        match value {
            syn::Expr::Infer(_) => return self.types.fresh(),
            syn::Expr::Path(path) if path.qself.is_none() => {
                let name = path.path.get_ident().map(name_of);
                if let Some((at, ParamKind::Const(own, _))) = name.and_then(|n| self.param(env, &n))
                {
                    let own = self.lower_type(env, own);
                    if self.types.unify(own, ty) {
                        return env.args[at];
                    }
                    self.mismatch(ty, own, self.place(env, value));
                    return self.types.error();
                }
            }
            _ => {}
        }
        match self.evaluate_integer(env, value, ty) {
            Ok(value) => self.types.leaf(Head::Value(value)),
            Err(_) => self.types.error(),
        }
    }

    /// The generic parameter of that name, with its position, unless an item in a block hides it.
    pub fn param(&self, env: &Env, name: &str) -> Option<(usize, ParamKind<'a>)> {
        let def = self.defs.get(env.def?);
        let at = def.param_named(name).filter(|&at| at < env.args.len())?;
        let kind = def.params[at].kind;
        if let (Scope::User(inner), Scope::User(outer)) = (env.scope, def.scope) {
            let namespace =
                if let ParamKind::Const(..) = kind { Namespace::Value } else { Namespace::Type };
            let mut blocks = self.names.lexical_scopes(inner).take_while(|&scope| scope != outer);
            if blocks.any(|block| self.names.block_defines(block, name, namespace)) {
                return None;
            }
        }
        Some((at, kind))
    }

    /// All the arguments of `def`: `inherited`, then those `written`, then defaults or variables.
    pub fn lower_arguments(
        &mut self,
        env: &Env,
        def: DefId,
        inherited: &[Ty],
        written: &[&syn::GenericArgument],
        position: Position,
    ) -> Vec<Ty> {
        let (definition, mut args) = (self.defs.get(def), inherited.to_vec());
        let infers = position != Position::Type && written.is_empty();
        let mut written = written.iter();
        for param in &definition.params[inherited.len()..] {
            let own = |this: &Self| this.env_of(def, &args, env.blame);
            let given = match param.kind {
                ParamKind::Anonymous(_) | ParamKind::Callback(_) => None,
                _ => written.next(),
            };
            let arg = match (param.kind, given) {
                (ParamKind::Type(_), Some(syn::GenericArgument::Type(ty))) => {
                    self.lower_type(env, ty)
                }
                (ParamKind::Const(ty, _), Some(given)) => {
                    let ty = self.lower_type(&own(self), ty);
                    self.lower_const_argument(env, given, ty)
                }
                (_, Some(given)) => {
                    let cause = format!("the parameter `{}` is a type, not a value", param.name);
                    self.error(self.place(env, given), cause, "give a type here");
                    self.types.error()
                }
                (ParamKind::Anonymous(_) | ParamKind::Callback(_), None) => self.types.fresh(),
                (_, None) if infers => self.types.fresh(),
                (ParamKind::Type(Some(default)), None) => self.lower_type(&own(self), default),
                (ParamKind::Const(ty, Some(default)), None) => {
                    let ty = self.lower_type(&own(self), ty);
                    self.lower_value(&own(self), default, ty)
                }
                (_, None) => {
                    let cause =
                        format!("`{}` needs its argument `{}`", definition.name, param.name);
                    self.error(env.blame, cause, "give every generic argument");
                    self.types.error()
                }
            };
            args.push(arg);
        }
        if let Some(extra) = written.next() {
            let cause = format!("too many generic arguments for `{}`", definition.name);
            self.error(self.place(env, extra), cause, "remove this one");
        }
        args
    }

    fn lower_const_argument(&mut self, env: &Env, given: &syn::GenericArgument, ty: Ty) -> Ty {
        match given {
            syn::GenericArgument::Const(value) => self.lower_value(env, value, ty),
            syn::GenericArgument::Type(syn::Type::Infer(_)) => self.types.fresh(),
            syn::GenericArgument::Type(syn::Type::Path(syn::TypePath { qself, path, .. })) => {
                let path =
                    syn::ExprPath { attrs: Vec::new(), qself: qself.clone(), path: path.clone() };
                self.lower_value(env, &syn::Expr::Path(path), ty)
            }
            _ => {
                self.error(
                    self.place(env, given),
                    "expected a constant",
                    "give a value, not a type",
                );
                self.types.error()
            }
        }
    }

    pub fn fresh_arguments(&mut self, def: DefId) -> Vec<Ty> {
        self.defs.get(def).params.iter().map(|_| self.types.fresh()).collect()
    }

    /// What `Self` means in `env`.
    pub fn self_type(&mut self, env: &Env) -> Option<Ty> {
        let owner = env.def.map(|def| self.defs.get(def).parent.unwrap_or(def))?;
        match self.defs.get(owner).syntax {
            Syntax::Trait => env.args.first().copied(),
            Syntax::Impl(_, ty) => Some(self.lower_type(env, ty)),
            Syntax::Struct(_) | Syntax::Enum(_) => {
                Some(self.types.make(Head::Adt(owner), &env.args))
            }
            _ => None,
        }
    }

    pub fn lower_result(&mut self, env: &Env, result: &syn::ReturnType) -> Ty {
        match result {
            syn::ReturnType::Default => self.types.unit(),
            syn::ReturnType::Type(_, ty) => self.lower_type(env, ty),
        }
    }

    pub fn lower_param(&mut self, env: &Env, param: &syn::FnArg) -> Ty {
        let receiver = match param {
            syn::FnArg::Typed(param) => return self.lower_type(env, &param.ty),
            syn::FnArg::Receiver(receiver) => receiver,
        };
        match (&receiver.kind, self.self_type(env)) {
            (syn::ReceiverKind::Typed(_, ty), _) => self.lower_type(env, ty),
            (syn::ReceiverKind::Reference(_, _, token), Some(ty)) => {
                self.types.reference(mutability(*token), ty)
            }
            (syn::ReceiverKind::Value, Some(ty)) => ty,
            _ => {
                let cause = "only a method can take `self`";
                self.error(self.place(env, receiver), cause, "move the function into an `impl`");
                self.types.error()
            }
        }
    }

    pub fn lower_signature(&mut self, env: &Env, signature: &syn::Signature) -> Signature {
        let params = signature.inputs.iter().map(|param| self.lower_param(env, param)).collect();
        Signature { params, result: self.lower_result(env, &signature.output) }
    }

    /// The names and types of the fields of a tuple, a struct, or one variant of an enum.
    pub fn fields_of(&mut self, ty: Ty, variant: usize) -> Vec<(String, Ty)> {
        let args = self.types.args(ty);
        let Head::Adt(def) = self.types.head(ty) else {
            return args.iter().enumerate().map(|(at, &ty)| (at.to_string(), ty)).collect();
        };
        let env = self.env_of(def, &args, self.frame.origin);
        let mut fields = Vec::new();
        for (at, field) in self.defs.get(def).variants()[variant].fields.iter().enumerate() {
            self.refuse_cfg(&env, &field.attrs);
            let name = field.ident.as_ref().map_or_else(|| at.to_string(), name_of);
            fields.push((name, self.lower_type(&env, &field.ty)));
        }
        fields
    }

    /// The translator cannot know which `cfg`s hold, and must not guess.
    pub fn refuse_cfg(&mut self, env: &Env, attrs: &[syn::Attribute]) {
        if let Some(attribute) = attrs.iter().find(|attribute| attribute.path().is_ident("cfg")) {
            let remedy = "branch on a `const`, or put the `#[cfg]` on a whole item";
            self.error(self.place(env, attribute), "kernels cannot use `#[cfg]` here", remedy);
        }
    }
}
