//! The power policy: from a level and what the platform signals to how eagerly the cache works.

#[cfg_attr(target_family = "wasm", path = "browser.rs")]
#[cfg_attr(not(target_family = "wasm"), path = "native.rs")]
mod sensors;
#[cfg(not(any(target_family = "wasm", target_vendor = "apple", windows)))]
mod sysfs;

pub(crate) use sensors::Sensors;
use warpweft_runtime::{self as runtime, Power};

use crate::Objective;

/// How hard pressed a machine is, in the four steps that browsers and Apple's systems use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Strain {
    /// Not at all.
    Nominal,
    /// Noticeably, with no harm yet.
    Fair,
    /// It is being slowed down.
    Serious,
    /// It must cool or shed work now.
    Critical,
}

/// What the platform says of the machine. What it does not say is `None` or `false`, and changes nothing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Signals {
    /// The charge in percent, if it runs on its battery.
    pub battery: Option<u8>,
    /// Whether the user has turned a battery saver on.
    pub saver: bool,
    /// The browser's compute pressure.
    pub pressure: Option<Strain>,
    /// The thermal state, on native targets.
    pub thermal: Option<Strain>,
    /// Whether the page is out of sight.
    pub hidden: bool,
}

/// What the power policy has decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Conduct {
    /// The level that is left after the signals: from 1, which spares the machine most, to 5.
    pub level: u8,
    /// The adapter to prefer when a device is opened.
    pub adapter: Power,
    /// Whether shaders that are neither critical nor waited for are left uncompiled for now.
    pub defers_warmup: bool,
    /// Whether tuning in the background is paused.
    pub pauses_tuning: bool,
    /// What tuning aims for, unless [told](crate::CacheConfig::objective).
    pub objective: Objective,
    /// The most work in one submit, in workgroups of an elementwise kernel. Longer dispatches of ours are cut.
    pub work_per_submit: Option<u64>,
}

pub(crate) fn check_level(level: u8) -> runtime::Result<u8> {
    match level {
        1..=5 => Ok(level),
        _ => Err(runtime::Error::Setting(format!("the power level is {level}; expected 1 to 5"))),
    }
}

impl Conduct {
    pub(crate) fn new(wanted: u8, signals: &Signals) -> Self {
        let for_battery = match signals.battery {
            Some(..=5) => 1,
            Some(..=20) => 2,
            _ if signals.saver => 2,
            Some(_) => 3,
            None => 5,
        };
        let for_strain = match signals.pressure.max(signals.thermal) {
            Some(Strain::Critical) => 1,
            Some(Strain::Serious) => 2,
            _ => 5,
        };
        let level = match wanted {
            5 if signals.thermal == Some(Strain::Critical) => 2,
            5 => 5,
            _ => wanted.min(for_battery).min(for_strain),
        };
        let rests = level <= 2 || (signals.hidden && level < 5);
        Self {
            level,
            adapter: if level <= 2 { Power::Low } else { Power::High },
            defers_warmup: rests,
            pauses_tuning: rests,
            objective: if level <= 3 { Objective::GpuTime } else { Objective::Throughput },
            // A phone's GPU takes about 0.4 µs for each unit, by its data sheet: 3, 13 and 50 ms.
            work_per_submit: (level <= 3).then(|| 1 << (11 + 2 * level)),
        }
    }

    /// How many of `threads` compile at once.
    pub(crate) fn workers(&self, threads: usize) -> usize {
        match self.level {
            1 => 1,
            2 | 3 => threads.div_ceil(2),
            _ => threads,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn signals_only_ever_lower_the_level() {
        let none = Signals::default();
        let cases = [
            (none, [1, 2, 3, 4, 5]),
            (Signals { battery: Some(80), ..none }, [1, 2, 3, 3, 5]),
            (Signals { battery: Some(20), ..none }, [1, 2, 2, 2, 5]),
            (Signals { battery: Some(5), saver: true, ..none }, [1, 1, 1, 1, 5]),
            (Signals { saver: true, ..none }, [1, 2, 2, 2, 5]),
            (Signals { pressure: Some(Strain::Fair), hidden: true, ..none }, [1, 2, 3, 4, 5]),
            (
                Signals { pressure: Some(Strain::Nominal), thermal: Some(Strain::Serious), ..none },
                [1, 2, 2, 2, 5],
            ),
            (Signals { pressure: Some(Strain::Critical), ..none }, [1, 1, 1, 1, 5]),
            (Signals { thermal: Some(Strain::Critical), ..none }, [1, 1, 1, 1, 2]),
        ];
        for (signals, levels) in cases {
            assert_eq!(
                [1, 2, 3, 4, 5].map(|wanted| Conduct::new(wanted, &signals).level),
                levels,
                "{signals:?}"
            );
        }
    }

    #[test]
    fn lower_levels_do_less() {
        let all = [1, 2, 3, 4, 5].map(|level| Conduct::new(level, &Signals::default()));
        assert_eq!(all.map(|it| it.adapter == Power::Low), [true, true, false, false, false]);
        assert_eq!(all.map(|it| it.defers_warmup && it.pauses_tuning), [true, true, false, false, false]);
        assert_eq!(all.map(|it| it.objective == Objective::GpuTime), [true, true, true, false, false]);
        assert_eq!(all.map(|it| it.work_per_submit), [Some(8192), Some(32_768), Some(131_072), None, None]);
        assert_eq!(all.map(|it| it.workers(8)), [1, 4, 4, 8, 8]);
        let hidden = Signals { hidden: true, ..Signals::default() };
        assert_eq!([4, 5].map(|level| Conduct::new(level, &hidden).pauses_tuning), [true, false]);
    }
}
