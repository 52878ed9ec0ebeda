//! What NVRTC makes of the GPU's tilings at real sizes, which needs no GPU.

use std::sync::{Arc, Mutex};

use gridfold::__private::nvrtc::{Nvrtc, dry_run};
use gridfold::Result;
use gridfold::prelude::*;
use gridfold_kernels::{Conv2d, Gemm, Gemv, Window, conv2d, fft, gemm, gemv, max_pool2d};
use gridfold_kernels::{gelu, histogram, layer_norm, reduce_sum, scan, softmax};
use gridfold_tests::devices::needed;

use crate::tilings::TILES;

/// Compiles what `launches` would run on a GPU. Gives each kernel's name and whether it kept a check.
fn compiled(launches: impl FnOnce(&Stream) -> Result<()>) -> Option<Vec<(String, bool)>> {
    let kernels = Arc::new(Mutex::new(Vec::new()));
    let seen = kernels.clone();
    let device = dry_run(move |source, _| {
        seen.lock().unwrap().push((source.entry.clone(), source.can_fault))
    });
    launches(&needed("nvrtc", device)?.stream().unwrap()).unwrap();
    Some(kernels.lock().unwrap().clone())
}

#[test]
fn products_compile_without_bounds_checks() {
    let Some(kernels) = compiled(|stream| {
        let (a, mut out) = (stream.unfilled(999 * 999)?, stream.unfilled(999 * 999)?);
        let (x, weights) = (a.slice(..7 * 30 * 57 * 57), a.slice(..50 * 30 * 9));
        let strided = Window::new([3, 3]).stride([2, 2]).padding([1, 1]);
        for (i, (tiling, _)) in TILES.into_iter().enumerate() {
            let shape = Gemm::new(999, 999, 999).transposed_a(i == 0).transposed_b(i == 1);
            gemm(stream, &a, &a, &mut out, shape.tiling(Some(tiling)))?;
            let shape = Conv2d::new([7, 30, 57, 57], 50, strided).tiling(Some(tiling));
            conv2d(stream, &x, &weights, None, &mut out.slice_mut(..7 * 50 * 29 * 29), shape)?;
        }
        let (aligned, shape) = (a.slice(..996 * 996), Gemm::new(996, 996, 996));
        gemm(stream, &aligned, &aligned, &mut out.slice_mut(..996 * 996), shape)?;
        for is_transposed in [false, true] {
            let shape = Gemv::new(999, 999).transposed(is_transposed);
            gemv(stream, &a, &a.slice(..999), &mut out.slice_mut(..999), shape)?;
        }
        gelu(stream, &a.slice(..1000), &mut out.slice_mut(..1000))?;
        max_pool2d(stream, &x, &mut out.slice_mut(..7 * 30 * 29 * 29), [7, 30, 57, 57], strided)
    }) else {
        return;
    };
    assert!(kernels.len() >= 9 && kernels.iter().all(|kernel| !kernel.1), "{kernels:?}");
}

#[test]
fn transforms_compile() {
    let Some(kernels) = compiled(|stream| {
        let (x, mut out) = (stream.unfilled(1 << 16)?, stream.unfilled(1 << 16)?);
        for bits in [4, 10, 16] {
            fft(stream, &x, &mut out, [1 << (16 - bits), 1 << bits])?;
        }
        let (x, mut out) = (stream.unfilled(1 << 16)?, stream.unfilled(1 << 16)?);
        let shape = Conv2d::new([1, 16, 64, 64], 16, Window::new([3, 3]).padding([1, 1]));
        conv2d(stream, &x, &x.slice(..16 * 16 * 9), None, &mut out, shape)
    }) else {
        return;
    };
    let names: Vec<_> = kernels.iter().map(|kernel| kernel.0.as_str()).collect();
    for name in ["fft_warps", "fft_rows", "fft_columns", "transform_inputs", "transform_outputs"] {
        assert!(names.iter().any(|it| it.starts_with(name)), "{name} is not among {names:?}");
    }
}

#[test]
fn rows_are_loaded_16_bytes_at_a_time_and_stay_in_registers() -> Result<()> {
    let listings = Arc::new(Mutex::new(Vec::new()));
    let seen = listings.clone();
    let device = dry_run(move |source, _| {
        let ptx = Nvrtc::load(None).unwrap().ptx(source).unwrap();
        seen.lock().unwrap().push((source.entry.clone(), ptx));
    });
    let Some(device) = needed("nvrtc", device) else { return Ok(()) };
    let (stream, len) = (&device.stream()?, 1 << 16);
    let (x, mut out) = (stream.unfilled::<bf16>(len)?, stream.unfilled(len)?);
    layer_norm(stream, &x, &x.slice(..4096), &x.slice(..4096), &mut out, [16, 4096], 1e-5)?;
    gelu(stream, &x, &mut out)?;
    let (x, mut out) = (stream.unfilled::<f32>(len)?, stream.unfilled(len)?);
    softmax(stream, &x, &mut out, [1, len])?;
    scan(stream, &x, &mut out, [1, len])?;
    reduce_sum(stream, &x, &mut out.slice_mut(..1024), [1024, 64])?;
    histogram(stream, &x, &mut stream.unfilled(256)?, 0.0..=1.0)?;

    let listings = listings.lock().unwrap();
    assert_eq!(listings.len(), 7);
    for (name, ptx) in listings.iter() {
        let is_wide = |line: &str| line.contains("ld.global") && line.contains(".v4.");
        assert!(ptx.lines().any(is_wide) && !ptx.contains(".local"), "{name}: {ptx}");
    }
    Ok(())
}
