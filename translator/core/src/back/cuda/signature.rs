//! The kernel's parameter list.
//!
//! A buffer is a pointer and a length. A struct or array passed by value is split into the scalars
//! that the kernel reads, so that C's layout rules play no part.
//!
//! No pointer is `__restrict__`. Given one, NVRTC 13 may compile `c ? x[i] : out[j]` to a single
//! read-only load, which then misses an earlier store to `out[j]`.

use rustc_hash::{FxHashMap, FxHashSet};

use super::memory::Memory;
use crate::back::c::{Expr, Names, WORD, scalars, type_name, word_offsets};
use crate::ir::{Input, Kernel, MAX_BLOCK_THREADS, ParamKind, Space};
use crate::ir::{Type, Value};

#[derive(Default)]
pub struct Signature {
    /// Each C parameter with its byte offset, in a group for each of the kernel's parameters.
    groups: Vec<Vec<(String, usize)>>,
    inputs: FxHashMap<Input, Expr>,
}

impl Signature {
    /// Also names the buffers in `memory`.
    pub fn new(
        kernel: &Kernel,
        memory: &mut Memory,
        names: &mut Names,
        is_small: &dyn Fn(Value) -> bool,
    ) -> Self {
        let (mut used, mut small) = (FxHashSet::default(), FxHashSet::default());
        kernel.body.each_use(&mut |value| {
            if let Some(input) = kernel.values.as_input(value) {
                used.insert(input);
                small.extend(is_small(value).then_some(input));
            }
        });
        // The user's own names come first, so that no derived one takes their place.
        let own: Vec<_> =
            kernel.params.rows().iter().map(|param| names.declare(&param.name)).collect();
        let (mut signature, offsets) = (Self::default(), word_offsets(kernel));
        for (((id, param), name), start) in kernel.params.iter().zip(own).zip(&offsets) {
            let mut group = Vec::new();
            let scalars = match param.kind {
                ParamKind::Value(ref ty) => scalars(id, param, ty, &used),
                ParamKind::Buffer(alloc) | ParamKind::Symbol { alloc, .. } => {
                    let array = &mut memory.arrays[alloc];
                    let is_mutable =
                        kernel.allocations[alloc].space == Space::Global { mutable: true };
                    let qualifier = if is_mutable || array.is_written { "" } else { "const " };
                    let ty = type_name(array.ty);
                    group.push((format!("{qualifier}{ty}* {name}"), start * WORD));
                    array.name.clone_from(&name);
                    vec![(WORD, Type::U64, format!("{}_len", param.name), Input::Len(alloc))]
                }
            };
            let mut whole = Some(name);
            for (offset, ty, wish, input) in scalars {
                let name =
                    whole.take_if(|_| wish == param.name).unwrap_or_else(|| names.declare(&wish));
                let passed = if small.contains(&input) { Type::I32 } else { ty };
                group.push((format!("{} {name}", type_name(passed)), start * WORD + offset));
                signature.inputs.insert(input, Expr::atom(name).cast(passed, ty));
            }
            signature.groups.extend(Some(group).filter(|group| !group.is_empty()));
        }
        signature.groups.push(vec![("GfLaunch gf".into(), offsets[kernel.params.len()] * WORD)]);
        signature
    }

    /// A by-value scalar or a buffer's length.
    pub fn input(&self, input: Input) -> Option<Expr> {
        self.inputs.get(&input).cloned()
    }

    pub fn offsets(&self) -> Vec<usize> {
        self.groups.iter().flatten().map(|(_, offset)| *offset).collect()
    }

    /// All that comes before the kernel's opening brace. The bound on threads keeps NVRTC from
    /// using more registers than a legal block has.
    ///
    /// A loop that `speculates` needs a few more to keep its loads in flight. Asking for only one
    /// resident block stops ptxas from giving them up for the sake of occupancy.
    pub fn head(&self, entry: &str, kernel: &Kernel, speculates: bool) -> String {
        let threads = kernel.block.map_or(MAX_BLOCK_THREADS, |block| block.iter().product());
        let bounds = match kernel.resident.or(speculates.then_some(1)) {
            Some(blocks) => format!("{threads}, {blocks}"),
            None => threads.to_string(),
        };
        let lines = self.groups.iter().map(|group| {
            let texts: Vec<_> = group.iter().map(|(text, _)| text.as_str()).collect();
            texts.join(if texts.len() > 2 { ",\n    " } else { ", " })
        });
        let params = lines.collect::<Vec<_>>().join(",\n    ");
        format!("extern \"C\" __global__ void __launch_bounds__({bounds}) {entry}(\n    {params})")
    }
}
