//! The cases that render `prospero.vm` of the Fidget repository, which is not ours to ship.

use std::{cell::RefCell, rc::Rc, time::Instant};

use warpweft_expr::{Formula, Mask, Shape, View, internal::Tuning};
use warpweft_tensor::Device;

use crate::{Case, Failure};

const PATH_VARIABLE: &str = "WARPWEFT_PROSPERO";
const CHECKED_PIXELS: usize = 4099;
/// Nearer to zero than this, rounding decides a pixel.
const EDGE: f64 = 1e-5;
/// The pixels of a 1024 image whose centres Fidget finds inside, and how many of them rounding decides.
const INSIDE_1024: (usize, usize) = (132_816, 8);

/// Why the case of this name cannot run here, if it needs a file that nobody has named.
pub(crate) fn missing_input(case: &str) -> Option<String> {
    (case.starts_with("prospero") && std::env::var_os(PATH_VARIABLE).is_none())
        .then(|| format!("set {PATH_VARIABLE} to the path of Fidget's prospero.vm"))
}

fn read() -> Result<Formula, Failure> {
    let path = std::env::var(PATH_VARIABLE).map_err(|error| format!("{PATH_VARIABLE}: {error}"))?;
    let text = std::fs::read_to_string(&path).map_err(|error| format!("cannot read {path}: {error}"))?;
    Ok(Formula::parse_vm(&text)?)
}

/// Holds pixels spread over the mask to the formula in f64, and the 1024 image to Fidget's count.
fn check(formula: &Formula, side: usize, mask: &[f32]) -> Result<(), Failure> {
    for step in 0..CHECKED_PIXELS {
        let index = ((step as f64 * 0.618_033_988_749_895).fract() * mask.len() as f64) as usize;
        let [x, down] = [index % side, index / side].map(|at| (2 * at + 1) as f64 / side as f64 - 1.0);
        let point: Vec<f64> =
            formula.variables().iter().map(|name| if name == "x" { x } else { -down }).collect();
        let value = formula.at(&point)?[0];
        if value.abs() > EDGE && mask[index] != f32::from(value < 0.0) {
            return Err(format!("wrong output at pixel {index}").into());
        }
    }
    let inside = mask.iter().filter(|&&pixel| pixel == 1.0).count();
    if side == 1024 && inside.abs_diff(INSIDE_1024.0) > INSIDE_1024.1 {
        return Err(format!("wrong output: {inside} pixels are inside, not {}", INSIDE_1024.0).into());
    }
    Ok(())
}

/// The shape is prepared once, as the peer's is. Each run is a whole picture, left on the device.
pub(crate) fn prospero(device: &Device, side: u32) -> Result<Case, Failure> {
    let formula = read()?;
    let (shape, picture) = (Shape::new(&formula, device.as_gpu())?, Mask::new(View::new(side, side)));
    let last = Rc::new(RefCell::new(None));
    let kept = last.clone();
    let start = move || {
        kept.replace(Some(shape.render(&picture)?));
        Ok(())
    };
    let error = move || {
        let mask = last.take().ok_or("nothing was rendered")?.to_vec()?;
        check(&formula, side as usize, &mask).map(|()| 0.0)
    };
    Ok(Case::custom(device, start, error).latency())
}

/// Prints the time of `prospero.vm` with a range of tile sizes, and each one's time by kernel.
///
/// # Errors
/// Where the file cannot be read, there is no GPU, or it fails.
pub fn sweep_tiles(device: &Device) -> Result<(), Failure> {
    const SAMPLES: usize = 41;
    let gpu = device.as_gpu().ok_or("this needs a GPU")?;
    let shape = Shape::new(&read()?, gpu)?;
    // The first times should not be of a GPU that is waking, nor lack a shader.
    let start = Instant::now();
    while !Shape::warm_up(gpu)? || start.elapsed().as_secs_f64() < 0.4 {
        shape.render(&Mask::new(View::new(1024, 1024)))?;
        gpu.synchronize()?;
    }
    let small: &[&[u32]] =
        &[&[64, 16], &[64], &[32], &[64, 32], &[128, 32], &[128, 16], &[128, 64, 32], &[256, 32]];
    let large: &[&[u32]] =
        &[&[256, 64], &[128], &[256, 128], &[256, 32], &[512, 128], &[512, 64], &[512, 128, 32]];
    for (side, choices) in [(1024, small), (4096, large)] {
        for (tiles, large_levels) in
            choices.iter().flat_map(|tiles| (1..=tiles.len().min(2)).map(move |n| (tiles, n)))
        {
            let tuning =
                Tuning { tiles: Some(tiles.to_vec()), large_levels: Some(large_levels), ..Tuning::default() };
            let (shape, picture) = (shape.tuned(tuning)?, Mask::new(View::new(side, side)));
            let inside = shape.render(&picture)?.to_vec()?.iter().filter(|&&pixel| pixel == 1.0).count();
            let mut times = Vec::with_capacity(SAMPLES);
            for _ in 0..SAMPLES {
                let start = Instant::now();
                shape.render(&picture)?;
                let recording = start.elapsed();
                gpu.synchronize()?;
                times.push((start.elapsed(), recording));
            }
            times.sort_unstable();
            let ((time, recording), profiler) = (times[SAMPLES / 2], gpu.profiler()?);
            shape.render(&picture)?;
            println!(
                "{side} {tiles:?}, {large_levels} large: {time:.0?}, {recording:.0?} to record, {inside} inside"
            );
            println!("{}", profiler.finish()?);
        }
    }
    Ok(())
}
