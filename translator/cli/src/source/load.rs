//! Picking one kernel of one file by its name.

use std::path::Path;

use gridfold_core::ir::Kernel;

use super::{Definition, Found, Language, Options, cuda, rust, split_name};
use crate::{Failure, report};

/// A tree is not searched for these, but its `.cu` files may take kernels from them.
const CXX_EXTENSIONS: [&str; 9] = ["h", "hh", "hpp", "hxx", "inl", "inc", "cc", "cpp", "cxx"];

/// The one kernel in `file` that is called `name`, which may end in `@` and the line of its
/// definition. Its warnings go to standard error.
pub fn load(file: &Path, name: &str, options: &Options) -> Result<Kernel, Failure> {
    let (name, line) = match name.rsplit_once('@').map(|(name, line)| (name, line.parse::<u32>())) {
        Some((name, Ok(line))) => (name, Some(line)),
        _ => (name, None),
    };
    let mut matches = definitions(file, Some(name), options)?;
    prefer(&mut matches, |it| it.full_name == split_name(name).0);
    let place = |it: &Definition| format!("{}{}@{}", it.full_name, split_name(name).1, it.line);
    let places = list(matches.iter().map(place));
    if let Some(line) = line.filter(|_| !matches.is_empty()) {
        matches.retain(|it| it.line == line);
        if matches.is_empty() {
            let cause = format!("no kernel `{name}` is at line {line}: choose one of {places}");
            return Err(Failure::usage_of(file, cause));
        }
    }
    let squeezed = |name: &str| split_name(name).1.replace(' ', "");
    if name.contains('<') {
        prefer(&mut matches, |it| instance_names(it).any(|own| squeezed(own) == squeezed(name)));
    }
    let cause = match &matches[..] {
        [only] => match &only.instances[..] {
            [instance] => return instance.lower(&mut |it| report::say(&report::render(it))),
            _ => format!("`{name}` is generic: choose one of {}", list(instance_names(only))),
        },
        [] => match &definitions(file, None, options)?[..] {
            [] => "there are no kernels in this file".to_owned(),
            all => {
                let names = list(all.iter().map(|it| &it.full_name));
                format!("there is no kernel `{name}`, only {names}")
            }
        },
        several => {
            let places = list(several.iter().map(place));
            format!("several kernels are called `{name}`: choose one of {places}")
        }
    };
    Err(Failure::usage_of(file, cause))
}

fn definitions(
    file: &Path,
    only: Option<&str>,
    options: &Options,
) -> Result<Vec<Definition>, Failure> {
    std::fs::metadata(file).map_err(|error| Failure::usage_of(file, error))?;
    let has = |wanted| file.extension().is_some_and(|it| it.eq_ignore_ascii_case(wanted));
    let language =
        Language::of(file).or(CXX_EXTENSIONS.into_iter().any(has).then_some(Language::Cuda));
    let options = Options { only: only.map(str::to_owned), ..options.clone() };
    let (mut kernels, mut failure) = (Vec::new(), None);
    let mut found = |found| match found {
        Found::Kernel(definition) => kernels.push(definition),
        Found::Unreadable(path, cause) => failure = Some(Failure::usage_of(&path, cause)),
        Found::Progress(_) => {}
    };
    match language {
        Some(Language::Rust) => rust::search(&[file], &options, &mut found),
        Some(Language::Cuda) => cuda::search(&[file], &[file.to_owned()], &options, &mut found),
        None => return Err(Failure::usage_of(file, "not a .rs, .cu, .cuh or C++ file")),
    }
    failure.map_or(Ok(kernels), Err)
}

/// Keeps the definitions that pass the test, unless none does.
fn prefer(definitions: &mut Vec<Definition>, test: impl Fn(&Definition) -> bool) {
    if definitions.iter().any(&test) {
        definitions.retain(test);
    }
}

fn instance_names(definition: &Definition) -> impl Iterator<Item = &str> {
    definition.instances.iter().filter_map(|it| Some(&*it.program.as_ref().ok()?.name))
}

fn list(names: impl Iterator<Item = impl std::fmt::Display>) -> String {
    Vec::from_iter(names.map(|name| format!("`{name}`"))).join(", ")
}
