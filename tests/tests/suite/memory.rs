//! Memory read as other types, structs, tables, dynamic shared memory and aliased buffers.

use gridfold::prelude::*;

use crate::{assert_same, on_each_device};

#[gpu_kernel]
fn reinterpret(x: &[f32], out: &mut [u32]) {
    let t = thread_idx().x;
    let [a, b, c, d] = cast_slice::<[f32; 4]>(x)[t];
    cast_slice_mut::<[f32; 4]>(out)[t] = [d, c, b, a];
    cast_slice_mut::<u8>(out)[16 * t] = t as u8 + 1;
    out[4 * t + 1] = out[4 * t] + cast_slice::<u16>(x)[8 * t + 1] as u32;
}

#[test]
fn memory_can_be_read_as_another_type() {
    let x: Vec<_> = (0..40).map(|i| i as f32 + 0.1).collect();
    let row = |(t, [a, b, _, d]): (u32, [u32; 4])| {
        let first = d & !0xff | (t + 1);
        [first, first + (a >> 16), b, a]
    };
    let quads = x.as_chunks::<4>().0.iter().map(|quad| quad.map(f32::to_bits));
    let expected: Vec<_> = (0..).zip(quads).flat_map(row).collect();
    on_each_device(|stream| {
        let mut out = stream.zeros(40)?;
        reinterpret::launch(stream, Launch::new(1, 10), &stream.upload(&x)?, &mut out)?;
        assert_same(&stream.download(&out)?, &expected);
        Ok(())
    });
}

#[gpu_device]
struct Fragment<'a> {
    from: &'a [u32],
    words: [u32; 2],
}

#[gpu_kernel]
fn bytes_of_a_field(x: &[u32], out: &mut [u32]) {
    let t = thread_idx().x;
    let mut fragment = Fragment { from: x, words: [x[0], x[1]] };
    cast_slice_mut::<u16>(&mut fragment.words)[t / 2] ^= 0x100;
    out[t] = cast_slice::<u8>(&fragment.words)[t] as u32 + fragment.from[2];
}

#[test]
fn an_array_beside_a_reference_can_be_read_as_another_type() {
    on_each_device(|stream| {
        let (x, mut out) = (stream.upload(&[0x0403_0201, 0x0807_0605, 10])?, stream.zeros(8)?);
        bytes_of_a_field::launch(stream, Launch::new(1, 8), &x, &mut out)?;
        assert_same(&stream.download(&out)?, &[11, 13, 13, 15, 15, 17, 17, 19]);
        Ok(())
    });
}

#[gpu_device]
#[derive(Clone, Copy, Debug, PartialEq, Plain)]
struct Sample {
    tag: u8,
    weight: f64,
    place: [i16; 3],
}

#[gpu_device]
const SCALES: [f64; 4] = [0.5, f64::INFINITY, -3.0, 1e-300];

#[gpu_device]
fn shifted(sample: Sample, by: Sample, flip: bool) -> Sample {
    let axis = sample.tag as usize % 3;
    let mut place = sample.place;
    place[axis] += if flip { -by.place[axis] } else { by.place[axis] };
    Sample {
        tag: sample.tag ^ by.tag,
        weight: by.weight + sample.weight * SCALES[sample.tag as usize % 4],
        place,
    }
}

#[gpu_kernel]
fn shift(flip: bool, by: Sample, samples: &mut [Sample]) {
    let i = global_idx().x;
    samples[i] = shifted(samples[i], by, flip);
}

#[test]
fn structs_keep_their_layout() {
    let sample = |i: u8| Sample { tag: i, weight: f64::from(i) + 1.0, place: [i.into(), -7, 300] };
    let (samples, by): (Vec<_>, _) = ((0..21).map(sample).collect(), sample(200));
    let expected: Vec<_> = samples.iter().map(|&one| shifted(one, by, true)).collect();
    on_each_device(|stream| {
        let mut samples = stream.upload(&samples)?;
        shift::launch(stream, Launch::new(3, 7), true, by, &mut samples)?;
        assert_same(&stream.download(&samples)?, &expected);
        Ok(())
    });
}

#[gpu_kernel]
fn mirror(x: &[u16], out: &mut [u64]) {
    let (t, n) = (thread_idx().x, block_dim().x);
    let (wide, narrow) = (dynamic_shared_at::<u64>(0, n), dynamic_shared_at::<u16>(8 * n, n));
    (wide[t], narrow[t]) = ((t as u64) << 40, x[t]);
    sync_threads();
    out[t] =
        wide[n - 1 - t] + narrow[n - 1 - t] as u64 + 1000 * dynamic_shared::<u32>().len() as u64;
}

#[test]
fn dynamic_shared_memory_can_be_carved_up() {
    let expected: Vec<_> = (0..45).rev().map(|t| (t << 40) + t + 5 + 112_000).collect();
    on_each_device(|stream| {
        let (x, mut out) = (stream.upload(&(5..50).collect::<Vec<_>>())?, stream.zeros(45)?);
        mirror::launch(stream, Launch::new(1, 45).shared_bytes(450), &x, &mut out)?;
        assert_same(&stream.download(&out)?, &expected);
        Ok(())
    });
}

#[gpu_kernel]
fn reread(x: &[u32], out: &mut [u32]) {
    let t = thread_idx().x;
    out[t] = x[t] + 1;
    out[t] += 10 * x[t];
}

#[test]
fn a_write_shows_through_an_aliased_buffer() {
    on_each_device(|stream| {
        let (mut x, mut apart) = (stream.upload(&[1, 2])?, stream.zeros(2)?);
        reread::launch(stream, Launch::new(1, 2), &x, &mut apart)?;
        let (read, mut write) = x.aliased();
        reread::launch(stream, Launch::new(1, 2), &read, &mut write)?;
        assert_eq!([stream.download(&apart)?, stream.download(&x)?], [[12, 23], [22, 33]]);
        Ok(())
    });
}

#[gpu_kernel]
fn either(x: &[u32], scratch: &mut [u32], out: &mut [u32]) {
    let t = thread_idx().x;
    scratch[t] |= x[0];
    out[t] = if x[t] > 3 { x[1] } else { scratch[t] } + x[1];
}

#[test]
fn a_choice_between_two_buffers_sees_an_earlier_write() {
    on_each_device(|stream| {
        let (x, mut scratch, mut out) =
            (stream.upload(&[8, 2, 5, 0])?, stream.upload(&[1; 4])?, stream.zeros(4)?);
        either::launch(stream, Launch::new(1, 4), &x, &mut scratch, &mut out)?;
        assert_eq!(stream.download(&out)?, [4, 11, 4, 11]);
        Ok(())
    });
}
