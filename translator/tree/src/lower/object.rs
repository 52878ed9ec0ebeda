//! Objects: variables, temporaries and buffers, and where each is kept.

use std::rc::Rc;

use gridfold_core::ir::{AllocId, Allocation, Const, DataType, Input, Space, Type, Value};

use super::facts::{ObjectId, Origin, Site};
use super::layout::{Kind, Part, leaf_count};
use super::place::Place;
use super::pointer::{MAX_ALIGN, Pointer, alignment_of};
use super::{Flow, Leaf, Leaves, Lowerer, Mode};
use crate::{Expr, ExprKind, Local, LocalId, StaticId, Storage, Ty};

/// An object with more leaves than this is kept in memory, and filled and copied by a loop.
pub const MAX_CELLS: u64 = 256;
/// CUDA's limits, which hold on every device.
const MAX_SHARED_BYTES: u64 = 48 << 10;
const MAX_LOCAL_BYTES: u64 = 512 << 10;

#[derive(Clone)]
pub struct Object {
    pub name: Rc<str>,
    /// Of a buffer or of dynamic shared memory, the element's.
    pub ty: Ty,
    pub home: Home,
}

#[derive(Clone)]
pub enum Home {
    Cells {
        first: usize,
        parts: Rc<[Part]>,
    },
    /// A named constant.
    Fixed {
        values: Rc<[Const]>,
        parts: Rc<[Part]>,
    },
    Memory(AllocId),
}

impl<'a> Lowerer<'a> {
    /// Makes the cells of objects that outlive their region, before any region is entered.
    pub(super) fn create_lasting_objects(&mut self) {
        for (id, ty) in self.facts.lasting().clone() {
            if let Some(parts) = self.facts.layouts.get(&ty).cloned()
                && !self.facts.is_in_memory(id)
            {
                let home = Home::Cells { first: self.cells.add(id, parts.len()), parts };
                self.objects.insert(id, Object { name: "".into(), ty, home });
            }
        }
    }

    /// Starts an object's life, and gives its place. A table is kept in cells whatever its size.
    fn create(&mut self, id: ObjectId, name: &str, ty: &Ty, is_table: bool) -> Flow<Place> {
        let structs = &self.program.structs;
        let exists = self.objects.get(&id).is_some_and(|object| self.is_alive(id, object));
        let home = if exists {
            self.objects[&id].home.clone()
        } else if self.facts.is_in_memory(id)
            || (self.mode == Mode::Translate
                && !is_table
                && leaf_count(structs, ty) > MAX_CELLS
                && !structs.holds_pointer(ty))
        {
            Home::Memory(self.allocate(name, ty, |len| Space::Local { len })?)
        } else {
            let parts = self.parts(ty)?;
            Home::Cells { first: self.cells.add(id, parts.len()), parts }
        };
        self.objects.insert(id, Object { name: name.into(), ty: ty.clone(), home });
        Ok(self.start_of(id, MAX_ALIGN).into())
    }

    fn is_alive(&self, id: ObjectId, object: &Object) -> bool {
        match &object.home {
            Home::Cells { first, parts } => parts.is_empty() || self.cells.holds(id, *first),
            Home::Fixed { .. } | Home::Memory(_) => true,
        }
    }

    /// Where an object is kept. One that is used after its region has ended is made again.
    pub(super) fn home(&mut self, id: ObjectId) -> Flow<Option<Home>> {
        let Some(object) = self.objects.get(&id).cloned() else { return Ok(None) };
        if self.is_alive(id, &object) {
            return Ok(Some(object.home));
        }
        self.facts.must_last(id, object.ty.clone());
        self.create(id, &object.name, &object.ty, true)?;
        Ok(Some(self.objects[&id].home.clone()))
    }

    pub(super) fn live_cell(&self, id: ObjectId, part: usize) -> Option<(usize, Kind)> {
        match &self.objects.get(&id)?.home {
            Home::Cells { first, parts } if self.cells.holds(id, *first) => {
                Some((first + part, parts[part].kind))
            }
            _ => None,
        }
    }

    /// Writes a cell, and names its value after the variable.
    pub(super) fn set_cell(&mut self, cell: usize, leaf: Leaf) {
        let owner = self.cells.get(cell);
        let Object { name, home, .. } = &self.objects[&owner.object];
        if let (false, Home::Cells { parts, .. }) = (name.is_empty(), home) {
            let (suffix, values) = (&parts[owner.part].suffix, &mut self.kernel.values);
            let mut suggest = |value: Value, role: &str| {
                if values.name(value).is_none() && values.as_const(value).is_none() {
                    values.suggest_name(value, &format!("{name}{suffix}{role}"));
                }
            };
            match &leaf {
                Leaf::Undefined => {}
                Leaf::Scalar(value) => suggest(*value, ""),
                Leaf::Pointer(pointer) => {
                    suggest(pointer.tag, "_which");
                    suggest(pointer.index, "_at");
                }
            }
        }
        self.cells.set(cell, leaf);
    }

    fn local_def(&mut self, local: LocalId) -> (ObjectId, &'a str, &'a Ty) {
        let function = self.frame().function.expect("only a function has locals");
        let Local { name, ty, span } = &function.locals[local];
        let id = self.facts.object(Origin::Local(self.frame().instance, local));
        // The user would not recognise a name from library code.
        (id, if span.line == 0 { "" } else { name }, ty)
    }

    pub(super) fn local(&mut self, local: LocalId) -> Flow<Place> {
        let (id, name, ty) = self.local_def(local);
        if self.objects.contains_key(&id) {
            return Ok(self.start_of(id, MAX_ALIGN).into());
        }
        // Its `Let` was jumped over, so nothing says how long it lives.
        let place = self.create(id, name, ty, false)?;
        if self.mode == Mode::Translate && self.live_cell_count(id) > 0 {
            self.facts.must_last(id, ty.clone());
        }
        Ok(place)
    }

    fn live_cell_count(&self, id: ObjectId) -> usize {
        if let Home::Cells { parts, .. } = &self.objects[&id].home { parts.len() } else { 0 }
    }

    pub(super) fn declare(&mut self, local: LocalId, value: Option<&'a Expr>) -> Flow<()> {
        let (id, name, ty) = self.local_def(local);
        self.initialise(id, name, ty, value).map(drop)
    }

    pub(super) fn declare_with(&mut self, local: LocalId, value: Leaves) -> Flow<()> {
        let (id, name, ty) = self.local_def(local);
        let place = self.create(id, name, ty, false)?;
        self.store(&place, ty, &value)
    }

    /// Puts a value that is used as a place into an object.
    pub(super) fn temporary(&mut self, value: &'a Expr) -> Flow<Place> {
        let id = self.facts.object(Origin::Temporary(self.frame().instance, Site::of(value)));
        self.initialise(id, "", &value.ty, Some(value))
    }

    /// A string literal, which stays the same constant wherever a pointer to it gets.
    pub(super) fn text_literal(&mut self, text: &'a Expr) -> Flow<Place> {
        let id = self.facts.object(Origin::Temporary(self.frame().instance, Site::of(text)));
        let leaves = self.expr(text)?;
        let character = |leaf: Leaf| {
            let value = self.leaf_value(&leaf, Type::I8);
            self.require_constant(value)
        };
        let values = leaves.into_iter().map(character).collect::<Flow<_>>()?;
        let home = Home::Fixed { values, parts: self.parts(&text.ty)? };
        self.objects.insert(id, Object { name: "text".into(), ty: text.ty.clone(), home });
        Ok(self.start_of(id, MAX_ALIGN).into())
    }

    fn initialise(
        &mut self,
        id: ObjectId,
        name: &str,
        ty: &Ty,
        value: Option<&'a Expr>,
    ) -> Flow<Place> {
        // The object exists while its value is computed: C's `int x = f(&x)` is legal.
        let is_table = value.is_some_and(is_literal);
        let place = self.create(id, name, ty, is_table)?;
        match value.filter(|value| !matches!(value.kind, ExprKind::Uninit)) {
            Some(value) => {
                let source = self.source(value)?;
                self.write(&place, ty, &source)?;
            }
            None if self.live_cell_count(id) > 0 => {
                let nothing = self.undefined(ty)?;
                self.store(&place, ty, &nothing)?;
            }
            None => {}
        }
        Ok(place)
    }

    pub(super) fn static_place(&mut self, id: StaticId, expr: &'a Expr) -> Flow<Place> {
        let (def, object) = (&self.program.statics[id], self.facts.object(Origin::Static(id)));
        if !self.objects.contains_key(&object) {
            let home = match &def.storage {
                Storage::Constant(value) if self.program.structs.holds_pointer(&def.ty) => {
                    return self.within(None, expr, |this| this.place(value));
                }
                Storage::Constant(value) => {
                    let values = self.static_value(id, value)?;
                    Home::Fixed { values, parts: self.parts(&def.ty)? }
                }
                Storage::Shared if self.mode == Mode::Translate => {
                    let alloc = self.allocate(&def.name, &def.ty, |len| Space::Shared { len })?;
                    self.kernel.allocations[alloc].span = def.span;
                    Home::Memory(alloc)
                }
                Storage::Shared | Storage::Symbol { .. } => return Err(self.not_constant()),
            };
            self.objects.insert(
                object,
                Object { name: def.name.as_str().into(), ty: def.ty.clone(), home },
            );
        }
        let mut start = self.start_of(object, self.base_alignment(object));
        // The launch may give a symbol any length.
        start.shape.in_bounds = self.buffer(object).is_none();
        Ok(start.into())
    }

    /// The start of dynamic shared memory, used as elements of `ty`.
    pub(super) fn dynamic_shared(&mut self, ty: &Ty, is_slice: bool) -> Flow<Pointer> {
        let used = if self.size(ty) == 0 { &Ty::U8 } else { ty.flattened().0 };
        let (id, element) =
            (self.facts.object(Origin::DynamicShared), self.facts.dynamic_element(used));
        if !self.objects.contains_key(&id) {
            let alloc = self.allocate("dynamic_shared", &element, |_| Space::DynamicShared)?;
            self.add_memory(id, element, alloc);
        }
        let mut start = self.start_of(id, MAX_ALIGN);
        start.shape.in_bounds = is_slice;
        if is_slice {
            start.len = Some(self.extent(id, self.size(ty).max(1)));
        }
        Ok(start)
    }

    pub(super) fn add_memory(&mut self, id: ObjectId, ty: Ty, alloc: AllocId) {
        self.objects.insert(id, Object { name: "".into(), ty, home: Home::Memory(alloc) });
    }

    /// A new allocation for a `ty`. `space` is given the number of its innermost elements.
    pub(super) fn allocate(
        &mut self,
        name: &str,
        ty: &Ty,
        space: impl FnOnce(u64) -> Space,
    ) -> Flow<AllocId> {
        let (element, len) = if self.size(ty) == 0 { (&Ty::U8, 0) } else { ty.flattened() };
        if self.size(ty) > u32::MAX.into() {
            let cause = format!("`{}` is too large for a variable", self.program.structs.name(ty));
            return Err(self.refuse(cause, "pass a buffer"));
        }
        let (element, span) = (self.stored_type(element)?, self.span);
        let name = if name.is_empty() { "array" } else { name }.into();
        Ok(self.kernel.allocations.push(Allocation { name, element, space: space(len), span }))
    }

    /// How elements of the type lie in memory.
    pub(super) fn stored_type(&mut self, ty: &Ty) -> Flow<DataType> {
        match self.program.structs.data_type(ty) {
            Some(DataType::Scalar(Type::Bool)) => Ok(DataType::Scalar(Type::U8)),
            Some(element) => Ok(element),
            None => Err(self.refuse(
                format!(
                    "`{}` holds a pointer, so it cannot be kept in a buffer or in shared memory",
                    self.program.structs.name(ty)
                ),
                "store an index into a buffer instead",
            )),
        }
    }

    /// The allocation of an object that is a global buffer.
    pub(super) fn buffer(&self, id: ObjectId) -> Option<AllocId> {
        match self.objects.get(&id)?.home {
            Home::Memory(alloc) if self.kernel.allocations[alloc].is_global() => Some(alloc),
            _ => None,
        }
    }

    /// The alignment of an object's start. A view of a buffer starts at a whole element.
    pub(super) fn base_alignment(&self, id: ObjectId) -> u64 {
        let element = |alloc: AllocId| self.kernel.allocations[alloc].element.size();
        self.buffer(id).map_or(MAX_ALIGN, |alloc| alignment_of(element(alloc)))
    }

    /// How far the object's start lies after an address that has every alignment.
    pub(super) fn skew(&mut self, id: ObjectId) -> Value {
        match self.buffer(id) {
            Some(alloc) => self.input(Input::Skew(alloc)),
            None => self.constant(0u64),
        }
    }

    pub(super) fn check_memory_limits(&mut self) {
        let (mut shared, mut local) = (0, 0);
        for allocation in self.kernel.allocations.rows().to_vec() {
            let (total, limit, kind, remedy) = match allocation.space {
                Space::Shared { .. } => {
                    (&mut shared, MAX_SHARED_BYTES, "shared", "use dynamic shared memory")
                }
                Space::Local { .. } => (&mut local, MAX_LOCAL_BYTES, "local", "use a buffer"),
                _ => continue,
            };
            let before = std::mem::replace(total, *total + allocation.fixed_size().unwrap_or(0));
            if before <= limit && *total > limit {
                self.span = allocation.span;
                let cause = format!("this brings {kind} memory to {total} bytes, over {limit}");
                self.refuse(cause, remedy);
            }
        }
    }
}

/// Whether an aggregate is written out with constants alone.
fn is_literal(value: &Expr) -> bool {
    match &value.kind {
        ExprKind::Const(_) => true,
        ExprKind::Aggregate(parts) => parts.iter().all(is_literal),
        ExprKind::Unary(_, inner) | ExprKind::Cast(inner) => is_literal(inner),
        _ => false,
    }
}

/// Whether an expression is a string literal.
pub fn is_text(value: &Expr) -> bool {
    let is_character = |part: &Expr| matches!(part.kind, ExprKind::Const(c) if c.ty() == Type::I8);
    matches!((&value.kind, &value.ty), (ExprKind::Aggregate(parts), Ty::Array(..)) if !parts.is_empty() && parts.iter().all(is_character))
}
