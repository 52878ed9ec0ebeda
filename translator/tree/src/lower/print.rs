//! Prints, whose arguments become scalars.

use gridfold_core::ir::{Format, Gap, Op, Style, Value};

use super::facts::ObjectId;
use super::number::scalar_type;
use super::place::Place;
use super::pointer::Pointer;
use super::{Flow, Leaf, Leaves, Lowerer};
use crate::{Expr, Ty};

/// The most scalars that one print may have.
const MAX_ARGUMENTS: usize = 256;

/// A print that is being put together.
#[derive(Default)]
struct Line {
    format: Format,
    values: Vec<Value>,
}

impl<'a> Lowerer<'a> {
    pub(super) fn print(&mut self, format: &Format, args: &'a [Expr]) -> Flow {
        assert_eq!(format.gaps.len(), args.len(), "a print has an argument for each gap");
        let values = args.iter().map(|arg| self.expr(arg)).collect::<Flow<Vec<_>>>()?;
        self.print_values(format, args, values)
    }

    fn print_values(&mut self, format: &Format, args: &[Expr], values: Vec<Leaves>) -> Flow {
        let choice = |(position, (gap, value)): (usize, (&Gap, &Leaves))| match &value[..] {
            [Leaf::Pointer(text)]
                if gap.style == Style::CString && text.shape.objects.len() > 1 =>
            {
                Some((position, text.clone()))
            }
            _ => None,
        };
        // Each text that may be meant gets a print of its own, so that lines stay whole.
        if let Some((position, text)) = format.gaps.iter().zip(&values).enumerate().find_map(choice)
        {
            return self.each_object(&text, |this, object| {
                let mut values = values.clone();
                values[position] =
                    vec![Leaf::Pointer(Pointer { shape: text.shape.only(object), ..text })];
                this.print_values(format, args, values)
            });
        }
        let mut line = Line::default();
        line.format.push_text(&format.text[0]);
        for (position, value) in values.into_iter().enumerate() {
            self.show(
                &mut line,
                format.gaps[position],
                &args[position].ty,
                &mut value.into_iter(),
            )?;
            line.format.push_text(&format.text[position + 1]);
        }
        if line.values.len() > MAX_ARGUMENTS {
            let cause = format!("one print can show at most {MAX_ARGUMENTS} numbers");
            return Err(self.refuse(cause, "print them in a loop"));
        }
        let id = self.kernel.prints.push(line.format);
        self.push(Op::Print(id, line.values), &[]);
        Ok(Vec::new())
    }

    /// The characters from a pointer up to a zero. They become part of the format.
    fn text(&mut self, start: Pointer) -> Flow<String> {
        if matches!(*start.shape.objects, [] | [ObjectId::NULL]) {
            return Ok("(null)".into());
        }
        let mut bytes = Vec::new();
        loop {
            let next = self.load(&Place::from(start.clone()).after(bytes.len() as u64), &Ty::U8)?;
            let known = if let [Leaf::Scalar(byte)] = next[..] { self.as_int(byte) } else { None };
            match known {
                Some(0) => return Ok(String::from_utf8_lossy(&bytes).into_owned()),
                Some(byte) => bytes.push(byte as u8),
                None => {
                    let cause = "`%s` prints only string literals, and this text is not constant";
                    return Err(self.refuse(cause, "print the characters with `%c`"));
                }
            }
        }
    }

    /// Appends a value, which it takes from `leaves`, as `#[derive(Debug)]` would show it.
    fn show(
        &mut self,
        line: &mut Line,
        gap: Gap,
        ty: &Ty,
        leaves: &mut std::vec::IntoIter<Leaf>,
    ) -> Flow<()> {
        let structs = &self.program.structs;
        let (open, close, fields): (String, _, Vec<_>) = match ty {
            Ty::Scalar(_) | Ty::F16 | Ty::Bf16 if gap.style != Style::CString => {
                let value =
                    self.leaf_value(&leaves.next().unwrap_or(Leaf::Undefined), scalar_type(ty));
                let value = self.widen(value, ty);
                let shown = if gap.style.is_c() { gap.ty } else { self.ty(value) };
                line.values.push(self.convert(value, &self.ty(value).into(), &shown.into()));
                line.format.push_gap(Gap { ty: shown, ..gap });
                return Ok(());
            }
            Ty::Ptr(..) if gap.style == Style::CString => {
                let start = self.leaf_pointer(leaves.next().unwrap_or(Leaf::Undefined), false);
                let text = self.text(start)?;
                line.format.push_gap(gap);
                line.format.fill(line.values.len(), &text);
                return Ok(());
            }
            Ty::Ref(_, to) => {
                let pointer = self.leaf_pointer(leaves.next().unwrap_or(Leaf::Undefined), false);
                let value = self.load(&pointer.into(), to)?;
                return self.show(line, gap, to, &mut value.into_iter());
            }
            Ty::Array(element, len) if !gap.style.is_c() && *len <= MAX_ARGUMENTS as u64 => {
                ("[".into(), "]", vec![(String::new(), (**element).clone()); *len as usize])
            }
            Ty::Tuple(fields) if !gap.style.is_c() => {
                let close = if fields.len() == 1 { ",)" } else { ")" };
                ("(".into(), close, fields.iter().map(|ty| (String::new(), ty.clone())).collect())
            }
            Ty::Struct(id) if !gap.style.is_c() && !structs.is_union(ty) => {
                let (def, is_named) = (&structs[*id], |name: &str| name.parse::<usize>().is_err());
                let name = def.name.split('<').next().unwrap_or_default();
                let (open, close) = match def.fields.first() {
                    None => ("", ""),
                    Some(first) if is_named(&first.name) => (" { ", " }"),
                    Some(_) => ("(", ")"),
                };
                let label =
                    |name: &str| if is_named(name) { format!("{name}: ") } else { String::new() };
                let fields = def.fields.iter().map(|field| (label(&field.name), field.ty.clone()));
                (format!("{name}{open}"), close, fields.collect())
            }
            _ => {
                let cause = format!("a `{}` cannot be printed in this way", structs.name(ty));
                return Err(self.refuse(cause, "print its numbers one by one"));
            }
        };
        line.format.push_text(&open);
        for (position, (label, ty)) in fields.iter().enumerate() {
            line.format.push_text(if position == 0 { "" } else { ", " });
            line.format.push_text(label);
            self.show(line, gap, ty, leaves)?;
        }
        line.format.push_text(close);
        Ok(())
    }
}
