//! Colouring values, and painting on the canvas.

use warpweft_primitives::Sort;
use warpweft_runtime::{
    Buffer,
    internal::{Launch, binding_lead},
};
use warpweft_shaders::viz::{self as shaders, MarksParams, ShadeParams};

use super::{Device, feed::MOST_ROWS, groups, line::axes, params};
use crate::{
    ColorScale, Data, Result, View,
    data::runs,
    painter::{Inking, Mapping, Mark, Pass, Points, Shading, Spread},
    view::Area,
};

/// The most marks in a dispatch, so that none runs for long.
const MARKS: u64 = 16384;

pub(super) fn dots(
    device: &mut Device,
    points: &Points,
    len: u64,
    view: &View,
    radius: f32,
) -> Result<Pass<(Buffer<Mark>, Data<'static>)>> {
    let (marks, values, masked) =
        (device.scratch(len as usize)?, device.scratch::<f64>(len as usize)?, device.scratch(1)?);
    let [left, top, ..] = view.area.edges();
    let rows = device.feed(&points.columns(), MOST_ROWS, &mut |device, start, columns| {
        let [xs, ys, vs] = [0, 1, columns.len() - 1].map(|index| &columns[index]);
        let mut launch = Launch::default();
        launch
            .read(&xs.buffer)
            .read(&ys.buffer)
            .read(&vs.buffer)
            .update(&marks)
            .update(&values)
            .update(&masked);
        launch.params(&[xs.params, ys.params, vs.params]).params(&axes(view)).params(&shaders::DotsParams {
            first: start as u32,
            len: xs.len,
            valued: points.values.is_some().into(),
            categories: points.categories,
            radius,
            left,
            top,
        });
        Ok(launch.run(&device.gpu, &shaders::Dots, xs.len.div_ceil(64).into())?)
    })?;
    Ok(Pass { result: (marks, values.into()), rows, masked })
}

pub(super) fn spread(
    device: &mut Device,
    values: &Data,
    scale: ColorScale,
    limits: [Option<f64>; 2],
) -> Result<Spread> {
    let (grid, mut steps) = (device.own(values)?, Buffer::zeros(0)?);
    if grid.is_empty() {
        return Ok(Spread { scale, limits, summary: Buffer::zeros(1)?, steps });
    }
    let bound = device.bind(values, grid.len() as u32)?;
    let (summary, _) = device.summarize(&bound, scale == ColorScale::Log, false)?;
    if scale == ColorScale::Equalized {
        let (sorted, mut launch) = (device.scratch(grid.len() as usize)?, Launch::default());
        Sort::new().keys(&grid, &sorted).execute(&device.gpu)?;
        steps = device.scratch(256)?;
        launch.read(&sorted).read(&summary).write(&steps).params(&params::scale(scale, limits));
        launch.run(&device.gpu, &shaders::Quantiles, 1)?;
    }
    Ok(Spread { scale, limits, summary, steps })
}

/// Colours `area` of `target`, through `mapping` if that is the canvas, and without one if it is marks.
fn color<T>(
    device: &mut Device,
    target: &Buffer<T>,
    area: Area,
    values: &Data,
    mapping: Option<&Mapping>,
    shading: &Shading,
) -> Result<()> {
    let Shading { spread, table, missing, opacity, categories } = *shading;
    let (maps, [across, down]) =
        mapping.map_or(([&[][..]; 2], [0; 2]), |mapping| ([mapping.columns, mapping.rows], mapping.size));
    let mut launch = Launch::default();
    launch.read(&device.own(values)?).read(&spread.summary);
    if spread.steps.is_empty() {
        launch.read(&device.blank)
    } else {
        launch.read(&spread.steps)
    };
    launch.read(&device.upload(&[table, maps[0], maps[1]].concat())?).update(target);
    launch.params(&params::area(area, device.pitch)).params(&params::scale(spread.scale, spread.limits));
    launch.params(&ShadeParams {
        mapped: across as u32,
        categories,
        plane: (across * down) as u32,
        marks: mapping.is_none().into(),
        missing: missing.word(),
        opacity,
    });
    Ok(launch.run(&device.gpu, &shaders::Shade, groups(area.pixels(), 256))?)
}

pub(super) fn shade(
    device: &mut Device,
    area: Area,
    values: &Data,
    mapping: &Mapping,
    shading: &Shading,
) -> Result<()> {
    let canvas = filled_canvas(device)?;
    color(device, &canvas, area, values, Some(mapping), shading)
}

pub(super) fn tint(
    device: &mut Device,
    marks: &Buffer<Mark>,
    values: &Data,
    shading: &Shading,
) -> Result<()> {
    color(device, marks, Area::whole([marks.len() as u32, 1]), values, None, shading)
}

fn tiles(area: Area) -> u64 {
    u64::from(area.width.div_ceil(16)) * u64::from(area.height.div_ceil(16))
}

/// The canvas, with its background.
pub(super) fn filled_canvas(device: &mut Device) -> Result<Buffer<u32>> {
    if let Some(background) = device.unfilled.take() {
        let whole = Area::whole([device.pitch, (device.canvas.len() / u64::from(device.pitch)) as u32]);
        let mut launch = Launch::default();
        launch
            .read(&device.blank)
            .read(&device.blank)
            .write(&device.canvas)
            .params(&params::area(whole, device.pitch));
        launch.params(&MarksParams { clears: 1, background: background.word(), ..Default::default() });
        launch.run(&device.gpu, &shaders::Marks, tiles(whole))?;
    }
    Ok(device.canvas.clone())
}

pub(super) fn marks(
    device: &mut Device,
    area: Area,
    marks: &Buffer<Mark>,
    atlas: &[u8],
    opacity: f32,
) -> Result<()> {
    let (canvas, atlas) = (filled_canvas(device)?, device.upload(atlas)?);
    let marks = device.keep(marks.clone())?;
    for run in runs(0..marks.len(), MARKS) {
        let mut launch = Launch::default();
        launch.read(&marks).read(&atlas).update(&canvas).params(&params::area(area, device.pitch));
        launch.params(&MarksParams {
            first: run.start as u32,
            end: run.end as u32,
            opacity,
            ..Default::default()
        });
        launch.run(&device.gpu, &shaders::Marks, tiles(area))?;
    }
    Ok(())
}

pub(super) fn ink(device: &mut Device, area: Area, inking: &Inking) -> Result<()> {
    let (Inking { kind, source, samples, pen, frame }, mut launch) = (inking, Launch::default());
    launch.read(source).update(&filled_canvas(device)?).params(&params::area(area, device.pitch));
    launch.params(&shaders::InkParams {
        kind: *kind as u32,
        source_at: (binding_lead(source) / 4) as u32,
        samples: *samples,
        color: pen.color.word(),
        reach: pen.reach(),
    });
    launch.params(frame);
    Ok(launch.run(&device.gpu, &shaders::Ink, groups(area.pixels(), 256))?)
}
