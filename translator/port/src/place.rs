//! Places and pointers.

use gridfold_tree::Mutability::{self, Const, Mut};
use gridfold_tree::{Expr, ExprKind, Storage, Ty, Type};

use crate::expr::constant;
use crate::function::{Body, Form, Variable, owner};
use crate::intrinsic::launch_value;
use crate::layout::as_value;
use crate::stmt::if_else;
use crate::types::{ampersand, cursor_names, literal};

/// What is done with a place.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Read,
    Write,
    /// Through a copy of any cursor on the way, which leaves the cursor itself unborrowed.
    Detached(Mutability),
}

impl Access {
    fn mutability(self) -> Mutability {
        match self {
            Self::Read => Const,
            Self::Write => Mut,
            Self::Detached(mutability) => mutability,
        }
    }
}

pub fn is_volatile(place: &Expr) -> bool {
    match &place.kind {
        ExprKind::Volatile(_) => true,
        ExprKind::Field(base, _) | ExprKind::Index(base, _) => is_volatile(base),
        _ => false,
    }
}

pub fn mutability(pointer: &Ty) -> Mutability {
    match pointer {
        Ty::Ref(m, _) | Ty::Slice(m, _) | Ty::Ptr(m, _) => *m,
        _ => Const,
    }
}

/// The variable from which a place or a pointer starts.
pub fn root(expr: &Expr) -> Option<Variable> {
    use ExprKind as E;
    match &expr.kind {
        E::Local(local) => Some(Variable::Local(*local)),
        E::Static(id) => Some(Variable::Static(*id)),
        E::Field(base, _) | E::Index(base, _) | E::Offset(base, _) => root(base),
        E::Deref(base) | E::Borrow(base) | E::Volatile(base) => root(base),
        E::Cast(base) if base.ty.pointee().is_some() => root(base),
        _ => None,
    }
}

pub fn mentions(expr: &Expr, variable: Variable) -> usize {
    let mut count = 0;
    expr.walk(&mut |expr| {
        let is_name = matches!(expr.kind, ExprKind::Local(_) | ExprKind::Static(_));
        count += usize::from(is_name && root(expr) == Some(variable));
    });
    count
}

/// The pointer without casts that change neither its target's type nor its right to write.
fn plain(pointer: &Expr, wanted: Mutability) -> &Expr {
    match &pointer.kind {
        ExprKind::Cast(inner)
            if inner.ty.pointee() == pointer.ty.pointee()
                && (wanted == Const || mutability(&inner.ty) == Mut) =>
        {
            plain(inner, wanted)
        }
        _ => pointer,
    }
}

/// `cursor[index]`, through a copy of the cursor unless it is a temporary already.
pub fn detached(cursor: &str, index: &str) -> String {
    let is_temporary = cursor.ends_with(')') && !cursor.starts_with("(*");
    if is_temporary { format!("{cursor}[{index}]") } else { format!("{cursor}.offset({index})[0]") }
}

/// For an array that a pointer to its element was cast to, that pointer.
fn first_element(array: &Expr) -> Option<&Expr> {
    let ExprKind::Deref(pointer) = &array.kind else { return None };
    let ExprKind::Cast(start) = &pointer.kind else { return None };
    (start.ty.pointee().is_some() && start.ty.pointee() == array.ty.element()).then_some(start)
}

/// A place before `.` or `[`, where Rust follows a reference by itself.
pub fn followed(place: String) -> String {
    let name = place.strip_prefix("(*").and_then(|rest| rest.strip_suffix(')'));
    name.filter(|name| name.chars().all(|c| c.is_alphanumeric() || c == '_'))
        .map_or(place.clone(), String::from)
}

/// A reference to a place. One that is a variable already is passed as it is.
pub fn borrowed(place: String, mutability: Mutability) -> String {
    let name = followed(place.clone());
    if name == place { format!("({}{place})", ampersand(mutability)) } else { name }
}

impl Body<'_, '_> {
    /// The place of an assignment or a mutable borrow.
    pub fn target(&mut self, place: &Expr) -> String {
        let is_entangled = root(place).is_some_and(|root| mentions(place, root) > 1);
        self.place(place, if is_entangled { Access::Detached(Mut) } else { Access::Write })
    }

    /// Whether the place is a `bool` that is kept as a `u8`.
    pub fn holds_byte(&self, place: &Expr) -> bool {
        match &place.kind {
            ExprKind::Local(local) => self.is_byte(*local),
            ExprKind::Volatile(inner) => self.holds_byte(inner),
            ExprKind::Static(id) => {
                place.ty == Ty::BOOL
                    && matches!(self.file.program.statics[*id].storage, Storage::Shared)
            }
            _ => place.ty == Ty::BOOL,
        }
    }

    pub fn place(&mut self, place: &Expr, access: Access) -> String {
        match &place.kind {
            ExprKind::Local(local) => self.local(*local, access.mutability()),
            ExprKind::Static(id) => match self.named(place, Form::Reference) {
                Some(name) => format!("(*{name})"),
                None => self.file.statics[id].clone(),
            },
            ExprKind::Deref(pointer) => self.follow(pointer, access),
            ExprKind::Volatile(inner) => self.place(inner, access),
            ExprKind::Field(base, _) if self.file.program.structs.is_union(&base.ty) => {
                format!("{}[0]", self.address(place, access.mutability()))
            }
            ExprKind::Field(base, position) => {
                let field = match base.ty {
                    Ty::Struct(id) => self.file.struct_names(id).fields[*position].clone(),
                    _ => position.to_string(),
                };
                format!("{}.{field}", followed(self.place(base, access)))
            }
            ExprKind::Index(base, index) => match first_element(base) {
                Some(start) => self.element(start, Some(index), access),
                None => format!(
                    "{}[{}]",
                    followed(self.place(base, access)),
                    self.integer(index, "usize")
                ),
            },
            _ if constant(place).is_some() => self.stored(place, true),
            _ => as_value(self.stored(place, true)),
        }
    }

    /// The place that a pointer or a reference leads to.
    pub fn follow(&mut self, pointer: &Expr, access: Access) -> String {
        let pointer = plain(pointer, access.mutability());
        match &pointer.kind {
            // C++ writes through a pointer to `const` after a cast, or to a `mutable` field.
            _ if access.mutability() == Mut && self.leads_to_const_data(pointer) => {
                detached(&self.cursor(pointer, Mut, true), "0")
            }
            ExprKind::Borrow(place) if place.ty != Ty::BOOL || self.holds_byte(place) => {
                self.place(place, access)
            }
            ExprKind::Offset(start, count) => self.element(start, Some(count), access),
            _ => match self.named(pointer, Form::Reference) {
                Some(name) => format!("(*{name})"),
                None => self.element(pointer, None, access),
            },
        }
    }

    fn leads_to_const_data(&self, pointer: &Expr) -> bool {
        let structs = &self.file.program.structs;
        mutability(&pointer.ty) == Const
            && pointer.ty.pointee().is_some_and(|target| !structs.holds_pointer(target))
    }

    /// The Rust slice that starts where the pointer points.
    fn slice(&mut self, pointer: &Expr) -> Option<String> {
        match (&pointer.kind, pointer.ty.pointee()) {
            (ExprKind::DynamicShared, Some(element)) => {
                Some(format!("dynamic_shared::<{}>()", self.file.stored(element)))
            }
            _ => self.named(pointer, Form::Slice),
        }
    }

    /// `start[count]`.
    fn element(&mut self, start: &Expr, count: Option<&Expr>, access: Access) -> String {
        let (wanted, start) = (access.mutability(), plain(start, access.mutability()));
        let index = |this: &mut Self, ty| count.map_or("0".into(), |count| this.integer(count, ty));
        if let Some(slice) = self.slice(start) {
            return format!("{slice}[{}]", index(self, "usize"));
        }
        // Indexing borrows the cursor, mutably if it writes, which a field of a `&T` does not allow.
        match start.kind {
            ExprKind::Local(local)
                if access == Access::Write && self.named(start, Form::Value).is_some() =>
            {
                format!("{}[{}]", self.local(local, Mut), index(self, "isize"))
            }
            _ => {
                let is_borrow = root(start).is_some() && !start.is_place();
                let wanted = if is_borrow { wanted } else { mutability(&start.ty) };
                let (cursor, index) = (self.cursor(start, wanted, true), index(self, "isize"));
                if access == Access::Read {
                    format!("{cursor}[{index}]")
                } else {
                    detached(&cursor, &index)
                }
            }
        }
    }

    /// Any integer as `usize`, `isize` or `u32`.
    pub fn integer(&mut self, integer: &Expr, ty: &str) -> String {
        match constant(integer).map(|constant| constant.as_int()) {
            Some(number @ 0..0x8000_0000) => return number.to_string(),
            Some(number) if ty == "isize" => return format!("({})", number as i64),
            Some(number) if ty == "u32" => return literal((number as u32).into(), false),
            _ => {}
        }
        match &integer.kind {
            ExprKind::Cast(inner)
                if integer.ty.as_scalar().is_some_and(|ty| ty.size() == 8)
                    && inner.ty.as_scalar().is_some_and(Type::is_int) =>
            {
                self.integer(inner, ty)
            }
            _ if integer.ty == Ty::U32 && ty == "u32" => self.expr(integer, false),
            _ => match launch_value(integer) {
                Some(value) if ty == "usize" => value,
                Some(value) => format!("({value} as {ty})"),
                None => format!("({} as {ty})", self.expr(integer, true)),
            },
        }
    }

    /// A pointer or a reference as a `Ptr` or a `PtrMut`.
    pub fn cursor(&mut self, pointer: &Expr, wanted: Mutability, pin: bool) -> String {
        let pointer = plain(pointer, wanted);
        let (own, target) =
            (mutability(&pointer.ty), pointer.ty.pointee().expect("it is a pointer"));
        let made = if wanted == Const { Const } else { own };
        let (cursor, from_slice) = cursor_names(made);
        let (text, has) = match &pointer.kind {
            ExprKind::Borrow(place) => (self.address(place, made), made),
            ExprKind::Offset(start, count) if constant(count).is_some_and(|by| by.bits() == 0) => {
                (self.cursor(start, made, pin), made)
            }
            ExprKind::If { condition, then, otherwise: Some(otherwise) }
                if [then, otherwise].iter().all(|arm| arm.ty != Ty::Never) =>
            {
                let condition = self.expr(condition, false);
                let [then, otherwise] = [then, otherwise].map(|arm| self.cursor(arm, made, pin));
                (format!("({})", if_else(&condition, &then, Some(otherwise))), made)
            }
            ExprKind::Offset(start, count) => {
                let start = self.cursor(start, made, true);
                (format!("{start}.offset({})", self.integer(count, "isize")), made)
            }
            ExprKind::Cast(inner)
                if inner.ty.pointee().is_some() && !matches!(inner.kind, ExprKind::Zero) =>
            {
                match &inner.kind {
                    ExprKind::Borrow(array) if array.ty.element() == Some(target) => {
                        let made = if wanted == Const { Const } else { mutability(&inner.ty) };
                        (self.elements(array, made), made)
                    }
                    _ => (self.recast(inner, target, wanted), wanted),
                }
            }
            ExprKind::Zero | ExprKind::Uninit | ExprKind::Cast(_) => {
                (self.file.zero(&Ty::pointer(wanted, target.clone()), pin), wanted)
            }
            _ => match (self.slice(pointer), self.named(pointer, Form::Reference)) {
                (Some(slice), _) => (format!("{from_slice}({slice})"), made),
                (_, Some(name)) => (format!("{cursor}::to({name})"), made),
                _ => (self.unconverted(pointer, pin || own != wanted), own),
            },
        };
        match (has, wanted) {
            (Mut, Const) => text + ".as_const()",
            (Const, Mut) => text + ".cast_mut()",
            _ => text,
        }
    }

    fn recast(&mut self, pointer: &Expr, target: &Ty, wanted: Mutability) -> String {
        let (cursor, target) = (self.cursor(pointer, wanted, true), self.file.stored(target));
        let before = pointer.ty.pointee().map(|before| self.file.stored(before));
        if before.as_ref() == Some(&target) {
            cursor
        } else {
            format!("{cursor}.cast::<{target}>()")
        }
    }

    /// Whether Rust will not lend the place mutably. C++ does so for `__constant__` memory.
    pub fn is_read_only(&self, place: &Expr) -> bool {
        let program = self.file.program;
        match root(place) {
            Some(Variable::Static(id)) => {
                matches!(program.statics[id].storage, Storage::Constant(_))
            }
            Some(Variable::Local(local)) if owner(place).is_none() => {
                matches!(&self.function.locals[local].ty, Ty::Ptr(Const, to) if !program.structs.holds_pointer(to))
            }
            _ => false,
        }
    }

    /// A cursor at a place, which need not be in range.
    pub fn address(&mut self, place: &Expr, wanted: Mutability) -> String {
        match &place.kind {
            ExprKind::Deref(pointer) => self.cursor(pointer, wanted, true),
            _ if wanted == Mut && self.is_read_only(place) => {
                self.address(place, Const) + ".cast_mut()"
            }
            ExprKind::Volatile(inner) => self.address(inner, wanted),
            ExprKind::Index(array, index) if constant(index).is_some_and(|at| at.bits() == 0) => {
                self.elements(array, wanted)
            }
            ExprKind::Index(array, index) => {
                format!("{}.offset({})", self.elements(array, wanted), self.integer(index, "isize"))
            }
            ExprKind::Field(base, _) if self.file.program.structs.is_union(&base.ty) => {
                format!("{}.cast::<{}>()", self.address(base, wanted), self.file.stored(&place.ty))
            }
            _ => format!("{}::to({})", cursor_names(wanted).0, self.reference(place, wanted)),
        }
    }

    /// A cursor at an array's first element.
    fn elements(&mut self, array: &Expr, wanted: Mutability) -> String {
        match first_element(array) {
            Some(start) => self.cursor(start, wanted, true),
            None if wanted == Mut && self.is_read_only(array) => {
                self.elements(array, Const) + ".cast_mut()"
            }
            None => format!("{}({})", cursor_names(wanted).1, self.reference(array, wanted)),
        }
    }

    /// A Rust reference to a place.
    pub fn reference(&mut self, place: &Expr, wanted: Mutability) -> String {
        let text = match wanted {
            _ if place.ty == Ty::BOOL && !self.holds_byte(place) => self.stored(place, true),
            Mut => self.target(place),
            Const => self.place(place, Access::Read),
        };
        borrowed(text, wanted)
    }
}
