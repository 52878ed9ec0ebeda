//! Asks early for what the next iteration or the next block will load, where the processor cannot
//! see it coming.

use super::Emitter;
use crate::back::cpu::code::Node;
use crate::ir::{Address, Axis, BinaryOp, Input, Pure, Value};

/// How many definitions back to look.
const DEPTH: u32 = 8;
/// The processor follows a counter with a step up to this by itself.
const FOLLOWED_STEP: i128 = 32;
/// A block of this size that steps by itself reads memory in order, and so quickly that it must ask
/// this many steps ahead. That also bridges the work between its loop and the next block's.
const NARROW_BLOCK: u32 = 64;
const NARROW_LEAD: i64 = 16;

/// A value that a surrounding loop moves by a step.
#[derive(Clone, Copy)]
pub struct Counter {
    pub value: Value,
    pub step: Value,
    /// How many iterations ahead to ask.
    pub lead: i64,
}

impl Emitter<'_> {
    /// `at` is an element that a load from `address` reads.
    pub(super) fn prefetch(&mut self, address: Address, at: Node) {
        let is_far =
            self.facts.interior.is_some() && self.kernel.allocations[address.alloc].is_global();
        if let Some((by, lead)) = is_far.then(|| self.ahead(address.index)).flatten() {
            let lead = self.constant(lead.into());
            let by = self.method("wrapping_mul", &[by, lead]);
            let by = self.code.pure("$ as isize", &[by]);
            self.code.hint("isa.prefetch($.wrapping_offset($))", &[at, by]);
        }
    }

    /// How far the index moves each time, and how many times ahead to ask.
    fn ahead(&mut self, index: Value) -> Option<(Node, i64)> {
        for counter in self.counters.clone().into_iter().rev() {
            if self.is_followed(index, counter) {
                return None;
            }
            if let Some(by) = self.change(index, &[(counter.value, counter.step)], DEPTH) {
                let is_narrow = self.kernel.block == Some([NARROW_BLOCK, 1, 1])
                    && self.kernel.values.as_int(counter.step) == Some(NARROW_BLOCK.into());
                return Some((by, if is_narrow { NARROW_LEAD } else { counter.lead }));
            }
        }
        let inputs = [Input::BlockIdx(Axis::X), Input::GlobalIdx(Axis::X)];
        let inputs =
            inputs.map(|input| self.kernel.values.find_input(input).filter(|_| !self.plan.flat));
        let steps = inputs.into_iter().zip([self.plan.one, self.plan.block_width]);
        let moves: Vec<_> = steps.filter_map(|(input, step)| Some((input?, step))).collect();
        Some((self.change(index, &moves, DEPTH)?, 2))
    }

    fn is_followed(&self, index: Value, counter: Counter) -> bool {
        let step = self.kernel.values.as_int(counter.step);
        // Otherwise, between two iterations of a block, the phase goes through many other rows.
        counter.lead > 1
            && step.is_some_and(|step| step.abs() <= FOLLOWED_STEP)
            && self.facts.defs.has_term(&self.kernel.values, index, counter.value)
    }

    /// About how much `value` changes, as an `i64`, when each of some values moves by its step.
    fn change(&mut self, value: Value, moves: &[(Value, Value)], depth: u32) -> Option<Node> {
        if let Some(&(_, step)) = moves.iter().find(|one| one.0 == value) {
            return self.as_i64(step);
        }
        match *self.facts.defs.get(value).filter(|_| depth > 0)? {
            Pure::Cast(_, a) => self.change(a, moves, depth - 1),
            Pure::Binary(BinaryOp::Sub, a, _) => self.change(a, moves, depth - 1),
            Pure::Binary(BinaryOp::Add, a, b) => {
                let parts = [a, b].map(|term| self.change(term, moves, depth - 1));
                parts.into_iter().flatten().reduce(|a, b| self.method("wrapping_add", &[a, b]))
            }
            Pure::Binary(BinaryOp::Mul, a, b) => {
                [(a, b), (b, a)].into_iter().find_map(|(moving, factor)| {
                    let (by, factor) =
                        (self.change(moving, moves, depth - 1)?, self.as_i64(factor)?);
                    Some(self.method("wrapping_mul", &[by, factor]))
                })
            }
            _ => None,
        }
    }

    /// Only for a value that is visible everywhere, or that the block computes.
    fn as_i64(&mut self, value: Value) -> Option<Node> {
        let widens = |&from: &Value| self.ty(from).size() < self.ty(value).size();
        let value =
            self.facts.defs.int_cast(&self.kernel.values, value).filter(widens).unwrap_or(value);
        let is_visible = self.shape(value).is_uniform()
            && (!self.kernel.values.is_computed(value)
                || (self.for_block.contains(&value) && self.held.contains_key(&value)));
        let node = is_visible.then(|| self.scalar(value, 0))?;
        Some(self.code.pure("$ as i64", &[node]))
    }
}
