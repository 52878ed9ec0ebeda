//! C++'s types, which say more than the tree's: qualifiers, enums, and `long` against `long long`.

use bumpalo::Bump;
use gridfold_core::define_ids;
use gridfold_tree::{Const, Mutability, Ty, Type};

define_ids! {
    /// A declaration, within one scope.
    DeclId;
    /// A struct, class or union; for a template, one instance.
    ClassId;
    EnumId;
    /// A function; for a template, one instance.
    SignatureId;
}

/// The arithmetic types, as on 64-bit Linux. Those from `Int` to `Double` are in the order of the
/// usual arithmetic conversions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Number {
    Bool,
    Char,
    SChar,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    LongLong,
    ULongLong,
    Half,
    Bfloat,
    Float,
    Double,
}

impl Number {
    fn row(self) -> (&'static str, Type) {
        match self {
            Self::Bool => ("bool", Type::Bool),
            Self::Char => ("char", Type::I8),
            Self::SChar => ("signed char", Type::I8),
            Self::UChar => ("unsigned char", Type::U8),
            Self::Short => ("short", Type::I16),
            Self::UShort => ("unsigned short", Type::U16),
            Self::Int => ("int", Type::I32),
            Self::UInt => ("unsigned int", Type::U32),
            Self::Long => ("long", Type::I64),
            Self::ULong => ("unsigned long", Type::U64),
            Self::LongLong => ("long long", Type::I64),
            Self::ULongLong => ("unsigned long long", Type::U64),
            Self::Half => ("half", Type::U16),
            Self::Bfloat => ("nv_bfloat16", Type::U16),
            Self::Float => ("float", Type::F32),
            Self::Double => ("double", Type::F64),
        }
    }

    pub fn name(self) -> &'static str {
        self.row().0
    }

    /// For a half type, that of its bits.
    pub fn scalar(self) -> Type {
        self.row().1
    }

    pub fn tree(self) -> Ty {
        match self {
            Self::Half => Ty::F16,
            Self::Bfloat => Ty::Bf16,
            _ => self.scalar().into(),
        }
    }

    pub fn is_half(self) -> bool {
        matches!(self, Self::Half | Self::Bfloat)
    }

    /// Counts `bool`, as C++ does.
    pub fn is_integer(self) -> bool {
        self <= Self::ULongLong
    }

    pub fn promoted(self) -> Self {
        self.max(Self::Int)
    }

    /// The usual arithmetic conversions.
    pub fn common(self, other: Self) -> Self {
        match (self.min(other), self.max(other)) {
            (Self::ULong, Self::LongLong) => Self::ULongLong,
            (Self::Half, Self::Bfloat) => Self::Float,
            (_, wider) => wider.promoted(),
        }
    }
}

/// `const` and `volatile`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Cv {
    pub is_const: bool,
    pub is_volatile: bool,
}

impl Cv {
    pub const CONST: Self = Self { is_const: true, is_volatile: false };

    pub fn covers(self, other: Self) -> bool {
        self.is_const >= other.is_const && self.is_volatile >= other.is_volatile
    }

    pub fn without(self, other: Self) -> Self {
        Self {
            is_const: self.is_const && !other.is_const,
            is_volatile: self.is_volatile && !other.is_volatile,
        }
    }

    pub fn mutability(self) -> Mutability {
        if self.is_const { Mutability::Const } else { Mutability::Mut }
    }
}

/// An array carries the qualifiers of its elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CType<'a> {
    pub base: Base<'a>,
    pub cv: Cv,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Base<'a> {
    Void,
    /// Of `nullptr`.
    Null,
    Number(Number),
    Enum(EnumId),
    Class(ClassId),
    Pointer(&'a CType<'a>),
    Ref(&'a CType<'a>),
    RvalueRef(&'a CType<'a>),
    Array(&'a CType<'a>, Len),
    /// Of one function's name. It holds no data.
    Function(SignatureId),
    /// A function type as declared. Only a template parameter can point to one.
    AnyFunction,
    /// Of a host function's parameter, from a missing header, or of a pattern that says nothing.
    Unknown,
    /// A template parameter that is still to be deduced, by position. `auto` is the first.
    Param(usize),
    /// An instance of a class template whose arguments hold such parameters.
    Pattern(DeclId, &'a [Arg<'a>]),
    /// An instance of a template that is itself still to be deduced.
    Applied(usize, &'a [Arg<'a>]),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Len {
    Known(u64),
    Unknown,
    Param(usize),
}

/// A template argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arg<'a> {
    Type(CType<'a>),
    Value(Const, CType<'a>),
    Function(SignatureId),
    Template(DeclId),
    /// A value that is still to be deduced.
    Param(usize),
    /// The arguments of a parameter pack.
    Pack(&'a [Arg<'a>]),
    /// `pattern...`, whose packs are still to be deduced.
    Repeated(&'a Arg<'a>, Unknowns),
}

/// A set of template parameters, with a bit for each position.
pub type Unknowns = u64;

impl<'a> Arg<'a> {
    /// A pattern from which nothing can be deduced.
    pub const OPAQUE: Self =
        Self::Type(CType { base: Base::Unknown, cv: Cv { is_const: false, is_volatile: false } });

    pub fn is_pattern(&self) -> bool {
        match self {
            Self::Param(_) | Self::Repeated(..) => true,
            Self::Type(ty) => ty.is_pattern(),
            Self::Pack(args) => args.iter().any(Self::is_pattern),
            Self::Value(..) | Self::Function(_) | Self::Template(_) => false,
        }
    }

    /// The arguments as they are written, with each pack's in its place.
    pub fn flatten(args: &[Self]) -> Vec<Self> {
        let written =
            |arg: &Self| if let Self::Pack(args) = arg { args.to_vec() } else { vec![*arg] };
        args.iter().flat_map(written).collect()
    }
}

impl<'a> From<Base<'a>> for CType<'a> {
    fn from(base: Base<'a>) -> Self {
        Self { base, cv: Cv::default() }
    }
}

impl From<Number> for CType<'_> {
    fn from(number: Number) -> Self {
        Base::Number(number).into()
    }
}

impl<'a> CType<'a> {
    pub fn with(self, cv: Cv) -> Self {
        if self.referent().is_some() {
            return self;
        }
        let (is_const, is_volatile) =
            (self.cv.is_const || cv.is_const, self.cv.is_volatile || cv.is_volatile);
        Self { base: self.base, cv: Cv { is_const, is_volatile } }
    }

    pub fn bare(self) -> Self {
        self.base.into()
    }

    pub fn pointer(self, arena: &'a Bump) -> Self {
        Base::Pointer(arena.alloc(self.unreferenced())).into()
    }

    pub fn reference(self, arena: &'a Bump) -> Self {
        Base::Ref(arena.alloc(self.unreferenced())).into()
    }

    pub fn array(self, len: Len, arena: &'a Bump) -> Self {
        Self { base: Base::Array(arena.alloc(self.bare()), len), cv: self.cv }
    }

    /// The type of a parameter or a value that is declared so.
    pub fn decayed(self, arena: &'a Bump) -> Self {
        match self.element() {
            Some(element) => element.pointer(arena),
            None if self.base == Base::AnyFunction => self.pointer(arena),
            None => self.bare(),
        }
    }

    /// Calls are inlined, so a function pointer is `auto`: its type says which function it holds.
    pub fn with_function_deduced(self) -> Self {
        let is_function = self.pointee().is_some_and(|to| to.base == Base::AnyFunction);
        if is_function { Self { base: Base::Param(0), ..self } } else { self }
    }

    pub fn referent(self) -> Option<Self> {
        if let Base::Ref(to) | Base::RvalueRef(to) = self.base { Some(*to) } else { None }
    }

    pub fn unreferenced(self) -> Self {
        self.referent().unwrap_or(self)
    }

    pub fn pointee(self) -> Option<Self> {
        if let Base::Pointer(to) = self.base { Some(*to) } else { None }
    }

    pub fn element(self) -> Option<Self> {
        if let Base::Array(element, _) = self.base { Some(element.with(self.cv)) } else { None }
    }

    /// The element of an array of any rank. Other types are their own.
    pub fn innermost(self) -> Self {
        self.element().map_or(self, Self::innermost)
    }

    pub fn class(self) -> Option<ClassId> {
        if let Base::Class(class) = self.base { Some(class) } else { None }
    }

    pub fn is_void(self) -> bool {
        self.base == Base::Void
    }

    pub fn is_pattern(self) -> bool {
        match self.base {
            Base::Param(_) | Base::Pattern(..) | Base::Applied(..) => true,
            Base::Array(_, Len::Param(_)) => true,
            Base::Pointer(to) | Base::Ref(to) | Base::RvalueRef(to) | Base::Array(to, _) => {
                to.is_pattern()
            }
            _ => false,
        }
    }
}
