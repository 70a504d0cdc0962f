//! Bringing a model's weights to a device, a few rows at a time.

mod index;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use warpweft_io::{Array, ElementType};
use warpweft_tensor::{DType, Device, Quantization, Tensor, Weights, cache::DryRun};

pub(crate) use self::index::Index;
use self::index::{Entry, Stored};
use crate::{Error, ModelFiles, Result, Sendable, Shareable, wait::Wait};

/// About the most of a weight that the host holds.
const CHUNK_BYTES: u64 = 16 << 20;

/// A page cannot block while uploads pile up, so it waits for the device after this many bytes.
const PACE_BYTES: u64 = 64 << 20;

/// How a matrix of floats is stored on the device.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// As the checkpoint has it.
    #[default]
    Stored,
    /// As f32.
    F32,
    /// As f16.
    F16,
    /// Quantised to 8.5 bits a weight.
    Q8_0,
    /// Quantised to 4.5 bits a weight.
    Q4_0,
}

/// Gives a weight, from its name and shape.
pub(crate) trait Supply: Fn(&str, &[usize]) -> Result<Tensor> + Shareable {}
impl<F: Fn(&str, &[usize]) -> Result<Tensor> + Shareable> Supply for F {}

/// Where weights go.
#[derive(Clone)]
pub(crate) struct Target {
    pub(crate) device: Device,
    pub(crate) wait: Wait,
    /// Whether the device runs nothing, so that zeros will do for the weights.
    pub(crate) is_dry: bool,
}

impl Target {
    pub(crate) fn new(device: &Device, wait: Wait) -> Self {
        Self { device: device.clone(), wait, is_dry: false }
    }

    pub(crate) fn dry(run: &DryRun, wait: Wait) -> Self {
        Self { device: run.gpu().clone().into(), wait, is_dry: true }
    }
}

pub(crate) struct Checkpoint<'a> {
    origin: Origin<'a>,
    wait: Wait,
    loaded: AtomicU64,
}

enum Origin<'a> {
    /// With the function that gives the names under which a weight may be stored.
    Files(Index, Target, fn(&str) -> Vec<String>),
    Given(Box<dyn Supply + 'a>),
}

/// The names of a weight that is stored under its own.
pub(crate) fn same_name(name: &str) -> Vec<String> {
    vec![name.to_owned()]
}

fn check_shape(name: &str, found: &[usize], expected: &[usize]) -> Result<()> {
    match found == expected {
        true => Ok(()),
        false => {
            Err(Error::WeightShape { name: name.into(), expected: expected.into(), found: found.into() })
        }
    }
}

/// `bytes` of floats, on `device`.
fn floats(
    bytes: Vec<u8>,
    element: ElementType,
    shape: [usize; 2],
    device: &Device,
) -> warpweft_tensor::Result<Tensor> {
    Tensor::from_array(Array::new(element, shape.into(), bytes)?, device)
}

/// Some rows of a matrix. Blocks stay as they are, and so do rows that are no whole number of blocks.
fn rows(
    bytes: Vec<u8>,
    stored: Stored,
    shape: [usize; 2],
    precision: Precision,
    device: &Device,
) -> warpweft_tensor::Result<Weights> {
    let element = match stored {
        Stored::Blocks(format) => return Weights::from_blocks(&bytes, format, shape, device),
        Stored::Floats(element) => element,
    };
    let format = match precision {
        Precision::Q8_0 if shape[1].is_multiple_of(32) => Quantization::Q8_0,
        Precision::Q4_0 if shape[1].is_multiple_of(32) => Quantization::Q4_0,
        Precision::F32 => return Weights::new(&floats(bytes, element, shape, device)?.cast(DType::F32)?),
        Precision::F16 => return Weights::new(&floats(bytes, element, shape, device)?.cast(DType::F16)?),
        _ => return Weights::new(&floats(bytes, element, shape, device)?),
    };
    let values = floats(bytes, element, shape, &Device::cpu())?.cast(DType::F32)?.buffer::<f32>()?;
    Weights::quantize(&values.host_view()?.expect("the CPU's tensors are on the host"), format, shape, device)
}

impl<'a> Checkpoint<'a> {
    pub(crate) fn new(index: Index, target: &Target, names: fn(&str) -> Vec<String>) -> Self {
        Self {
            origin: Origin::Files(index, target.clone(), names),
            wait: target.wait,
            loaded: AtomicU64::new(0),
        }
    }

    /// The model's safetensors.
    pub(crate) async fn open(
        files: &ModelFiles,
        target: &Target,
        names: fn(&str) -> Vec<String>,
    ) -> Result<Self> {
        Ok(Self::new(Index::safetensors(target.wait, files, "").await?, target, names))
    }

    /// What `build` makes of the weights that `supply` gives. Nothing then waits, so this serves in a browser too.
    pub(crate) fn given<T>(
        supply: impl Supply + 'a,
        build: impl AsyncFnOnce(&Self) -> Result<T>,
    ) -> Result<T> {
        let this =
            Self { origin: Origin::Given(Box::new(supply)), wait: Wait::Blocking, loaded: AtomicU64::new(0) };
        futures_lite::future::block_on(build(&this))
    }

    /// Does `work` with weights, which may be slow.
    pub(crate) async fn prepare<T: Sendable + 'static>(
        &self,
        work: impl FnOnce() -> warpweft_tensor::Result<T> + Sendable + 'static,
    ) -> Result<T> {
        Ok(self.wait.run(work).await?)
    }

    fn find(&self, name: &str) -> Option<(&str, &Entry, &Target)> {
        let Origin::Files(index, target, names) = &self.origin else { return None };
        let (name, entry) = names(name).iter().find_map(|name| index.entries.get_key_value(name))?;
        Some((name, entry, target))
    }

    /// Whether the files have the weight `name`.
    pub(crate) fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// The weight `name`, which has `shape`, as a matrix whose rows are along its last axis, in chunks.
    async fn chunks(&self, name: &str, shape: &[usize], precision: Precision) -> Result<Vec<Weights>> {
        let (&columns, outer) = shape.split_last().unwrap_or((&1, &[]));
        let (name, entry, target) = match &self.origin {
            Origin::Given(supply) => {
                let tensor = supply(name, shape)?;
                check_shape(name, tensor.shape(), shape)?;
                return Ok(vec![Weights::new(&tensor.reshape([Tensor::INFER, columns])?)?]);
            }
            Origin::Files(index, _, names) => self.find(name).ok_or_else(|| {
                Error::damaged(&index.path, format!("the weight {} is missing", names(name)[0]))
            })?,
        };
        let Entry { file, stored, bytes, .. } = entry;
        let stored = stored.clone().map_err(|kind| {
            let supported = "f32, f16, bf16, and GGUF's Q4_0, Q4_1, Q5_0, Q5_1, Q8_0 and Q2_K to Q6_K";
            Error::unsupported(&file.path, format!("{kind} for the weight {name}"), supported)
        })?;
        check_shape(name, &entry.shape, shape)?;

        let row = (bytes.end - bytes.start) / outer.iter().map(|&size| size as u64).product::<u64>();
        let (step, mut chunks) = ((CHUNK_BYTES / row).max(1) * row, Vec::new());
        for start in bytes.clone().step_by(step as usize) {
            let (len, device) = (step.min(bytes.end - start), target.device.clone());
            let data = if target.is_dry {
                vec![0; len as usize]
            } else {
                file.read_weights(start..start + len).await?
            };
            let chunk = self
                .wait
                .run(move || rows(data, stored, [(len / row) as usize, columns], precision, &device));
            chunks.push(chunk.await.map_err(|error| match error {
                warpweft_tensor::Error::Invalid { reason, .. } => {
                    Error::damaged(&file.path, format!("the weight {name}: {reason}"))
                }
                other => other.into(),
            })?);
            if cfg!(target_family = "wasm")
                && self.loaded.fetch_add(len, Relaxed) % PACE_BYTES + len >= PACE_BYTES
            {
                target.device.synchronize_async().await?;
            }
        }
        Ok(chunks)
    }

    /// The rows of several weights as one matrix. Each comes with its name, its rows and its precision.
    pub(crate) async fn matrix(
        &self,
        parts: &[(String, usize, Precision)],
        columns: usize,
    ) -> Result<Weights> {
        let mut chunks = Vec::new();
        for (name, rows, precision) in parts {
            chunks.extend(self.chunks(name, &[*rows, columns], *precision).await?);
        }
        self.prepare(move || Weights::cat(&chunks)).await
    }

    /// The weight `name`, in f32. No size of `shape` is 0.
    pub(crate) async fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        let (chunks, shape) = (self.chunks(name, shape, Precision::Stored).await?, shape.to_vec());
        self.prepare(move || Weights::cat(&chunks)?.to_tensor()?.reshape(shape)?.contiguous()?.eval()).await
    }

    /// The `weight` of `module`, of `shape`, and its `bias`.
    pub(crate) async fn pair(&self, module: &str, shape: &[usize]) -> Result<(Tensor, Tensor)> {
        Ok((
            self.tensor(&format!("{module}.weight"), shape).await?,
            self.tensor(&format!("{module}.bias"), &shape[..1]).await?,
        ))
    }
}
