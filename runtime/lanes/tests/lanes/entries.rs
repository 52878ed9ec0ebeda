//! Entry points, and the embedded source.

use std::ptr;

use gridfold_lanes::InstructionSet;
use gridfold_lanes::prelude::*;

#[inline(always)]
unsafe fn run<S: Isa>(isa: S, launch: &CoreLaunch, scratch: *mut u8, id: u32, count: u32) {
    let sum = isa.splat(launch.grid[0] + 10 * id + 100 * count);
    // SAFETY: the test passes room for 16 lanes.
    unsafe {
        isa.store(
            scratch.cast(),
            isa.apart(
                #[inline(always)]
                move || sum + sum,
            ),
        )
    }
}

entries!(run, 128, Rows::Long);

#[test]
fn each_available_set_runs_its_own_code() {
    extern "C" fn on_fault(_: *const (), _: &Fault) {}
    extern "C" fn on_print(_: *const (), _: u32, _: *const u64, _: usize) {}
    let launch = CoreLaunch {
        args: ptr::null(),
        grid: [1; 3],
        block: [1; 3],
        shared_bytes: 0,
        first_block: 0,
        end_block: 1,
        claimed: 0.into(),
        homes: ptr::null(),
        stopped: false.into(),
        host: ptr::null(),
        on_fault,
        on_print,
    };
    assert_eq!(KERNEL.scratch_bytes, 128);
    assert!(InstructionSet::best().is_available());
    for set in InstructionSet::ALL {
        assert_eq!(InstructionSet::from_name(set.name()), Some(set));
        assert_eq!(set.entry(&KERNEL).is_some(), set.is_available());
        let Some(entry) = set.entry(&KERNEL) else { continue };
        let mut scratch = [0u32; 32];
        // SAFETY: the processor has the set, and `run` needs only room for a vector.
        unsafe { entry(&launch, scratch.as_mut_ptr().cast(), 2, 3) };
        assert_eq!(scratch.iter().filter(|&&x| x == 642).count(), set.lanes());
    }
}

#[test]
fn the_embedded_source_lists_every_file() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (list, mut paths) = (include_str!("../../src/source.rs"), vec![root.clone()]);
    while let Some(path) = paths.pop() {
        if path.is_dir() {
            paths.extend(path.read_dir().unwrap().map(|entry| entry.unwrap().path()));
        } else {
            let name = path.strip_prefix(&root).unwrap().to_str().unwrap().replace('\\', "/");
            let is_listed = list.contains(&format!("\"{name}\""));
            assert!(is_listed || name == "source.rs", "add {name} to src/source.rs");
        }
    }
}
