//! `warpweft tour`: real work on built-in input, each answer checked against plain f64 arithmetic.
//!
//! A step is a function from the [`Tour`] to a [`Row`] of the table. A crate joins the tour with a module of
//! steps and their lines in [`STEPS`].

mod check;
mod files;
mod formulas;
mod input;
mod kernel;
mod plots;
mod primitives;
mod table;
mod tensors;
mod timing;

use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use warpweft_runtime::{AdapterKind, internal::Bytes};
use warpweft_tensor::Device;

use self::input::Matrix;
use self::table::Row;
use crate::device::Choice;
use crate::output::note;

/// Gives no row if it needs a GPU and has none.
type Step = fn(&Tour<'_>) -> Result<Option<Row>>;

const STEPS: &[(&str, Step)] = &[
    ("f32 matmul + bias + GELU", tensors::matmul_f32),
    ("f16 matmul + bias + GELU", tensors::matmul_f16),
    ("7 elementwise ops, fused", tensors::elementwise),
    ("sum of squares by row", tensors::reduction),
    ("softmax", tensors::softmax),
    ("attention", tensors::attention),
    ("running sum", primitives::scan),
    ("stable sort", primitives::sort),
    ("a typed formula's slope", formulas::slope),
    ("your own WGSL: a blur", kernel::blur),
    ("plot: tensors as points", plots::scatter),
    ("plot: a formula's output", plots::heatmap),
    ("safetensors round trip", files::safetensors),
    (".npy round trip", files::npy),
];

#[derive(clap::Args)]
#[command(after_help = "Examples:\n  warpweft tour\n  warpweft --device gpu tour --out results")]
pub(crate) struct Arguments {
    /// Keep the plots and the other files that the tour writes in this folder
    #[arg(short, long, visible_alias = "output", value_name = "DIR")]
    out: Option<PathBuf>,
}

/// What every step may use.
struct Tour<'a> {
    device: Device,
    /// The side of the square matrices: a power of two, and at least 64.
    side: usize,
    a: Matrix,
    b: Matrix,
    /// Where to write files.
    folder: &'a Path,
}

pub(crate) fn run(arguments: &Arguments, device: Choice, out: &mut impl Write) -> Result<()> {
    let device = device.open()?;
    let Some(folder) = &arguments.out else {
        let scratch = tempfile::tempdir().context("cannot make a temporary folder; name one with --out")?;
        Tour::new(device, scratch.path())?.run(out)?;
        note("to keep the plots and the other files, name a folder with --out DIR");
        return Ok(());
    };
    std::fs::create_dir_all(folder)
        .with_context(|| format!("cannot make the folder {}", folder.display()))?;
    Tour::new(device, folder)?.run(out)?;
    note(format_args!("the plots and the other files are in {}", folder.display()));
    Ok(())
}

/// A size that keeps `device` busy, yet lets the whole tour end in a few seconds.
fn side_for(device: &Device) -> usize {
    let Some(gpu) = device.as_gpu() else { return 1024 };
    let mut side = match gpu.info().kind {
        AdapterKind::Discrete => 4096,
        AdapterKind::Software => 256,
        _ => 2048,
    };
    let room = gpu.capabilities().max_binding_bytes.min(gpu.memory_budget() / 8);
    while side > 64 && (side * side * size_of::<f32>()) as u64 > room {
        side /= 2;
    }
    side
}

impl<'a> Tour<'a> {
    fn new(device: Device, folder: &'a Path) -> Result<Self> {
        let side = side_for(&device);
        let (a, b) = (Matrix::random(side, 1, &device)?, Matrix::random(side, 2, &device)?);
        Ok(Self { device, side, a, b, folder })
    }

    fn run(&self, out: &mut impl Write) -> Result<()> {
        match self.device.as_gpu() {
            Some(_) => writeln!(out, "Warpweft on {}\n", self.device)?,
            None => writeln!(out, "Warpweft on the CPU\n")?,
        }
        table::header(out)?;
        let (mut wrong, mut left_out) = (Vec::new(), Vec::new());
        for &(name, step) in STEPS {
            let Some(row) = step(self).context(name)? else {
                left_out.push(name);
                continue;
            };
            row.write(name, out)?;
            wrong.extend((!row.check.passed()).then_some(name));
        }
        ensure!(wrong.is_empty(), "{} gave wrong answers in: {}", self.device, wrong.join("; "));

        writeln!(out, "\nEvery answer is right. Errors are relative, against f64 arithmetic on samples.")?;
        if let Some(stats) = self.device.as_gpu().map(|gpu| gpu.stats()) {
            writeln!(
                out,
                "Compiled {} shaders in {:.1?}, which the times leave out. Peak GPU memory: {}.",
                stats.pipelines.created,
                stats.pipelines.compile_time,
                Bytes(stats.memory.peak_reserved)
            )?;
        }
        if !left_out.is_empty() {
            let names = left_out.join("; ");
            note(format_args!("these steps need a GPU, or `--device gpu` and a software driver: {names}"));
        }
        if cfg!(debug_assertions) {
            note("this is a debug build; for real timings, build with --release");
        }
        Ok(())
    }
}
