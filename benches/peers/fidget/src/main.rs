//! Times one benchmark case on fidget-wgpu and prints the result as a JSON line.
//!
//! `peer-fidget --list` names the cases and `peer-fidget CASE` runs one, on the file that `WARPWEFT_PROSPERO`
//! names. `--small` after the name shrinks the image enough to check this program on a software driver.

use std::error::Error;
use std::fs::File;
use std::time::Instant;

use fidget_core::{Context, render::ImageSize, shape::EzShape, vm::VmShape};
use fidget_wgpu::{Gpu, RenderShape, pixel};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const CASES: [(&str, u32); 2] = [("prospero_1024", 1024), ("prospero_4096", 4096)];
const PATH_VARIABLE: &str = "WARPWEFT_PROSPERO";

const SAMPLES: usize = 31;
const WARM_UP_SECONDS: f64 = 0.4;
const CHECKED_PIXELS: usize = 4099;
/// Nearer to zero than this, rounding decides a pixel.
const EDGE: f32 = 1e-5;

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let names = CASES.map(|(name, _)| name);
    let (case, shrink) = match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--list"] => {
            println!("{}", names.join("\n"));
            return Ok(());
        }
        [case] => (case, 1),
        [case, "--small"] => (case, 8),
        _ => return Err("usage: peer-fidget --list | CASE [--small]".into()),
    };
    let Some((_, side)) = CASES.into_iter().find(|&(name, _)| name == case) else {
        return Err(format!("no case is named {case}; the cases are {}", names.join(", ")).into());
    };
    let path = std::env::var(PATH_VARIABLE)
        .map_err(|_| format!("set {PATH_VARIABLE} to the path of Fidget's prospero.vm"))?;
    let file = File::open(&path).map_err(|error| format!("cannot read {path}: {error}"))?;
    let (context, root) = Context::from_text(file)?;
    let seconds = measure(&VmShape::new(&context, root)?, side / shrink)?;
    println!(
        r#"{{"case": "{case}", "impl": "fidget_wgpu", "seconds": {seconds:e}, "error": 0, "repetitions": 1, "version": "0.5"}}"#
    );
    Ok(())
}

/// The median time of one picture, waited for and left on the GPU. The shape and the buffers are made once.
fn measure(shape: &VmShape, side: u32) -> Result<f64> {
    let gpu = pollster::block_on(Gpu::init())?;
    let (renderer, uploaded) = (pixel::Context::new(&gpu), RenderShape::new(shape)?);
    let mut workspace = renderer.workspace();
    let config = pixel::RenderConfig::from_size(ImageSize::new(side, side));

    let image = renderer.run(&uploaded, &mut workspace, &mut gpu.read_buffer("image"), config)?;
    check(shape, side as usize, |index| image[index].inside())?;

    let mut sample = || -> Result<f64> {
        let start = Instant::now();
        renderer.submit(&uploaded, &mut workspace, &config)?;
        gpu.device.poll(wgpu::PollType::wait_indefinitely())?;
        Ok(start.elapsed().as_secs_f64())
    };
    let warming = Instant::now();
    while warming.elapsed().as_secs_f64() < WARM_UP_SECONDS {
        sample()?;
    }
    let mut times = (0..SAMPLES).map(|_| sample()).collect::<Result<Vec<_>>>()?;
    times.sort_by(f64::total_cmp);
    Ok(times[SAMPLES / 2])
}

/// Holds pixels spread over the image to Fidget's evaluator on the CPU.
fn check(shape: &VmShape, side: usize, inside: impl Fn(usize) -> bool) -> Result<()> {
    let (tape, mut evaluator, half) = (shape.ez_point_tape(), VmShape::new_point_eval(), side as f32 / 2.0);
    for step in 0..CHECKED_PIXELS {
        let index = ((step as f64 * 0.618_033_988_749_895).fract() * (side * side) as f64) as usize;
        let (column, row) = ((index % side) as f32, (index / side) as f32);
        let (value, _) = evaluator.eval(&tape, (column - half) / half, (half - 1.0 - row) / half, 0.0)?;
        if value.abs() > EDGE && (value < 0.0) != inside(index) {
            return Err(format!("wrong output at column {column}, row {row}").into());
        }
    }
    Ok(())
}
