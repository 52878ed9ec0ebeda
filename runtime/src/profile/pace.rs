//! Decides which launches are timed.
//!
//! Timing a launch costs about as much as a very short one takes. So once many launches of one
//! kernel and size have been timed and found short, only a random few are, and stand for the rest.

use std::time::Duration;

use crate::DeviceKind;
use crate::launch::Call;
use crate::memory::Access;

/// So many launches are timed in any case.
const ALWAYS_TIMED: u64 = 1000;
/// After that, one in two to the power of this is.
const THINNING_BITS: u32 = 6;

/// The power of two that a launch's threads and the bytes of its buffers add up to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Size(u8);

impl Size {
    #[inline]
    pub(super) fn of(call: &Call, accesses: &[Access<'_>]) -> Self {
        let block: u64 = call.shape.block.into_iter().map(u64::from).product();
        let bytes: usize = accesses.iter().map(|access| access.region.bytes()).sum();
        let threads = call.shape.block_count().saturating_mul(block);
        Self(threads.saturating_add(bytes as u64).max(1).ilog2() as u8)
    }
}

/// The longest launch that is short on a device: about 30 times what it costs to time one.
pub(super) fn short_on(device: DeviceKind) -> Duration {
    match device {
        DeviceKind::Cuda => Duration::from_micros(200),
        DeviceKind::Cpu | DeviceKind::Check => Duration::from_micros(40),
        // Its times are modelled, so timing cannot disturb them.
        DeviceKind::Accel => Duration::ZERO,
    }
}

/// Why a launch is timed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Choice {
    Always,
    /// It stands for others.
    Drawn,
}

#[derive(Clone, Copy, Default)]
struct Tally {
    count: u64,
    time: Duration,
}

impl Tally {
    fn mean(self) -> Option<Duration> {
        (self.count > 0).then(|| self.time.div_f64(self.count as f64))
    }
}

/// The launches of one kernel and size.
#[derive(Default)]
pub(super) struct Pace {
    timed: Tally,
    /// Those of them that were drawn.
    drawn: Tally,
    untimed: u64,
    is_thinned: bool,
    random: u64,
}

impl Pace {
    /// Counts a launch that is not to be timed.
    #[inline]
    pub(super) fn choose(&mut self) -> Option<Choice> {
        if !self.is_thinned {
            return Some(Choice::Always);
        }
        // A linear congruential generator. A fixed period could fall in step with the program's.
        self.random = self.random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        let is_drawn = self.random.leading_ones() >= THINNING_BITS;
        self.untimed += u64::from(!is_drawn);
        is_drawn.then_some(Choice::Drawn)
    }

    pub(super) fn add(&mut self, choice: Choice, time: Duration, short: Duration) {
        let add = |tally: Tally| Tally { count: tally.count + 1, time: tally.time + time };
        self.timed = add(self.timed);
        if choice == Choice::Drawn {
            self.drawn = add(self.drawn);
        }
        let Tally { count, time } = self.timed;
        self.is_thinned =
            count >= ALWAYS_TIMED && time.as_nanos() < short.as_nanos() * u128::from(count);
    }

    pub(super) fn launches(&self) -> u64 {
        self.timed.count + self.untimed
    }

    pub(super) fn timed_launches(&self) -> u64 {
        self.timed.count
    }

    /// Of all launches, with an estimate for those that were not timed.
    pub(super) fn time(&self) -> Duration {
        let typical = self.drawn.mean().or(self.timed.mean()).unwrap_or_default();
        self.timed.time + typical.mul_f64(self.untimed as f64)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pace_of(launches: u64, micros: impl Fn(u64) -> u64) -> Pace {
        let mut pace = Pace::default();
        for launch in 0..launches {
            if let Some(choice) = pace.choose() {
                pace.add(choice, Duration::from_micros(micros(launch)), short_on(DeviceKind::Cpu));
            }
        }
        pace
    }

    #[test]
    fn long_launches_are_all_timed() {
        let pace = pace_of(5000, |_| 40);
        assert_eq!((pace.timed_launches(), pace.time()), (5000, Duration::from_millis(200)));
    }

    #[test]
    fn a_few_short_launches_stand_for_the_rest_whatever_their_period() {
        let micros = |launch| if launch % 64 < 32 { 1 } else { 9 };
        let pace = pace_of(640_000, micros);
        assert_eq!(pace.launches(), 640_000);
        assert!((10_000..12_000).contains(&pace.timed_launches()), "{}", pace.timed_launches());
        assert!((pace.time().as_secs_f64() / 3.2 - 1.0).abs() < 0.03, "{:?}", pace.time());
    }
}
