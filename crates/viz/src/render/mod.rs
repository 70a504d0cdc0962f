//! From a figure to a picture: survey the data, settle the limits, lay out, reduce and paint each layer, and letter.
//!
//! One flow serves both paths. It is async so that it can wait for a GPU in a browser, and so that the figures of a batch
//! can take turns at each read.

mod bars;
mod cells;
mod cloud;
mod color;
mod limits;
mod series;
mod shape;
mod stage;
mod study;
mod survey;

use warpweft_runtime::Error as RuntimeError;

use self::{
    stage::{Drawn, Stage},
    study::Study,
};
use crate::{
    Encoded, Error, Figure, Format, Image, LayerReport, PanelReport, Report, Result,
    cpu::{Canvas, Cpu},
    engine,
    figure::Sheet,
    gpu::Device,
    layout::{Item, Layout, Look, stamp},
    output::Svg,
    painter::{Painter, Pixels},
    view::Area,
};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Target {
    Host,
    Texture,
    Svg,
}

pub(crate) enum Picture {
    Pixels(Pixels),
    Svg(String),
}

impl Picture {
    /// Of any target but SVG.
    pub(crate) fn into_pixels(self) -> Pixels {
        let Self::Pixels(pixels) = self else { unreachable!("only an SVG has no pixels") };
        pixels
    }
}

pub(crate) async fn image(figure: &Figure<'_>) -> Result<Image> {
    let sheet = figure.sheet()?;
    let (picture, report) = render(&sheet, Target::Host).await?;
    let pixels = picture.into_pixels().read()?.get().await?;
    Ok(Image { pixels, size: sheet.size, pixel_scale: sheet.settings.pixel_scale.unwrap_or(1.0), report })
}

pub(crate) async fn encoded(figure: &Figure<'_>, format: Format) -> Result<Encoded> {
    if format == Format::Png {
        let mut image = image(figure).await?;
        let report = std::mem::take(&mut image.report);
        return Ok(Encoded { report, ..image.png() });
    }
    let (Picture::Svg(text), report) = render(&figure.sheet()?, Target::Svg).await? else {
        unreachable!("it was asked for")
    };
    Ok(Encoded { bytes: text.into_bytes(), report })
}

/// Whether the CPU might succeed where a GPU failed so. A sampler's error may be the device's in disguise.
fn is_the_gpus(error: &Error) -> bool {
    match error {
        Error::Runtime(RuntimeError::Fault(_) | RuntimeError::Invalid(_) | RuntimeError::Setting(_)) => false,
        error => matches!(error, Error::Runtime(_) | Error::Sampler(_)),
    }
}

pub(crate) async fn render(sheet: &Sheet<'_>, target: Target) -> Result<(Picture, Report)> {
    let failure = match engine::choose(sheet).await {
        Ok(None) => return attempt(sheet, target, &mut Cpu::default()).await,
        Ok(Some(gpu)) => match attempt(sheet, target, &mut Device::new(&gpu)?).await {
            Err(error @ Error::Runtime(RuntimeError::DeviceLost(_))) => {
                engine::forget(&gpu);
                error
            }
            Err(error) => error,
            done => return done,
        },
        Err(error) => error.into(),
    };
    if !is_the_gpus(&failure) || sheet.settings.fallback == Some(false) {
        return Err(failure);
    }
    let (picture, report) = attempt(sheet, target, &mut Cpu::default()).await?;
    Ok((picture, Report { fallback: Some(failure.to_string()), ..report }))
}

fn letter(
    painter: &mut dyn Painter,
    svg: Option<&mut Svg>,
    items: &[Item],
    size: [u32; 2],
    look: &Look,
) -> Result<()> {
    match svg {
        Some(svg) => svg.items(items, &look.font),
        None if items.is_empty() => {}
        None => {
            let (marks, atlas) = stamp(items, &look.font);
            painter.marks(Area::whole(size), &marks.into(), &atlas, 1.0)?;
        }
    }
    Ok(())
}

async fn attempt(sheet: &Sheet<'_>, target: Target, painter: &mut dyn Painter) -> Result<(Picture, Report)> {
    let Sheet { settings, size, .. } = sheet;
    let look = Look {
        font: settings.font.clone().unwrap_or_default(),
        theme: settings.theme.unwrap_or_default(),
        scale: settings.pixel_scale.unwrap_or(1.0),
    };
    let studies = Study::all(&sheet.panels, painter, &look).await?;
    let dresses = studies.iter().map(Study::dress).collect::<Result<Vec<_>>>()?;
    let layout = Layout::new(&dresses, sheet.shape, settings.title.as_deref().unwrap_or(""), *size, &look);

    let background = settings.background.unwrap_or(look.theme.background());
    let mut svg = (target == Target::Svg).then(|| Svg::new(*size, look.scale, background));
    if svg.is_none() {
        painter.begin(*size, background)?;
    }
    let under: Vec<Item> = layout.frames.iter().flat_map(|frame| frame.under.clone()).collect();
    letter(painter, svg.as_mut(), &under, *size, &look)?;
    let mut drawn: Vec<Vec<Drawn>> = Vec::new();
    for (study, frame) in studies.iter().zip(&layout.frames) {
        let mut stage = Stage {
            painter: &mut *painter,
            svg: svg.as_mut(),
            view: frame.view,
            look: &look,
            settings: &study.panel.settings,
            reports: target != Target::Texture,
            has_bars: !frame.slots.is_empty(),
        };
        drawn.push(stage.draw(study).await?);
    }

    // The host letters a picture that it reads, so that the pixels and the colour ranges come in one wait.
    let coming = if target == Target::Host { Some(painter.finish()?.read()?) } else { None };
    let mut report = Report { gpu: painter.gpu().map(|gpu| gpu.info().name.clone()), ..Report::default() };
    let mut over = layout.heading.clone();
    for (drawn, frame) in drawn.into_iter().zip(&layout.frames) {
        over.extend_from_slice(&frame.over);
        let (mut slots, mut layers) = (frame.slots.iter(), Vec::<LayerReport>::new());
        for layer in drawn {
            layers.push(layer.settle(&mut slots, &layout.look, &mut over, &mut report.remarks).await?);
        }
        report.panels.push(PanelReport { view: frame.view, layers });
    }
    report.remarks.extend(remarks_on_text(&layout, &over));

    let picture = if let Some(pixels) = coming {
        let (mut canvas, (marks, atlas)) =
            (Canvas { pixels: pixels.get().await?, width: size[0] as usize }, stamp(&over, &look.font));
        canvas.marks(Area::whole(*size), &marks, &atlas, 1.0);
        Picture::Pixels(Pixels::Host(canvas.pixels))
    } else {
        letter(painter, svg.as_mut(), &over, *size, &look)?;
        svg.map_or_else(|| painter.finish().map(Picture::Pixels), |svg| Ok(Picture::Svg(svg.finish())))?
    };
    Ok((picture, report))
}

fn remarks_on_text(layout: &Layout, items: &[Item]) -> impl Iterator<Item = String> {
    let lines = items
        .iter()
        .filter_map(|item| if let Item::Text(text) = item { Some(text.line.as_str()) } else { None });
    let lacking: String = layout.look.font.lacks(&lines.collect::<String>()).into_iter().take(12).collect();
    let cramped = layout
        .is_cramped
        .then(|| "the picture is too small for text and axes, so it shows the data alone".into());
    cramped.into_iter().chain((!lacking.is_empty()).then(|| format!("the font has no glyph for {lacking:?}")))
}
