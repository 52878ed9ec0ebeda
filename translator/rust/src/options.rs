//! The options of `#[gpu_kernel(…)]`.

use gridfold_core::ir::FloatMode;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Error, Token};

/// The generic arguments of one instantiation. A const that is given by name parses as a type.
pub type Instance = Vec<syn::GenericArgument>;

/// Paths in the options are looked up in the kernel's scope.
#[derive(Clone, Default)]
pub struct KernelOptions {
    /// None, or one to three extents of type `usize`. They may use the kernel's const parameters.
    pub block: Vec<syn::Expr>,
    /// A `usize`, like an extent.
    pub resident: Option<syn::Expr>,
    pub instances: Vec<Instance>,
    pub float: FloatMode,
    pub unchecked: bool,
    /// From `cpu = false`.
    pub omits_cpu: bool,
}

impl KernelOptions {
    pub fn of(attribute: &syn::Attribute) -> syn::Result<Self> {
        match attribute.meta {
            syn::Meta::Path(_) => Ok(Self::default()),
            _ => attribute.parse_args(),
        }
    }
}

impl Parse for KernelOptions {
    fn parse(input: ParseStream) -> syn::Result<Self> {
        let mut options = Self::default();
        let mut given = Vec::new();
        while !input.is_empty() {
            let name: syn::Ident = input.parse()?;
            if name != "instance" && given.contains(&name) {
                return Err(Error::new(name.span(), format!("`{name}` is given twice")));
            }
            match name.to_string().as_str() {
                "block" => options.block = block(input)?,
                "resident" => options.resident = Some(value(input)?),
                "instance" => options.instances.push(instance(input)?),
                "float" => options.float = float(input)?,
                "cpu" => options.omits_cpu = !switch(input)?,
                "unchecked" => options.unchecked = true,
                _ => {
                    let known = "`block = …`, `resident = …`, `instance(…)`, `float = \"…\"`, \
                                 `cpu = …` and `unchecked`";
                    let message = format!("unknown option `{name}`: the options are {known}");
                    return Err(Error::new(name.span(), message));
                }
            }
            given.push(name);
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        match &options.resident {
            Some(blocks) if options.block.is_empty() => {
                let message = "`resident` counts blocks of one shape: add `block = …`";
                Err(Error::new_spanned(blocks, message))
            }
            _ => Ok(options),
        }
    }
}

fn value<T: Parse>(input: ParseStream) -> syn::Result<T> {
    input.parse::<Token![=]>()?;
    input.parse()
}

fn block(input: ParseStream) -> syn::Result<Vec<syn::Expr>> {
    match value(input)? {
        syn::Expr::Tuple(tuple) if (1..=3).contains(&tuple.elems.len()) => {
            Ok(tuple.elems.into_iter().collect())
        }
        wrong @ (syn::Expr::Tuple(_) | syn::Expr::Array(_)) => Err(Error::new_spanned(
            wrong,
            "a block has one to three extents: write `block = 256` or `block = (16, 16)`",
        )),
        extent => Ok(vec![extent]),
    }
}

fn instance(input: ParseStream) -> syn::Result<Instance> {
    let arguments;
    syn::parenthesized!(arguments in input);
    Ok(Punctuated::<_, Token![,]>::parse_terminated(&arguments)?.into_iter().collect())
}

fn switch(input: ParseStream) -> syn::Result<bool> {
    Ok(value::<syn::LitBool>(input)?.value)
}

fn float(input: ParseStream) -> syn::Result<FloatMode> {
    input.parse::<Token![=]>()?;
    let span = input.span();
    match input.parse::<syn::LitStr>().map(|mode| mode.value()).as_deref() {
        Ok("strict") => Ok(FloatMode::Strict),
        Ok("contract") => Ok(FloatMode::Contract),
        Ok("fast") => Ok(FloatMode::Fast),
        _ => Err(Error::new(span, r#"`float` is "strict", "contract" or "fast""#)),
    }
}
