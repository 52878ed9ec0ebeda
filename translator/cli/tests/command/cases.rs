//! The kernels in `fixtures/cases`, on every device and instruction set of this machine.

use std::collections::BTreeMap;
use std::path::PathBuf;

use gridfold::__private::{Arg, Kernel};
use gridfold::{Device, DeviceKind, ErrorKind, Launch};
use gridfold_lanes::InstructionSet;
use gridfold_translate::{native, on_deep_stack, source};
use serde::Deserialize;
use serde_json::Number;

const LANGUAGES: [&str; 2] = ["rs", "cu"];

#[derive(Deserialize)]
pub struct Case {
    grid: Vec<usize>,
    block: Vec<usize>,
    shared_bytes: usize,
    args: Vec<Argument>,
    #[serde(default)]
    expect: BTreeMap<String, Vec<Number>>,
    expect_fault: Option<Fault>,
    /// The one language that the expected values hold for.
    only: Option<String>,
}

#[derive(Deserialize)]
struct Argument {
    name: String,
    dtype: String,
    data: Option<Vec<Number>>,
    value: Option<Number>,
}

#[derive(Deserialize)]
struct Fault {
    devices: Vec<String>,
    line: u32,
}

#[test]
fn every_case_gives_its_expected_result_on_every_device() {
    let cases = cases();
    assert!(cases.len() >= 30, "only {} cases were found", cases.len());
    let load = |(path, _): &(PathBuf, Case)| source::load(path, "k", &source::Options::default());
    let devices = devices();
    let needs_rustc = devices.iter().any(|device| device.kind() == DeviceKind::Cpu);
    let kernels = on_deep_stack(|| {
        let kernels = cases.iter().map(load).collect::<Result<Vec<_>, _>>()?;
        match needs_rustc {
            // SAFETY: no case is `unchecked`.
            true => unsafe { native::build(kernels, None) },
            // SAFETY: as above.
            false => Ok(kernels.into_iter().map(|it| unsafe { Kernel::new(it, None) }).collect()),
        }
    });
    let kernels = kernels.unwrap_or_else(|failure| panic!("{failure}"));
    let mut failures = Vec::new();
    for device in devices {
        for ((path, case), kernel) in cases.iter().zip(&kernels) {
            let file = path.file_name().unwrap().to_string_lossy();
            let failure = case.run(kernel, &file, &device).err();
            failures
                .extend(failure.map(|it| format!("{} on {}: {it}", path.display(), device.name())));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

pub fn cases() -> Vec<(PathBuf, Case)> {
    let mut cases = Vec::new();
    for folder in std::fs::read_dir(crate::fixtures().join("cases")).unwrap() {
        let folder = folder.unwrap().path();
        for language in LANGUAGES {
            let text = std::fs::read_to_string(folder.join("case.json")).unwrap();
            let case: Case = serde_json::from_str(&text).unwrap();
            let path = folder.join("kernel").with_extension(language);
            if path.exists() && case.only.as_ref().is_none_or(|only| only == language) {
                cases.push((path, case));
            }
        }
    }
    cases.sort_by(|a, b| a.0.cmp(&b.0));
    cases
}

fn devices() -> Vec<Device> {
    if let Ok(chosen) = std::env::var("GRIDFOLD_DEVICE") {
        return vec![Device::open(&chosen).expect("GRIDFOLD_DEVICE must open")];
    }
    let sets = InstructionSet::ALL.into_iter().filter(|set| set.is_available());
    let mut names: Vec<_> =
        sets.flat_map(|set| [1, 3].map(|cores| format!("cpu:{cores}:{}", set.name()))).collect();
    for status in Device::list() {
        match status.properties {
            Ok(_) => names.push(status.name),
            Err(why) => crate::cannot_test(&status.name, why),
        }
    }
    names.iter().map(|name| Device::open(name).unwrap()).collect()
}

impl Case {
    pub fn run(&self, kernel: &Kernel, file: &str, device: &Device) -> Result<(), String> {
        let kind = device.name().split(':').next().unwrap();
        if self.expect_fault.as_ref().is_some_and(|it| !it.devices.iter().any(|it| it == kind)) {
            return Ok(());
        }
        match (self.launch(kernel, device), &self.expect_fault) {
            (Ok(wrong), None) if wrong.is_empty() => Ok(()),
            (Ok(wrong), None) => Err(format!("{} differs", wrong.join(" and "))),
            (Ok(_), Some(_)) => Err("there was no fault".to_owned()),
            (Err(error), Some(Fault { line, .. }))
                if error.kind() == ErrorKind::Fault
                    && error.to_string().contains(&format!("{file}:{line}"))
                    && error.to_string().contains("thread") =>
            {
                Ok(())
            }
            (Err(error), _) => Err(error.to_string()),
        }
    }

    /// The names of the buffers that end up with the wrong contents.
    fn launch(&self, kernel: &Kernel, device: &Device) -> gridfold::Result<Vec<&str>> {
        let stream = device.stream()?;
        let contents =
            |arg: &Argument| arg.bytes(arg.data.as_deref().unwrap_or(arg.value.as_slice()));
        let contents: Vec<_> = self.args.iter().map(contents).collect();
        let mut buffers: Vec<_> =
            contents.iter().map(|bytes| stream.upload(bytes)).collect::<Result<_, _>>()?;
        let args: Vec<_> = (self.args.iter().zip(&contents).zip(&mut buffers))
            .map(|((arg, bytes), buffer)| match arg.data {
                Some(_) => Arg::write(buffer),
                None => Arg::bytes(bytes),
            })
            .collect();
        let extent = |sizes: &[usize]| [0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(1));
        let launch = Launch::new(extent(&self.grid), extent(&self.block));
        kernel.launch(&stream, launch.shared_bytes(self.shared_bytes), &args)?;
        stream.sync()?;
        let mut wrong = Vec::new();
        for (name, expected) in &self.expect {
            let index = self.args.iter().position(|arg| arg.name == *name).unwrap();
            if stream.download(&buffers[index])? != self.args[index].bytes(expected) {
                wrong.push(name.as_str());
            }
        }
        Ok(wrong)
    }
}

impl Argument {
    fn bytes(&self, numbers: &[Number]) -> Vec<u8> {
        let bits: usize = self.dtype.trim_start_matches(char::is_alphabetic).parse().unwrap();
        let word = |number: &Number| match self.dtype.as_str() {
            "float32" => (number.as_f64().unwrap() as f32).to_bits().into(),
            "float64" => number.as_f64().unwrap().to_bits(),
            _ => number.as_i128().unwrap() as u64,
        };
        numbers.iter().flat_map(|it| word(it).to_le_bytes().into_iter().take(bits / 8)).collect()
    }
}
