//! How cores share out a launch's blocks.

use std::ptr;
use std::sync::atomic::AtomicU64;

use gridfold_lanes::abi::{CoreLaunch, Fault, HOME_STRIDE};
use gridfold_lanes::frame::Share;

const WIDTH: u64 = 7;

/// The blocks that each of `present`, out of `cores`, gets when they ask for one in turn.
fn dealt(blocks: std::ops::Range<u64>, cores: u32, present: &[u32]) -> Vec<Vec<u64>> {
    extern "C" fn on_fault(_: *const (), _: &Fault) {}
    extern "C" fn on_print(_: *const (), _: u32, _: *const u64, _: usize) {}
    let homes = Vec::from_iter((0..cores as usize * HOME_STRIDE).map(|_| AtomicU64::new(0)));
    let launch = CoreLaunch {
        args: ptr::null(),
        grid: [WIDTH as u32, blocks.end.div_ceil(WIDTH) as u32, 1],
        block: [1; 3],
        shared_bytes: 0,
        first_block: blocks.start,
        end_block: blocks.end,
        claimed: 0.into(),
        homes: homes.as_ptr(),
        stopped: false.into(),
        host: ptr::null(),
        on_fault,
        on_print,
    };
    // SAFETY: `homes` has a counter for each core.
    let share = |&core| unsafe { Share::new(&launch, [core, cores], 2, 0) };
    let mut shares = Vec::from_iter(present.iter().map(share));
    let mut dealt = vec![Vec::new(); present.len()];
    for _ in blocks.start..=blocks.end {
        for (share, own) in shares.iter_mut().zip(&mut dealt) {
            own.extend(share.next_block().map(|panel| panel.block[0] + WIDTH * panel.block[1]));
        }
    }
    dealt
}

#[test]
fn each_block_runs_once_whichever_cores_come() {
    for blocks in [0..1, 0..28, 3..41, 0..7000, 5..6999] {
        for present in [&[0][..], &[4], &[3, 1], &[0, 1, 2, 3, 4]] {
            let mut all = dealt(blocks.clone(), 5, present).concat();
            all.sort_unstable();
            assert_eq!(all, Vec::from_iter(blocks.clone()), "on the cores {present:?}");
        }
    }
}

#[test]
fn cores_of_equal_speed_keep_to_their_own_stretches() {
    assert_eq!(dealt(0..280, 2, &[1, 0]), [Vec::from_iter(140..280), Vec::from_iter(0..140)]);
}
