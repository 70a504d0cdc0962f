//! The `--device` option.

use std::str::FromStr;

use warpweft_runtime::Gpu;
use warpweft_tensor::{Device, Result};

use crate::output::note;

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
    pub(crate) fn open(self) -> Result<Device> {
        match self {
            Self::Auto => Device::best().inspect(|device| match device.as_gpu() {
                Some(_) => note(format_args!("using {device}")),
                None => note("using the CPU, since no hardware GPU is available (see `warpweft devices`)"),
            }),
            Self::Cpu => Ok(Device::cpu()),
            Self::Gpu => Ok(Gpu::open()?.into()),
            Self::Index(index) => Device::gpu(index),
        }
    }
}
