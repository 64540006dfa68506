//! Getting a launch's binary, and finding its kernel there.

use std::path::Path;

use anyhow::{Context, Result, bail};
use isa_si::binary::{Binary, Kernel, append_source};
use sim_io::compiler::Compiler;
use sim_io::kernel_paths::{Found, KernelPaths};
use sim_io::launch::Code;
use sim_io::{input, text};

/// The binary, and the compiler's warnings.
pub fn load(code: &Code, folder: &Path, list: &KernelPaths) -> Result<(Binary, String)> {
    let in_file = || code.path().display().to_string();
    let (bytes, warnings) = match code {
        Code::Source { path, options } => {
            let source = text::read(path)?;
            let (mut bytes, warnings) =
                build(path, &source, options, folder, list).with_context(in_file)?;
            append_source(&mut bytes, &source);
            (bytes, warnings)
        }
        Code::Binary(path) => (input::read_binary(path)?, String::new()),
    };
    Ok((Binary::parse(&bytes).with_context(in_file)?, warnings))
}

/// As for a host program, a listed binary comes before the compiler.
fn build(
    path: &Path,
    source: &str,
    options: &str,
    folder: &Path,
    list: &KernelPaths,
) -> Result<(Vec<u8>, String)> {
    let Found {
        binary, warnings, ..
    } = list.find(source.as_bytes(), options)?;
    let warnings: String = warnings
        .iter()
        .map(|text| format!("warning: {text}\n"))
        .collect();
    if let Some(binary) = binary {
        return Ok((binary, warnings));
    }
    let built = Compiler::find()?.build_file(path, source.as_bytes(), options, folder)?;
    Ok((built.binary, warnings + &built.log))
}

/// A kernel as its source spells it. A C++ kernel's symbol holds its name and parameter types.
pub struct Signature {
    pub name: String,
    /// One for each argument; empty where the binary does not say.
    pub types: Vec<String>,
}

impl Signature {
    pub fn of(kernel: &Kernel) -> Self {
        let recorded = kernel
            .args
            .iter()
            .map(|arg| arg.type_name.clone())
            .collect();
        match demangle(&kernel.name) {
            Some(signature) if signature.types.len() == kernel.args.len() => signature,
            other => Self {
                name: other.map_or(kernel.name.clone(), |signature| signature.name),
                types: recorded,
            },
        }
    }
}

fn demangle(symbol: &str) -> Option<Signature> {
    // Without this, a kernel called `f` would be read as the type `float`.
    symbol.strip_prefix("_Z")?;
    let options = cpp_demangle::DemangleOptions::new().no_return_type();
    let text = cpp_demangle::Symbol::new(symbol)
        .ok()?
        .demangle(&options)
        .ok()?;
    let (name, parameters) = text.strip_suffix(')')?.rsplit_once('(')?;
    let types = parameters.split(", ").filter(|name| !name.is_empty());
    Some(Signature {
        name: name.to_owned(),
        types: types.map(String::from).collect(),
    })
}

/// The kernel called `name`; a template's arguments may be left out.
pub fn find_kernel<'a>(binary: &'a Binary, name: Option<&str>) -> Result<&'a Kernel> {
    let kernels = binary.kernels();
    let names: Vec<_> = kernels
        .iter()
        .map(|kernel| Signature::of(kernel).name)
        .collect();
    let matches = |(kernel, spelt): &(&Kernel, &String)| {
        name.is_none_or(|name| {
            kernel.name == name || *spelt == name || spelt.split('<').next() == Some(name)
        })
    };
    let found: Vec<_> = kernels.iter().zip(&names).filter(matches).collect();
    match (&found[..], name) {
        ([(kernel, _)], _) => Ok(kernel),
        _ if kernels.is_empty() => bail!("the code has no kernel"),
        ([], Some(name)) => {
            let hint = text::did_you_mean(name, names.iter().map(String::as_str));
            bail!(
                "there is no kernel \"{name}\", only {}{hint}",
                names.join(", ")
            )
        }
        _ => {
            let symbols: Vec<_> = found
                .iter()
                .map(|(kernel, _)| kernel.name.as_str())
                .collect();
            bail!("choose one with kernel = \"NAME\": {}", symbols.join(", "))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cpp_symbol_gives_its_name_and_types() {
        let signature = demangle("_Z6reduceIfLj64EEvPT_jd").unwrap();
        assert!(signature.name.starts_with("reduce<float"));
        assert_eq!(signature.types, ["float*", "unsigned int", "double"]);
        assert!(demangle("f").is_none());
    }
}
