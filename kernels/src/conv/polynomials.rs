//! Winograd's transforms along one axis.
//!
//! They evaluate and interpolate polynomials at `SPAN` points: zero, pairs of opposite numbers, and
//! infinity, in that order. Every loop has constant bounds, so only the multiply-adds remain.

pub(super) use self::device::{TILE, evaluate_filter, interpolate, weigh_inputs};

#[gridfold::gpu_module]
mod device {
    /// The outputs that a transform gives.
    pub const TILE: usize = 4;

    const fn pairs(span: usize) -> usize {
        span / 2 - 1
    }

    /// The positive point of a pair. Of the numbers whose powers are exact, these round least.
    fn point(span: usize, pair: usize) -> f32 {
        match (span, pair) {
            (6, 0) => 0.625,
            (6, _) => 1.5,
            (_, 0) => 0.5,
            (_, 1) => 1.0,
            _ => 2.0,
        }
    }

    fn square(span: usize, pair: usize) -> f32 {
        point(span, pair) * point(span, pair)
    }

    /// The polynomial that is zero at the points of all pairs but `spared`, where `x²` is `at`.
    fn product(span: usize, spared: Option<usize>, at: f32) -> f32 {
        let factor = |pair| if Some(pair) == spared { 1.0 } else { at - square(span, pair) };
        (0..pairs(span)).map(factor).product()
    }

    /// The sum of the inputs from `first` on, each times its coefficient in that polynomial.
    fn weighed<const SPAN: usize>(inputs: [f32; SPAN], spared: Option<usize>, first: usize) -> f32 {
        let mut terms: [f32; 4] = std::array::from_fn(|i| inputs[(first + 2 * i).min(SPAN - 1)]);
        for pair in 0..pairs(SPAN) {
            if Some(pair) != spared {
                let square = square(SPAN, pair);
                let next = |i: usize| terms[i + 1] - square * terms[i];
                terms = [next(0), next(1), next(2), 0.0];
            }
        }
        terms[0]
    }

    pub fn evaluate_filter<const TAPS: usize, const SPAN: usize>(taps: [f32; TAPS]) -> [f32; SPAN] {
        let mut values = [taps[TAPS - 1]; SPAN];
        values[0] = taps[0] * product(SPAN, None, 0.0).recip();
        for pair in 0..pairs(SPAN) {
            let square = square(SPAN, pair);
            let (mut even, mut odd) = (taps[TAPS - 1], taps[TAPS - 2]);
            for i in (0..TAPS - 2).rev() {
                let sum = if i % 2 == 0 { &mut even } else { &mut odd };
                *sum = *sum * square + taps[i];
            }
            let (odd, scale) =
                (odd * point(SPAN, pair), 0.5 / (square * product(SPAN, Some(pair), square)));
            (values[2 * pair + 1], values[2 * pair + 2]) =
                ((even + odd) * scale, (even - odd) * scale);
        }
        values
    }

    pub fn weigh_inputs<const SPAN: usize>(inputs: [f32; SPAN]) -> [f32; SPAN] {
        let mut values = [weighed(inputs, None, 1); SPAN];
        values[0] = weighed(inputs, None, 0);
        for pair in 0..pairs(SPAN) {
            let (even, odd) = (weighed(inputs, Some(pair), 2), weighed(inputs, Some(pair), 1));
            let point = point(SPAN, pair);
            (values[2 * pair + 1], values[2 * pair + 2]) = (even + point * odd, even - point * odd);
        }
        values
    }

    pub fn interpolate<const SPAN: usize>(products: [f32; SPAN]) -> [f32; TILE] {
        let mut outputs = [products[0], -0.0, -0.0, products[SPAN - 1]];
        for pair in 0..pairs(SPAN) {
            let (above, below) = (products[2 * pair + 1], products[2 * pair + 2]);
            let (point, square) = (point(SPAN, pair), square(SPAN, pair));
            outputs[0] += above + below;
            outputs[1] += point * (above - below);
            outputs[2] += square * (above + below);
            outputs[3] += point * square * (above - below);
        }
        outputs
    }
}
