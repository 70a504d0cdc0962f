//! What an operating system says of its battery and its temperature.

use std::sync::Arc;

use super::Signals;
use crate::task::Bell;

pub(crate) struct Sensors;

impl Sensors {
    /// Nothing here reports a change by itself, so the bell is never rung.
    pub(crate) async fn open(_: Arc<Bell>) -> Self {
        Self
    }

    /// Whether reading them is quick enough to do at every turn.
    pub(crate) const ARE_CHEAP: bool = false;

    #[cfg(not(any(target_vendor = "apple", windows)))]
    pub(crate) fn read(&self) -> Signals {
        super::sysfs::read("/sys/class".as_ref())
    }

    #[cfg(target_vendor = "apple")]
    pub(crate) fn read(&self) -> Signals {
        use super::Strain::{Critical, Fair, Nominal, Serious};
        let process = objc2_foundation::NSProcessInfo::processInfo();
        let thermal = [Nominal, Fair, Serious, Critical].get(process.thermalState().0 as usize).copied();
        let saver = objc2::available!(macos = 12.0, ..) && process.isLowPowerModeEnabled();
        Signals { thermal, saver, ..Signals::default() }
    }

    #[cfg(windows)]
    #[allow(unsafe_code, reason = "Windows has no other way to tell")]
    pub(crate) fn read(&self) -> Signals {
        use windows_sys::Win32::System::Power::{GetSystemPowerStatus, SYSTEM_POWER_STATUS};
        let mut status = SYSTEM_POWER_STATUS::default();
        // SAFETY: the call only fills in the struct that it is given.
        if unsafe { GetSystemPowerStatus(&mut status) } == 0 {
            return Signals::default();
        }
        let battery = (status.ACLineStatus == 0).then_some(status.BatteryLifePercent.min(100));
        Signals { battery, saver: status.SystemStatusFlag == 1, ..Signals::default() }
    }
}
