//! Accesses at an offset that is not a constant, to objects that are not in memory.
//!
//! Constants are read from a table. Otherwise the array that is indexed moves to memory, and the
//! rest of its object, such as an iterator's counter, stays in cells. What holds pointers cannot
//! move, so its accesses branch on the offset.

use std::rc::Rc;

use gridfold_core::ir::{AllocId, BinaryOp, CompareOp, Const, Space};

use super::facts::ObjectId;
use super::layout::{Kind, Part, holds_pointer, matching, overlapping};
use super::object::Home;
use super::place::Place;
use super::pointer::{Extent, Pointer, Shape};
use super::{Flow, Leaf, Lowerer};
use crate::Ty;

impl Lowerer<'_> {
    /// The smallest known stretch of the object that holds no pointer, and that the access stays in.
    fn extent_of(
        &mut self,
        id: ObjectId,
        home: &Home,
        pointer: &Pointer,
    ) -> Flow<Option<Rc<Extent>>> {
        if let Some(array) = pointer.shape.array.as_ref().filter(|_| pointer.shape.in_bounds) {
            let (parts, bytes) = (self.parts(&array.ty)?, array.bytes());
            let is_apart = |other: &Rc<Extent>| {
                other == array || other.bytes().end <= bytes.start || bytes.end <= other.start
            };
            if !parts.is_empty()
                && matching(home.parts(), array.start, &parts).is_some()
                && self.facts.moved(id).iter().all(is_apart)
            {
                return Ok(Some(array.clone()));
            }
        }
        let ty = self.objects[&id].ty.clone();
        Ok((!holds_pointer(home.parts()))
            .then(|| Extent { start: 0, size: self.size(&ty), ty }.into()))
    }

    /// The allocation and the place in it, if the byte at `offset` has moved to memory.
    pub(super) fn moved(
        &mut self,
        id: ObjectId,
        offset: u64,
    ) -> Flow<Option<(AllocId, Rc<Extent>)>> {
        let mut arrays = self.facts.moved(id).iter();
        let Some(array) = arrays.find(|array| array.bytes().contains(&offset)).cloned() else {
            return Ok(None);
        };
        if !self.moved_arrays.contains_key(&(id, array.start)) {
            let name = self.objects[&id].name.clone();
            let alloc = self.allocate(&name, &array.ty, |len| Space::Local { len })?;
            self.moved_arrays.insert((id, array.start), alloc);
        }
        Ok(Some((self.moved_arrays[&(id, array.start)], array)))
    }

    /// Notes that the extent needs memory, and gives its allocation unless it is the whole object.
    fn move_to_memory(&mut self, id: ObjectId, extent: &Rc<Extent>) -> Flow<Option<AllocId>> {
        if extent.size == self.size(&self.objects[&id].ty) {
            self.facts.needs_memory(id);
            return Ok(None);
        }
        self.facts.must_move(id, extent);
        Ok(self.moved(id, extent.start)?.map(|(alloc, _)| alloc))
    }

    pub(super) fn read_anywhere(
        &mut self,
        id: ObjectId,
        home: &Home,
        place: &Place,
        ty: &Ty,
    ) -> Flow {
        let (pointer, wanted) = (&place.pointer, self.parts(ty)?);
        let Some(extent) = self.extent_of(id, home, pointer)? else {
            let read = |this: &mut Self, offset| this.read((id, home), pointer, offset, &wanted);
            return self.each_offset(pointer, home.parts(), ty, read);
        };
        let parts = self.parts(&extent.ty)?;
        let alloc = match self.constants(id, home, &extent, &parts) {
            Some(constants) => Some(self.table(id, &extent.ty, &parts, &constants)?),
            None => self.move_to_memory(id, &extent)?,
        };
        if let Some(alloc) = alloc {
            return self.load_memory(alloc, &extent.relative(place), ty);
        }
        let unknown = |part: &Part| match part.kind {
            Kind::Scalar(ty) => Leaf::Scalar(self.kernel.values.fresh(ty)),
            Kind::Pointer | Kind::Slice => Leaf::Undefined,
        };
        Ok(wanted.iter().map(unknown).collect())
    }

    /// The extent's present leaves, if all are constants.
    fn constants(
        &self,
        id: ObjectId,
        home: &Home,
        extent: &Extent,
        parts: &[Part],
    ) -> Option<Vec<Const>> {
        if parts.is_empty() && matches!(home, Home::Fixed { .. }) {
            return Some(Vec::new());
        }
        let range = matching(home.parts(), extent.start, parts)?;
        let constant = |cell| match self.cells.get(cell).leaf {
            Leaf::Scalar(value) => self.kernel.values.as_const(value),
            _ => None,
        };
        let overlaps = |moved: &Rc<Extent>| extent.bytes().contains(&moved.start);
        match home {
            Home::Cells { first, .. } if !self.facts.moved(id).iter().any(overlaps) => {
                range.map(|part| constant(first + part)).collect()
            }
            Home::Fixed { values, .. } => Some(values[range].to_vec()),
            _ => None,
        }
    }

    pub(super) fn write_anywhere(
        &mut self,
        (id, home): (ObjectId, &Home),
        place: &Place,
        ty: &Ty,
        value: &[Leaf],
    ) -> Flow<()> {
        let (pointer, given) = (&place.pointer, self.parts(ty)?);
        let Some(extent) = self.extent_of(id, home, pointer)? else {
            let write = |this: &mut Self, offset| {
                this.write_parts((id, home), pointer, offset, (&given, value)).map(|()| Vec::new())
            };
            return self.each_offset(pointer, home.parts(), ty, write).map(drop);
        };
        match self.move_to_memory(id, &extent)? {
            Some(alloc) => self.store_memory(alloc, &extent.relative(place), ty, value),
            None => Ok(()),
        }
    }

    /// The offsets among the parts at which the pointer may find a `ty`.
    fn offsets(&mut self, shape: &Shape, parts: &[Part], ty: &Ty) -> Flow<Vec<u64>> {
        self.spend(parts.len() as u64 * 4)?;
        let (wanted, size) = (self.parts(ty)?, self.size(ty));
        let is_possible = |&offset: &u64| {
            (i128::from(offset) - i128::from(shape.bytes)) % i128::from(shape.unit) == 0
        };
        if shape.is_retyped && !holds_pointer(&wanted) {
            let end = parts.last().map_or(0, |last| last.offset + last.size());
            self.spend(end)?;
            let is_data = |&at: &u64| !holds_pointer(&parts[overlapping(parts, at..at + size)]);
            return Ok((0..end).filter(is_possible).filter(is_data).collect());
        }
        let starts = parts.iter().filter_map(|part| part.offset.checked_sub(wanted[0].offset));
        Ok(starts
            .filter(is_possible)
            .filter(|&at| matching(parts, at, &wanted).is_some())
            .collect())
    }

    /// Branches on the pointer's offset among the parts, where it accesses a `ty`.
    fn each_offset(
        &mut self,
        pointer: &Pointer,
        parts: &[Part],
        ty: &Ty,
        mut work: impl FnMut(&mut Self, u64) -> Flow,
    ) -> Flow {
        let (shape, mut result) = (&pointer.shape, Vec::new());
        let mut found = self.constant(false);
        for offset in self.offsets(shape, parts, ty)? {
            let index = (i128::from(offset) - i128::from(shape.bytes)) / i128::from(shape.unit);
            let here = self.compare_int(CompareOp::Eq, pointer.index, index);
            found = self.binary(BinaryOp::Or, found, here);
            let arm =
                |this: &mut Self, here| if here { work(this, offset) } else { Ok(result.clone()) };
            result = self.branch(here, arm)?;
        }
        if !shape.in_bounds || shape.is_retyped {
            self.assert(found, "a variable that holds pointers is accessed as another type");
        }
        Ok(result)
    }
}

impl Extent {
    /// A place in the extent, counted from its start.
    pub fn relative(&self, place: &Place) -> Place {
        place.clone().after(self.start.wrapping_neg())
    }
}
