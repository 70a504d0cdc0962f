//! The cases of plots. Each run makes a whole picture, with its limits and colour range found from the data.

use std::{cell::RefCell, f32::consts::TAU, io::Cursor, rc::Rc};

use warpweft_tensor::{
    Device,
    runtime::wgpu31::{self, wgpu},
};
use warpweft_viz::{
    Batch, Buffer, Colormap, Encoded, Engine, Figure, Format, Gpu, Heatmap, Histogram, Line, Scatter,
    wgpu31::draw,
};

use crate::{Case, Failure};

const SIDE: usize = 2000;
const POINTS: usize = 100_000_000;
const SCREEN: [u32; 2] = [1920, 1080];

/// Where a picture is drawn, and where its data starts.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Way {
    Gpu,
    /// Each run opens a device and builds its pipelines.
    ColdGpu,
    Resident,
    Cpu,
    /// A plain loop on one thread, as one would write without this crate.
    Scalar,
}

fn engine(device: &Device, way: Way) -> Engine {
    device.as_gpu().filter(|_| way != Way::Cpu).into()
}

fn normals(len: usize, seed: u64) -> Vec<f32> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let pair = |_| {
        let (radius, (sine, cosine)) =
            ((-2.0 * (1.0 - rng.f64()).ln()).sqrt() as f32, (TAU * rng.f32()).sin_cos());
        [radius * sine, radius * cosine]
    };
    (0..len / 2).flat_map(pair).collect()
}

/// Waves under noise, as `plot_peer.py` makes them.
fn matrix(side: usize, seed: u64) -> Vec<f32> {
    let wave = |cell: usize| (cell as f32 * 12.0 / side as f32).sin();
    normals(side * side, seed)
        .iter()
        .enumerate()
        .map(|(cell, noise)| wave(cell % side) * wave(cell / side) + 0.1 * noise)
        .collect()
}

/// A case that keeps what each run makes, for `error` to look at.
fn keeping<T: 'static>(
    device: &Device,
    run: impl Fn() -> Result<T, Failure> + 'static,
    error: impl Fn(T) -> Result<f64, Failure> + 'static,
) -> Case {
    let last = Rc::new(RefCell::new(None));
    let kept = last.clone();
    let start = move || {
        kept.take();
        run().map(|made| drop(kept.replace(Some(made))))
    };
    Case::custom(device, start, move || error(last.take().ok_or("nothing was made")?)).latency()
}

/// The number of each value's colour.
fn color_numbers(values: &[f32]) -> impl Iterator<Item = usize> {
    let (low, high) =
        values.iter().fold((f32::MAX, f32::MIN), |(low, high), &value| (low.min(value), high.max(value)));
    values.iter().map(move |value| (((value - low) / (high - low) * 256.0) as usize).min(255))
}

pub(crate) fn heatmap_host(device: &Device, way: Way) -> Result<Case, Failure> {
    let values: Rc<[f32]> = matrix(SIDE, 1).into();
    let table: [[u8; 4]; 256] = std::array::from_fn(|index| {
        let color = Colormap::default().at(index as f64 / 255.0);
        [color.r, color.g, color.b, color.a]
    });
    let checked = values.clone();
    // The share of pixels that are more than a step from a plain loop's.
    let error = move |rgba: &[u8]| {
        let is_wrong = |(pixel, number): &(&[u8], usize)| {
            !table[number.saturating_sub(1)..256.min(number + 2)].iter().any(|near| near == pixel)
        };
        rgba.chunks(4).zip(color_numbers(&checked)).filter(is_wrong).count() as f64 / checked.len() as f64
    };
    if way == Way::Scalar {
        let run = move || Ok(color_numbers(&values).map(|number| table[number]).collect::<Vec<_>>());
        return Ok(keeping(device, run, move |pixels| Ok(error(pixels.as_flattened()))));
    }
    let resident = device
        .as_gpu()
        .filter(|_| way == Way::Resident)
        .map(|gpu| Buffer::upload(gpu, &values))
        .transpose()?;
    let engine = engine(device, way);
    let run = move || {
        let plot = resident
            .as_ref()
            .map_or(Heatmap::new(&values[..], SIDE, SIDE), |buffer| Heatmap::new(buffer, SIDE, SIDE));
        let engine = if way == Way::ColdGpu { Engine::On(Gpu::open()?) } else { engine.clone() };
        Ok(plot.bare(true).size(SIDE as u32, SIDE as u32).gpu(engine).fallback(false).build().render()?)
    };
    let case = keeping(device, run, move |image| Ok(error(image.rgba()))).tolerance(0.0);
    Ok(if way == Way::ColdGpu { case.samples(5) } else { case })
}

/// The largest difference between a file's bytes and those of the other path's picture, over 255.
fn file_error(file: &Encoded, figure: &Figure) -> Result<f64, Failure> {
    let expected = figure.clone().gpu(file.report().gpu.is_none()).fallback(true).render()?;
    let mut decoder = png::Decoder::new(Cursor::new(file.bytes()));
    decoder.set_transformations(png::Transformations::ALPHA);
    let mut found = vec![0; expected.rgba().len()];
    decoder.read_info()?.next_frame(&mut found)?;
    Ok(f64::from(found.iter().zip(expected.rgba()).map(|(a, b)| a.abs_diff(*b)).max().unwrap_or(0)) / 255.0)
}

/// A step of viridis.
const FILE_TOLERANCE: f64 = 3.5 / 255.0;

pub(crate) fn heatmap_png(device: &Device, way: Way) -> Result<Case, Failure> {
    let (values, engine) = (Rc::<[f32]>::from(matrix(SIDE, 1)), engine(device, way));
    let checked = values.clone();
    let run = move || {
        Ok(Heatmap::new(&values[..], SIDE, SIDE)
            .gpu(engine.clone())
            .fallback(false)
            .build()
            .encode(Format::Png)?)
    };
    let error = move |file| file_error(&file, &Heatmap::new(&checked[..], SIDE, SIDE).build());
    Ok(keeping(device, run, error).tolerance(FILE_TOLERANCE))
}

/// Heatmaps of 256×256, and scatters, lines and histograms of 100,000 points, by turns.
fn report_figures<'a>(columns: &'a [Vec<f32>], engine: &Engine) -> Vec<Figure<'a>> {
    let figure = |(index, values)| -> Figure {
        let plot: Figure = match index % 4 {
            0 => Heatmap::new(values, 256, 256).into(),
            1 => Scatter::new(values, &columns[index + 2]).into(),
            2 => Line::new(values).into(),
            _ => Histogram::new(values).into(),
        };
        plot.title(format!("Run {index}")).x_label("x").gpu(engine.clone()).fallback(false).size(800, 600)
    };
    columns.iter().enumerate().map(figure).collect()
}

fn walk(steps: Vec<f32>) -> Vec<f32> {
    let mut place = 0.0;
    let step = |step: f32| {
        place += f64::from(step);
        place as f32
    };
    steps.into_iter().map(step).collect()
}

pub(crate) fn batch_png(device: &Device, way: Way, together: bool) -> Result<Case, Failure> {
    let column = |index: u64| match index % 4 {
        0 => matrix(256, index),
        2 => walk(normals(100_000, index)),
        _ => normals(100_000, index),
    };
    let (columns, engine) = ((0..64).map(column).collect::<Rc<[_]>>(), engine(device, way));
    let checked = columns.clone();
    let run = move || {
        let figures = report_figures(&columns, &engine).into_iter();
        Ok(match together {
            true => figures.fold(Batch::new(), Batch::add).render_all(800, 600)?,
            false => figures.map(|figure| figure.encode(Format::Png)).collect::<Result<_, _>>()?,
        })
    };
    let error = move |files: Vec<Encoded>| {
        let figures = report_figures(&checked, &Engine::Cpu);
        files
            .iter()
            .zip(&figures)
            .try_fold(0f64, |worst, (file, figure)| Ok(worst.max(file_error(file, figure)?)))
    };
    Ok(keeping(device, run, error).tolerance(FILE_TOLERANCE).samples(11))
}

/// Draws `figure` to a texture, or with no GPU to the host. `error` judges its grid.
fn on_screen(
    device: &Device,
    gpu: Option<&Gpu>,
    figure: Figure<'static>,
    error: impl Fn(&[f64]) -> f64 + 'static,
) -> Case {
    let figure = figure.bare(true).size(SCREEN[0], SCREEN[1]).gpu(gpu).fallback(false);
    let target = gpu.map(|gpu| {
        let texture = wgpu31::device(gpu).create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d { width: SCREEN[0], height: SCREEN[1], depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: wgpu::TextureFormat::Rgba8Unorm,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        (gpu.clone(), texture)
    });
    let checked = figure.clone().keep_grids(true);
    let start = move || match &target {
        Some((gpu, texture)) => Ok(draw(&figure, gpu, texture, None).map(drop)?),
        None => Ok(figure.render().map(drop)?),
    };
    let error = move || Ok(error(checked.render()?.report().grid().ok_or("there is no grid")?.values()));
    Case::custom(device, start, error).latency().tolerance(0.0)
}

fn placed(gpu: Option<&Gpu>, values: Vec<f32>) -> Result<Buffer<f32>, Failure> {
    Ok(match gpu {
        Some(gpu) => Buffer::upload(gpu, &values)?,
        None => values.into(),
    })
}

pub(crate) fn scatter(device: &Device, way: Way) -> Result<Case, Failure> {
    let (gpu, columns) =
        (device.as_gpu().filter(|_| way != Way::Cpu), [2, 3].map(|seed| normals(POINTS, seed)));
    // The counts of the columns of pixels, by a search of NumPy's edges.
    let (low, high) = columns[0]
        .iter()
        .fold((f64::MAX, f64::MIN), |(low, high), &x| (low.min(x.into()), high.max(x.into())));
    let edges: Vec<f64> =
        (1..SCREEN[0]).map(|edge| f64::from(edge) * ((high - low) / f64::from(SCREEN[0])) + low).collect();
    let mut expected = vec![0.0; SCREEN[0] as usize];
    columns[0].iter().for_each(|&x| expected[edges.partition_point(|&edge| edge <= x.into())] += 1.0);
    let error = move |counts: &[f64]| {
        let miss = |(column, expected): (usize, &f64)| {
            (counts[column..].iter().step_by(SCREEN[0] as usize).sum::<f64>() - expected).abs()
        };
        expected.iter().enumerate().map(miss).sum::<f64>() / POINTS as f64
    };
    let [x, y] = columns.map(|column| placed(gpu, column));
    Ok(on_screen(device, gpu, Scatter::new(x?, y?).build(), error).samples(if gpu.is_some() {
        31
    } else {
        7
    }))
}

pub(crate) fn line(device: &Device, way: Way) -> Result<Case, Failure> {
    let (gpu, samples, width) =
        (device.as_gpu().filter(|_| way != Way::Cpu), walk(normals(POINTS, 4)), SCREEN[0] as usize);
    let first =
        |column: usize| if column == width { POINTS } else { (column * (POINTS - 1)).div_ceil(width) };
    let peak = |column: usize| {
        f64::from(samples[first(column)..first(column + 1)].iter().copied().fold(f32::MIN, f32::max))
    };
    let expected: Vec<f64> = (0..width).map(peak).collect();
    let error = move |rows: &[f64]| {
        rows[3 * width..].iter().zip(&expected).filter(|(found, expected)| found != expected).count() as f64
    };
    Ok(on_screen(device, gpu, Line::new(placed(gpu, samples)?).build(), error))
}
