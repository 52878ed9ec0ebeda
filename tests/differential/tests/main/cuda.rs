//! Which CUDA a launch gets. The `cuda-host` route tests what that CUDA computes.

use std::convert::Infallible;
use std::sync::Arc;

use gridfold::__private::nvrtc::{Nvrtc, NvrtcError};
use gridfold_core::back::cuda::{self, LaunchFacts, Options, Source, Variants};
use gridfold_core::ir::Kernel;
use gridfold_core::passes;
use gridfold_differential::front;
use gridfold_tests::devices::needed;

const YARDSTICK: &str = include_str!("../../../../kernels/yardstick/src/kernels.rs");

fn optimised(source: &str, name: &str) -> Kernel {
    let mut kernel = front::lower(source, name).unwrap();
    passes::optimise(&mut kernel);
    kernel
}

/// One kernel's variants, and how many have been built.
struct Launcher(Variants<()>, usize);

impl Launcher {
    fn of(source: &str, name: &str) -> Self {
        Self(Variants::new(Arc::new(optimised(source, name)), Options::default()), 0)
    }

    fn launch(&mut self, [grid, block]: [[u32; 3]; 2], args: &[u64]) -> Source {
        let facts = LaunchFacts { args, grid, block, shared_bytes: 0, partial: false };
        let build = |_: &Source| {
            self.1 += 1;
            Ok::<_, Infallible>(())
        };
        self.0.select(&facts, build).unwrap().source.clone()
    }

    /// On buffers that lie apart, of which the last has `out_len` elements.
    fn saxpy(&mut self, n: u64, block: u32, out_len: u64) -> Source {
        let shape = [[n.div_ceil(block.into()) as u32, 1, 1], [block, 1, 1]];
        self.launch(shape, &[0, 1 << 40, n, 2 << 40, n, 3 << 40, out_len, n])
    }
}

#[test]
fn launches_of_many_sizes_share_one_variant_without_checks() {
    let mut launcher = Launcher::of(YARDSTICK, "saxpy");
    for n in (1..100).map(|step| step * step * 1009) {
        let source = launcher.saxpy(n, 256, n);
        assert!(!source.can_fault && source.text.contains("int32_t i = "), "{}", source.text);
    }
    assert_eq!(launcher.1, 1);
}

#[test]
fn a_launch_that_proves_less_gets_other_code() {
    let mut launcher = Launcher::of(YARDSTICK, "saxpy");
    assert!(!launcher.saxpy(1000, 256, 1000).can_fault);
    assert!(launcher.saxpy(1000, 256, 999).can_fault);
    assert!(launcher.saxpy(1 << 32, 256, 1 << 32).text.contains("uint64_t i = "));
}

#[test]
fn a_bound_is_read_once_only_if_no_store_can_change_it() {
    let source = "use gridfold::prelude::*;
        #[gpu_kernel]
        fn k(ends: &[u32], out: &mut [u32]) {
            let mut j = 0;
            while j < ends[0] {
                out[j as usize] = 0;
                j += 1;
            }
        }";
    let mut launcher = Launcher::of(source, "k");
    let mut rereads =
        |out| launcher.launch([[1; 3]; 2], &[4096, 1, out, 9]).text.contains("j < ends[0]");
    assert_eq!([4100, 4096, 4064, 4060].map(&mut rereads), [false, true, true, false]);
}

#[test]
fn a_flag_is_a_constant_in_its_variant() {
    let source = "use gridfold::prelude::*;
        #[gpu_kernel]
        fn k(out: &mut [u32], is_odd: bool) {
            if is_odd { out[1] = 777 } else { out[0] = 888 }
        }";
    let mut launcher = Launcher::of(source, "k");
    for flag in [1, 0, 1, 0] {
        let text = launcher.launch([[1; 3]; 2], &[4096, 2, flag]).text;
        assert_eq!([text.contains("777"), text.contains("888")], [flag == 1, flag == 0]);
    }
    assert_eq!(launcher.1, 2);
    // Also once the launches have used up their analyses.
    for len in 3..400 {
        let text = launcher.launch([[1; 3]; 2], &[4096, len, len % 2]).text;
        assert_eq!([text.contains("777"), text.contains("888")], [len % 2 == 1, len % 2 == 0]);
    }
}

#[test]
fn double_buffers_and_masks_of_arguments_need_no_checks() {
    let source = "use gridfold::prelude::*;
        #[gpu_kernel]
        fn k(out: &mut [u32], n: usize) {
            let (mut side, mut other) = (0, 0);
            for _ in 0..n {
                out[side + other + n % 8 + n.trailing_zeros() as usize] += 1;
                (side, other) = (side ^ 1, 1 - other);
            }
        }";
    let mut launcher = Launcher::of(source, "k");
    let mut can_fault = |len| launcher.launch([[1; 3]; 2], &[4096, len, 18]).can_fault;
    assert_eq!([can_fault(6), can_fault(5)], [false, true]);
}

#[test]
fn variants_stay_few_and_the_last_resort_keeps_its_checks() {
    let mut launcher = Launcher::of(YARDSTICK, "saxpy");
    let sources: Vec<_> = (1..=160).map(|block| launcher.saxpy(1000, block, 1000)).collect();
    assert_eq!(launcher.1, 129);
    assert!(sources[159].can_fault && sources[159].text.contains("blockDim.x"));
}

#[test]
fn tiny_launches_that_never_repeat_are_not_all_analysed() {
    let mut launcher = Launcher::of(YARDSTICK, "saxpy");
    let unproved = (1..=600).filter(|&n| launcher.saxpy(n, 64, n).can_fault).count();
    assert!(unproved > 300 && launcher.1 <= 4, "{unproved} launches, {} variants", launcher.1);
    assert!(!launcher.saxpy(1 << 28, 64, 1 << 28).can_fault);
}

#[test]
fn guards_and_strides_prove_the_checks_of_tiled_kernels() {
    let square = |n: u64| [1 << 40, n * n, 2 << 40, n * n, 3 << 40, n * n, n];
    let mut tiled = Launcher::of(YARDSTICK, "matmul_tiled");
    assert!(!tiled.launch([[63, 63, 1], [16, 16, 1]], &square(1001)).can_fault);
    let bodies = |n: u64| [1 << 40, n, 2 << 40, n, 3 << 40, n, 4 << 40, 3 * n, n];
    let mut nbody = Launcher::of(YARDSTICK, "nbody");
    assert!(!nbody.launch([[8, 1, 1], [128, 1, 1]], &bodies(1024)).can_fault);
    assert!(nbody.launch([[7, 1, 1], [128, 1, 1]], &bodies(1000)).can_fault);
}

#[test]
fn nvrtc_compiles_the_yardstick_and_reports_what_it_cannot() {
    let Some(nvrtc) = needed("nvrtc", Nvrtc::load(None)) else { return };
    for (name, _) in YARDSTICK.split("pub fn ").skip(1).filter_map(|rest| rest.split_once('(')) {
        let source = cuda::emit(&optimised(YARDSTICK, name), Options { line_directives: true });
        let ptx = nvrtc.ptx(&source).unwrap();
        assert!(ptx.contains(&format!(".entry {name}(")) && ptx.contains("kernel.rs"), "{ptx}");
        assert!(!ptx.contains("trap"), "{ptx}");
    }
    let mut source = cuda::emit(&optimised(YARDSTICK, "saxpy"), Options::default());
    assert!(nvrtc.image(&source, 90).unwrap().starts_with(b"\x7fELF"));
    assert!(nvrtc.image(&source, 990).unwrap().ends_with(b"\0"));
    assert!(matches!(nvrtc.image(&source, 20), Err(NvrtcError::Architecture { .. })));
    source.text += "nonsense";
    assert!(nvrtc.ptx(&source).unwrap_err().to_string().contains("saxpy.cu"));
}

#[test]
fn local_arrays_stay_in_registers_and_strict_products_are_not_fused() {
    let Some(nvrtc) = needed("nvrtc", Nvrtc::load(None)) else { return };
    let source = "use gridfold::prelude::*;
        #[gpu_kernel(block = 64)]
        fn k(x: &[f32], out: &mut [f32]) {
            let mut sums = [0.0; 128];
            for value in x {
                for i in 0..128 {
                    sums[i] += *value * x[(i * i) ^ thread_idx().x];
                }
            }
            for i in 0..128 {
                out[i * 64 + thread_idx().x] = sums[i];
            }
        }";
    let source =
        Source { flags: Vec::new(), ..cuda::emit(&optimised(source, "k"), Options::default()) };
    let ptx = nvrtc.ptx(&source).unwrap();
    assert!(!ptx.contains(".local") && !ptx.contains("fma."), "{}", source.text);
}

#[test]
fn resident_blocks_reach_the_launch_bounds() {
    let source = "use gridfold::prelude::*;
        const BLOCKS: usize = 2;
        #[gpu_kernel(block = 96, resident = BLOCKS + 1)]
        fn k(out: &mut [u32]) { out[thread_idx().x] = 1; }";
    let text = Launcher::of(source, "k").launch([[1; 3], [96, 1, 1]], &[0, 96]).text;
    assert!(text.contains("__launch_bounds__(96, 3) k("), "{text}");
}
