//! Drawing points.

use warpweft_runtime::Buffer;

use super::{
    color::Key,
    stage::{Drawn, Stage, read},
    study::Subject,
};
use crate::{
    Color, ColorScale, Data, Error, Grid, Reduce, Result, Theme,
    bins::Bins,
    data::on_host,
    error::require,
    painter::{Mapping, Pass, Points, Shading},
    plots::{Cloud, MAX_PIXELS, Tint},
};

/// The most points that are markers by default, and at all.
const USUAL_MARKERS: u64 = 10_000;
const MAX_MARKERS: u64 = 200_000;
/// With fewer points than this, a density's bins are larger.
const SPARSE: u64 = 100_000;

/// The columns of `cloud`, if it is drawn as markers.
pub(super) fn as_markers<'f>(cloud: &Cloud, subject: &Subject<'f>) -> Result<Option<Vec<Data<'f>>>> {
    let most = match cloud.markers {
        Some(true) => MAX_MARKERS,
        None if cloud.reduce.is_none() && cloud.bin_size.is_none() => USUAL_MARKERS,
        _ => return Ok(None),
    };
    let too_many = || {
        require!(
            cloud.markers.is_none(),
            "at most {MAX_MARKERS} points can be markers; draw more as a density"
        );
        Ok(None)
    };
    let columns = subject.layer.columns().0;
    if subject.rows.is_some_and(|rows| rows > most) {
        return too_many();
    }
    if cloud.x.len().is_some() {
        return Ok(Some(columns.into_iter().cloned().collect()));
    }
    let (mut copies, mut is_full) = (vec![Vec::new(); columns.len()], false);
    let gathered = on_host(&columns, |start, run| {
        is_full = start + run[0].len as u64 > most;
        require!(!is_full, "enough");
        copies
            .iter_mut()
            .zip(run)
            .for_each(|(copy, column)| copy.extend((0..column.len).map(|row| column.get(row))));
        Ok(())
    });
    match gathered {
        Err(Error::Invalid(_)) if is_full => too_many(),
        rows => subject.check_rows(rows?).map(|()| Some(copies.into_iter().map(Data::from).collect())),
    }
}

/// Entry `index` is the layer's colour `index`, or its last.
fn table(subject: &Subject) -> [u32; 256] {
    std::array::from_fn(|index| subject.colors[index.min(subject.colors.len() - 1)].word())
}

pub(super) async fn draw(stage: &mut Stage<'_>, subject: &Subject<'_>, cloud: &Cloud<'_>) -> Result<Drawn> {
    let columns = subject
        .markers
        .as_ref()
        .map_or_else(|| subject.layer.columns().0, |columns| columns.iter().collect());
    let points = Points {
        x: columns[0],
        y: Some(columns[1]),
        values: columns.get(2).copied(),
        categories: cloud.tint.names().len() as u32,
    };
    if subject.markers.is_none() {
        return density(stage, subject, cloud, &points).await;
    }
    let mut drawn = markers(stage, subject, cloud, &points).await?;
    if stage.keeps_grids() {
        drawn.grid = Some(pixel_grid(stage, &points, cloud.reduce()).await?);
    }
    Ok(drawn)
}

async fn markers(
    stage: &mut Stage<'_>,
    subject: &Subject<'_>,
    cloud: &Cloud<'_>,
    points: &Points<'_>,
) -> Result<Drawn> {
    let len = points.x.len().unwrap_or(0);
    let size = cloud.style.width.unwrap_or((6.0 * (300.0 / len as f32).powf(0.2)).clamp(2.5, 6.0));
    let Pass { result: (marks, values), masked, .. } =
        stage.painter.dots(points, len, &stage.view, size * stage.look.scale / 2.0)?;
    let opacity = cloud.coloring.opacity.unwrap_or(if len <= 500 || subject.is_mapped { 1.0 } else { 0.7 });
    let missing = cloud.coloring.missing.unwrap_or(stage.look.theme.missing());
    let (key, marks) = if subject.is_mapped {
        let key = Key::new(stage, subject, &cloud.coloring, &values, (ColorScale::Linear, ""), false)?;
        let marks = stage.painter.tint(marks, &values, &key.shading(missing, opacity))?;
        (Some(key), marks)
    } else {
        // On this scale a category's number is its place in the table.
        let spread = &stage.painter.spread(&values, ColorScale::Linear, [Some(-0.5), Some(255.5)])?;
        (
            None,
            stage.painter.tint(
                marks,
                &values,
                &Shading { spread, table: &table(subject), missing, opacity, categories: 0 },
            )?,
        )
    };
    stage.marks(&marks, opacity).await?;
    Ok(Drawn { masked: stage.masked(&masked)?, key, grid: None })
}

fn tally(stage: &mut Stage, points: &Points, bins: &[Bins; 2], reduce: Reduce) -> Result<Pass<Buffer<f64>>> {
    let (columns, rows, planes) = (bins[0].count, bins[1].count, points.categories.max(1));
    require!(
        u64::from(columns * rows) * u64::from(planes) <= MAX_PIXELS,
        "{planes} categories over {columns}x{rows} bins are more than {MAX_PIXELS} counts"
    );
    stage.painter.tally(points, bins, reduce)
}

async fn grid(values: &Data<'_>, points: &Points<'_>, bins: &[Bins; 2], reduce: Reduce) -> Result<Grid> {
    let mut values = read(values).await?;
    if reduce == Reduce::Count {
        values.iter_mut().for_each(|count| *count = count.max(0.0));
    }
    let shape = [points.categories, bins[1].count, bins[0].count].map(|len| len as usize);
    Ok(Grid::new(&shape[usize::from(points.categories == 0)..], values))
}

/// The reduction of `points` in each pixel.
pub(super) async fn pixel_grid(stage: &mut Stage<'_>, points: &Points<'_>, reduce: Reduce) -> Result<Grid> {
    let bins = Bins::over(&stage.view, 1);
    grid(&tally(stage, points, &bins, reduce)?.result.into(), points, &bins, reduce).await
}

async fn density(
    stage: &mut Stage<'_>,
    subject: &Subject<'_>,
    cloud: &Cloud<'_>,
    points: &Points<'_>,
) -> Result<Drawn> {
    let coarseness = if subject.rows.is_some_and(|rows| rows < SPARSE) { 2.0 } else { 1.0 };
    let usual = if stage.settings.bare == Some(true) {
        1
    } else {
        (coarseness * stage.look.scale).round().max(1.0) as u32
    };
    let (side, reduce, area) = (cloud.bin_size.unwrap_or(usual), cloud.reduce(), stage.view.area);
    let bins = Bins::over(&stage.view, side);
    let Pass { result, rows, masked } = tally(stage, points, &bins, reduce)?;
    subject.check_rows(rows)?;
    let values = Data::from(result);

    // Each pixel shows the bin under its centre.
    let [columns, rows] = [0, 1].map(|axis| {
        let (pixels, count) = (u64::from(area.size()[axis]), u64::from(bins[axis].count));
        (0..pixels).map(|pixel| ((2 * pixel + 1) * count / (2 * pixels)) as u32).collect::<Vec<_>>()
    });
    let mapping = Mapping { columns: &columns, rows: &rows, size: bins.map(|bins| bins.count as usize) };
    let (missing, opacity) =
        (cloud.coloring.missing.unwrap_or(Color::TRANSPARENT), cloud.coloring.opacity.unwrap_or(1.0));
    let mut key = None;
    if subject.is_mapped {
        let per = if side == 1 { "points per pixel" } else { "points per bin" };
        let usual = if reduce == Reduce::Count { (ColorScale::Log, per) } else { (ColorScale::Linear, "") };
        let key = key.insert(Key::new(stage, subject, &cloud.coloring, &values, usual, false)?);
        key.is_whole = reduce == Reduce::Count;
        // The dark end of viridis would hide lone points on a dark background.
        if stage.look.theme == Theme::Dark && key.map == Default::default() && cloud.coloring.map.is_none() {
            key.map = key.map.part(0.2, 1.0);
        }
        let shading = key.shading(missing, opacity);
        stage.dense(area, |painter, area| painter.shade(area, &values, &mapping, &shading)).await?;
    } else {
        // Points of one colour are one category.
        let categories = if matches!(cloud.tint, Tint::Nothing) { 1 } else { points.categories };
        let spread = &stage.painter.spread(&values, ColorScale::Log, [Some(1.0), None])?;
        let shading = Shading { spread, table: &table(subject), missing, opacity, categories };
        stage.dense(area, |painter, area| painter.shade(area, &values, &mapping, &shading)).await?;
    }
    let grid = if stage.keeps_grids() { Some(grid(&values, points, &bins, reduce).await?) } else { None };
    Ok(Drawn { masked: stage.masked(&masked)?, key, grid })
}
