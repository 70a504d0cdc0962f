//! Where a figure is drawn.

use warpweft_runtime::{Error, Gpu, GpuConfig, internal::or_cpu};

use crate::{Data, figure::Sheet, plots::Layer, threads};

/// Where the work is done. `true` converts to `Gpu`, `false` and `None` to `Cpu`, and a `&Gpu` to `On`.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Engine {
    /// The device that holds the data, if one does. Otherwise whichever should finish first, counting the time to open a
    /// device and to move the data there.
    #[default]
    Auto,
    /// The CPU's threads.
    Cpu,
    /// The device that holds the data, or else one on the best hardware adapter, which is opened once and kept.
    Gpu,
    /// This device.
    On(Gpu),
}

impl From<bool> for Engine {
    fn from(gpu: bool) -> Self {
        if gpu { Self::Gpu } else { Self::Cpu }
    }
}

impl From<&Gpu> for Engine {
    fn from(gpu: &Gpu) -> Self {
        Self::On(gpu.clone())
    }
}

impl From<Option<&Gpu>> for Engine {
    fn from(gpu: Option<&Gpu>) -> Self {
        gpu.map_or(Self::Cpu, Self::from)
    }
}

/// The outcome of opening the kept device, if that has been tried.
type Kept = Option<Result<Gpu, Error>>;

#[cfg(not(target_family = "wasm"))]
fn with_kept<R>(work: impl FnOnce(&mut Kept) -> R) -> R {
    static KEPT: std::sync::Mutex<Kept> = std::sync::Mutex::new(None);
    work(&mut KEPT.lock().unwrap_or_else(std::sync::PoisonError::into_inner))
}

#[cfg(target_family = "wasm")]
fn with_kept<R>(work: impl FnOnce(&mut Kept) -> R) -> R {
    thread_local!(static KEPT: std::cell::RefCell<Kept> = const { std::cell::RefCell::new(None) });
    KEPT.with_borrow_mut(work)
}

async fn kept_device() -> Result<Gpu, Error> {
    // A software adapter is slower than the CPU path.
    let config = GpuConfig::new().hardware_only(true);
    #[cfg(not(target_family = "wasm"))]
    return with_kept(|kept| kept.get_or_insert_with(|| config.open()).clone());
    #[cfg(target_family = "wasm")]
    match with_kept(|kept| kept.clone()) {
        Some(outcome) => outcome,
        None => {
            let opened = config.open_async().await;
            with_kept(|kept| kept.get_or_insert(opened).clone())
        }
    }
}

/// Lets the next figure open another device, if `gpu` was the kept one.
pub(crate) fn forget(gpu: &Gpu) {
    with_kept(|kept| kept.take_if(|kept| kept.as_ref() == Ok(gpu)));
}

/// Whether a GPU should draw host data sooner than the CPU. The rates are in nanoseconds.
fn gpu_pays(sheet: &Sheet, is_open: bool) -> bool {
    const OPEN_AND_COMPILE: f64 = 1e9;
    const ROUND_TRIPS: f64 = 1e6;
    const PER_BYTE_MOVED: f64 = 0.25;
    let (mut on_cpu, mut bytes) = (0.0, 4.0 * f64::from(sheet.size[0]) * f64::from(sheet.size[1]));
    for layer in sheet.panels.iter().flat_map(|panel| panel.layers) {
        let columns = layer.columns().0;
        // On one thread, beyond the survey of limits, which the CPU makes either way.
        let per_row = match layer {
            Layer::Cloud(_) | Layer::Bars(_) => 1.5 * columns.len() as f64,
            _ => 0.6,
        };
        on_cpu += per_row * columns.iter().find_map(|data| data.len()).unwrap_or(0) as f64;
        bytes += columns.into_iter().filter_map(Data::bytes).sum::<u64>() as f64;
    }
    let start = if is_open { ROUND_TRIPS } else { OPEN_AND_COMPILE };
    start + bytes * PER_BYTE_MOVED < on_cpu / threads::count() as f64
}

/// The device for `sheet`, or nothing for the CPU.
pub(crate) async fn choose(sheet: &Sheet<'_>) -> Result<Option<Gpu>, Error> {
    let layers = || sheet.panels.iter().flat_map(|panel| panel.layers);
    let holder = layers().flat_map(|layer| layer.columns().0).find_map(Data::gpu);
    match sheet.settings.engine.clone().unwrap_or_default() {
        Engine::Cpu => Ok(None),
        Engine::On(gpu) => Ok(Some(gpu)),
        _ if holder.is_some() => Ok(holder),
        Engine::Gpu => kept_device().await.map(Some),
        Engine::Auto if gpu_pays(sheet, with_kept(|kept| kept.is_some())) => or_cpu(kept_device().await),
        Engine::Auto => Ok(None),
    }
}
