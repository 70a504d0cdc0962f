//! Where a device starts from, before anything has been tuned on it.

use std::{fmt, time::Duration};

use warpweft_runtime::{AdapterInfo, AdapterKind, Backend};

/// A kind of device and platform. It is detected from the adapter and the browser, unless
/// [forced](crate::CacheConfig::profile).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeviceProfile {
    /// A native program on a GPU with memory of its own.
    Discrete,
    /// A native program on any other GPU.
    Integrated,
    /// A driver that runs on the CPU, natively or in a browser.
    Software,
    /// Chrome, or another browser built on Chromium.
    Chrome,
    /// Edge.
    Edge,
    /// Firefox.
    Firefox,
    /// Safari.
    Safari,
    /// A phone or a tablet, natively or in any browser.
    Mobile,
}

/// What a [`DeviceProfile`] comes to on one adapter.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct StartingPoint {
    /// The profile.
    pub profile: DeviceProfile,
    /// The hardware on which its tiles were measured. Nothing, where they are reasoned from documents, as its other figures
    /// always are.
    pub measured_on: Option<&'static str>,
    /// The multiprocessors that matmuls and sorts size their tiles for. No API tells the true number.
    pub multiprocessors: u32,
    /// The shaders compiled at once under [`Threads::Auto`](crate::Threads::Auto).
    pub compile_threads: usize,
    /// Whether it tunes while idle, unless [told](crate::CacheConfig::tuning).
    pub tunes_when_idle: bool,
    /// How long one timing lasts, to be well above the grain of the platform's clocks.
    pub sample_time: Duration,
    /// The most GPU memory that a tuning trial takes.
    pub trial_bytes: u64,
    /// The power level, unless [told](crate::CacheConfig::power_level).
    pub power_level: u8,
}

impl DeviceProfile {
    pub(crate) const NAMES: [(&str, Self); 8] = [
        ("discrete", Self::Discrete),
        ("integrated", Self::Integrated),
        ("software", Self::Software),
        ("chrome", Self::Chrome),
        ("edge", Self::Edge),
        ("firefox", Self::Firefox),
        ("safari", Self::Safari),
        ("mobile", Self::Mobile),
    ];

    /// The profile of an open device's adapter.
    pub fn detect(info: &AdapterInfo) -> Self {
        Self::of(info.kind, (info.backend == Backend::WebGpu).then_some(&info.driver))
    }

    fn of(kind: AdapterKind, user_agent: Option<&str>) -> Self {
        let says =
            |words: &[&str]| user_agent.is_some_and(|agent| words.iter().any(|word| agent.contains(word)));
        match kind {
            AdapterKind::Software => Self::Software,
            _ if cfg!(any(target_os = "android", target_os = "ios")) => Self::Mobile,
            _ if says(&["Android", "iPhone", "iPad", "Mobile"]) => Self::Mobile,
            // Each browser also gives the names of those that it descends from.
            _ if says(&["Edg/"]) => Self::Edge,
            _ if says(&["Firefox/"]) => Self::Firefox,
            _ if says(&["Safari/"]) && !says(&["Chrome/"]) => Self::Safari,
            _ if user_agent.is_some() => Self::Chrome,
            AdapterKind::Discrete => Self::Discrete,
            _ => Self::Integrated,
        }
    }

    /// This profile on the adapter of `info`.
    pub fn starting_point(self, info: &AdapterInfo) -> StartingPoint {
        self.on(&info.name, info.capabilities.max_buffer_bytes, cores())
    }

    fn on(self, adapter: &str, max_buffer_bytes: u64, cores: usize) -> StartingPoint {
        // A browser does not say whether a GPU is discrete, but a vendor's name and a large limit nearly do.
        let is_large = adapter.to_lowercase().contains("nvidia") && max_buffer_bytes >= 1 << 30;
        let in_browser = if is_large { 64 } else { 24 };
        let (multiprocessors, compile_threads, tunes_when_idle, sample_millis, power_level) = match self {
            Self::Discrete => (132, cores, true, 2, 4),
            Self::Integrated => (24, cores, true, 4, 4),
            // Its timings would take the program's own cores.
            Self::Software => (4, cores, false, 4, 4),
            // Chromium rounds timestamps to 100 µs, and compiles on a pool of its own.
            Self::Chrome | Self::Edge => (in_browser, cores.min(8), true, 10, 4),
            // Firefox reports finished work only every 100 ms.
            Self::Firefox => (in_browser, cores.min(4), false, 1000, 4),
            Self::Safari => (16, cores.min(4), true, 20, 4),
            Self::Mobile => (6, cores.min(2), false, 20, 3),
        };
        StartingPoint {
            profile: self,
            measured_on: (self == Self::Discrete).then_some("an NVIDIA H100, on Vulkan"),
            multiprocessors,
            compile_threads,
            tunes_when_idle,
            sample_time: Duration::from_millis(sample_millis),
            trial_bytes: max_buffer_bytes.saturating_mul(2).min(if self == Self::Mobile {
                256 << 20
            } else {
                1 << 30
            }),
            power_level,
        }
    }
}

fn cores() -> usize {
    #[cfg(target_family = "wasm")]
    return warpweft_runtime::js::global("navigator.hardwareConcurrency")
        .as_f64()
        .map_or(1, |cores| cores.max(1.0) as usize);
    #[cfg(not(target_family = "wasm"))]
    std::thread::available_parallelism().map_or(1, usize::from)
}

impl fmt::Display for DeviceProfile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

#[cfg(test)]
mod tests {
    use super::{DeviceProfile::*, *};

    #[test]
    fn browsers_are_told_apart_by_their_user_agents() {
        let webkit = "AppleWebKit/537.36 (KHTML, like Gecko)";
        let agents = [
            (Chrome, format!("Mozilla/5.0 (X11; Linux x86_64) {webkit} Chrome/140.0.0.0 Safari/537.36")),
            (
                Edge,
                format!(
                    "Mozilla/5.0 (Windows NT 10.0) {webkit} Chrome/140.0.0.0 Safari/537.36 Edg/140.0.0.0"
                ),
            ),
            (Firefox, "Mozilla/5.0 (Windows NT 10.0; rv:143.0) Gecko/20100101 Firefox/143.0".into()),
            (Safari, format!("Mozilla/5.0 (Macintosh) {webkit} Version/26.0 Safari/605.1.15")),
            (Mobile, format!("Mozilla/5.0 (Linux; Android 10; K) {webkit} Chrome/140.0.0.0 Safari/537.36")),
            (Mobile, format!("Mozilla/5.0 (iPhone) {webkit} Version/26.0 Mobile/15E148 Safari/604.1")),
            (Chrome, String::new()),
        ];
        for (profile, agent) in &agents {
            assert_eq!(DeviceProfile::of(AdapterKind::Unknown, Some(agent)), *profile, "{agent}");
            assert_eq!(DeviceProfile::of(AdapterKind::Software, Some(agent)), Software);
        }
        let native = [AdapterKind::Discrete, AdapterKind::Integrated, AdapterKind::Virtual];
        assert_eq!(native.map(|kind| DeviceProfile::of(kind, None)), [Discrete, Integrated, Integrated]);
    }

    #[test]
    fn a_starting_point_follows_the_vendor_the_limits_and_the_cores() {
        let multiprocessors = |adapter, limit| Chrome.on(adapter, limit, 16).multiprocessors;
        assert!(multiprocessors("nvidia ampere", 2 << 30) > multiprocessors("intel gen-12lp", 2 << 30));
        assert!(multiprocessors("nvidia ampere", 2 << 30) > multiprocessors("nvidia ampere", 256 << 20));
        assert_eq!(
            [64 << 20, 4 << 30].map(|limit| Discrete.on("", limit, 1).trial_bytes),
            [128 << 20, 1 << 30]
        );
        assert_eq!([Discrete, Mobile].map(|profile| profile.on("", 1, 16).compile_threads), [16, 2]);
        let measured =
            DeviceProfile::NAMES.iter().filter(|(_, profile)| profile.on("", 1, 1).measured_on.is_some());
        assert_eq!(measured.map(|(name, _)| *name).collect::<Vec<_>>(), ["discrete"]);
    }
}
