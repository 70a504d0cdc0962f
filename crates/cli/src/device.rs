//! The `--device` option, and the shader cache of the GPU that it opens.

use std::cell::RefCell;
use std::str::FromStr;

use anyhow::Context;
use warpweft_runtime::{GpuConfig, internal::or_cpu};
use warpweft_shader_cache::{CacheConfig, ShaderCache};
use warpweft_tensor::{Device, Result};

use crate::output::note;

thread_local! {
    /// The settings for the running command's cache, and the caches that it has opened.
    static COMMAND: RefCell<(CacheConfig, Vec<ShaderCache>)> = RefCell::default();
}

/// Each command is a program of its own to the cache, so that none precompiles the shaders of another.
pub(crate) fn program(command: &str) -> String {
    format!("warpweft {command}")
}

/// Runs `command`, and then saves the cache of any GPU that it opened and shows what went wrong with that.
pub(crate) fn with_cache<T>(command: &str, run: impl FnOnce() -> T) -> T {
    COMMAND.set((CacheConfig::new().program(&program(command)), Vec::new()));
    let outcome = run();
    for cache in COMMAND.take().1 {
        cache.save();
        cache.warnings().iter().for_each(|warning| note(format_args!("warning: {warning}")));
    }
    outcome
}

#[derive(Clone, Copy)]
pub(crate) enum Choice {
    Auto,
    Cpu,
    Gpu,
    Index(usize),
}

impl FromStr for Choice {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_ascii_lowercase().as_str() {
            // An empty variable counts as unset, like the other `WARPWEFT_*` ones.
            "auto" | "" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "gpu" => Ok(Self::Gpu),
            index => index.parse().map(Self::Index).map_err(
                |_| "--device and WARPWEFT_DEVICE take auto, cpu, gpu or an index from `warpweft devices`",
            ),
        }
    }
}

impl Choice {
    /// The device, with a note on what `auto` came to.
    pub(crate) fn open(self) -> Result<Device> {
        let device = self.open_quietly()?;
        match (self, device.as_gpu()) {
            (Self::Auto, Some(_)) => note(format_args!("using {device}")),
            (Self::Auto, None) => {
                note("using the CPU, since no hardware GPU is available (see `warpweft devices`)")
            }
            _ => {}
        }
        Ok(device)
    }

    pub(crate) fn open_quietly(self) -> Result<Device> {
        let cache = self.cache(COMMAND.with_borrow(|(config, _)| config.clone()))?;
        Ok(cache.map(|cache| cache.gpu().clone()).into())
    }

    /// The cache of the GPU, for a `purpose` that the CPU cannot serve.
    pub(crate) fn open_gpu(self, config: CacheConfig, purpose: &str) -> anyhow::Result<ShaderCache> {
        self.cache(config)?
            .with_context(|| format!("{purpose} needs a GPU; `--device gpu` accepts a software one"))
    }

    /// Nothing for the CPU.
    fn cache(self, config: CacheConfig) -> Result<Option<ShaderCache>> {
        let opened = config.open(match self {
            Self::Cpu => return Ok(None),
            Self::Auto => GpuConfig::new().hardware_only(true),
            Self::Gpu => GpuConfig::new(),
            Self::Index(index) => GpuConfig::new().adapter(index),
        });
        let cache = if matches!(self, Self::Auto) { or_cpu(opened)? } else { Some(opened?) };
        COMMAND.with_borrow_mut(|(_, caches)| caches.extend(cache.clone()));
        Ok(cache)
    }
}
