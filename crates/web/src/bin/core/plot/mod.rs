//! A plot that is drawn, panned, zoomed and saved.

mod column;
mod describe;
mod pick;
mod solid;

use std::{cell::RefCell, rc::Rc};

use js_sys::{Array, Promise, Uint8Array};
use warpweft_runtime::{
    Gpu,
    js::object,
    wgpu31::{self, wgpu},
};
use warpweft_viz::{Figure, Format, Report, View};
use warpweft_web::{
    argument::{Options, argument},
    canvas::{Canvas, Screen},
    failure::{Failure, Result, promise},
};
use wasm_bindgen::prelude::*;

use self::{describe::Kind, pick::Shown, solid::Pose};
use crate::device::Device;

/// Left, top, right and bottom: ample, so that the data area holds still while its labels change.
const MARGINS: [f32; 4] = [60.0, 16.0, 18.0, 44.0];

/// Where a plot is seen from.
#[derive(Clone, Copy, Default)]
struct Outlook {
    x: Option<[f64; 2]>,
    y: Option<[f64; 2]>,
    pose: Pose,
}

/// A picture's pixels, and how many of them go to one of CSS.
#[derive(Clone, Copy)]
struct Size([u32; 2], f64);

impl Size {
    /// With what the options say in its place.
    fn unless(self, it: &mut Options) -> Result<Self> {
        let Self([width, height], scale) = self;
        Ok(Self(
            [it.get("width")?.unwrap_or(width), it.get("height")?.unwrap_or(height)],
            it.get("pixelScale")?.unwrap_or(scale),
        ))
    }
}

#[derive(Default)]
struct State {
    outlook: Outlook,
    /// Counts the changes of outlook, so that a picture which was begun before one does not undo it.
    moves: u64,
    /// The last picture on a canvas, moved as the outlook has since.
    drawn: Option<(View, Size)>,
    shown: Option<Rc<Shown>>,
    screen: Option<Rc<Screen>>,
}

struct Shared {
    gpu: Option<Gpu>,
    figure: Figure<'static>,
    kind: Kind,
    home: Outlook,
    state: RefCell<State>,
}

#[wasm_bindgen]
pub struct Plot(Rc<Shared>);

#[wasm_bindgen]
impl Device {
    pub fn plot(&self, description: JsValue) -> Result<Plot> {
        let ((figure, kind), home) = Options::read("plot", &description, |it| {
            Ok((
                describe::figure(self, it)?,
                Outlook { x: it.get("xLimits")?, y: it.get("yLimits")?, pose: Pose::default() },
            ))
        })?;
        let state = RefCell::new(State { outlook: home, ..State::default() });
        Ok(Plot(Rc::new(Shared { gpu: self.inner.as_gpu().cloned(), figure, kind, home, state })))
    }
}

/// Widens one of the limits, so that a unit is as long on both axes of a data area of `size`.
fn equalized(limits: [[f64; 2]; 2], size: [f64; 2]) -> [[f64; 2]; 2] {
    let spans = limits.map(|[from, to]| to - from);
    let per_pixel = (spans[0].abs() / size[0]).max(spans[1].abs() / size[1]);
    [0, 1].map(|axis| {
        [-0.5, 0.5].map(|side| {
            limits[axis][0] + spans[axis] / 2.0 + side * (per_pixel * size[axis]).copysign(spans[axis])
        })
    })
}

impl Shared {
    fn figure(&self, Size([width, height], scale): Size) -> Figure<'static> {
        let Outlook { mut x, mut y, pose } = self.state.borrow().outlook;
        let ([left, top, right, bottom], mut figure) =
            (MARGINS, self.figure.clone().size(width, height).pixel_scale(scale as f32));
        match &self.kind {
            Kind::Solid(solid) => return figure.layer(solid.layer(pose)).axes(false).equal_aspect(false),
            Kind::Shape => {
                let area = [(width, left + right), (height, top + bottom)]
                    .map(|(side, margins)| (f64::from(side) - f64::from(margins) * scale).max(1.0));
                [x, y] = equalized([x, y].map(|limits| limits.unwrap_or([-2.0, 2.0])), area).map(Some);
                figure = figure.equal_aspect(false);
            }
            Kind::Points { .. } | Kind::Cells => {}
        }
        figure = x.into_iter().fold(figure, |figure, [from, to]| figure.x_limits(from, to));
        y.into_iter()
            .fold(figure, |figure, [from, to]| figure.y_limits(from, to))
            .margins(left, top, right, bottom)
    }

    /// Nothing where the pixels must pass through the host.
    fn screen(&self, canvas: &Canvas) -> Option<(&Gpu, Rc<Screen>)> {
        let (gpu, kept) = (self.gpu.as_ref()?, &mut self.state.borrow_mut().screen);
        let screen = kept
            .take()
            .filter(|it| it.canvas == *canvas)
            .or_else(|| Screen::new(canvas, gpu).map(Rc::new))?;
        Some((gpu, kept.insert(screen).clone()))
    }

    async fn draw(&self, figure: &Figure<'static>, canvas: &Canvas, size: [u32; 2]) -> Result<Report> {
        let Some((gpu, screen)) = self.screen(canvas) else {
            let image = figure.render_async().await?;
            canvas.resize(size);
            return canvas.put(image.rgba(), image.width()).map(|()| image.report().clone());
        };
        // The canvas's own texture would expire while limits are read.
        let [width, height] = screen.checked(size)?;
        let picture = wgpu31::device(gpu).create_texture(&wgpu::TextureDescriptor {
            label: Some("plot"),
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: screen.format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
            texture_binding_view_dimension: None,
        });
        let report = warpweft_viz::wgpu31::draw_async(figure, gpu, &picture, None).await?;
        // Until then the canvas keeps its last picture.
        gpu.synchronize_async().await?;
        canvas.resize(size);
        screen.show(|encoder, frame| {
            encoder.copy_texture_to_texture(picture.as_image_copy(), frame.as_image_copy(), frame.size())
        })?;
        picture.destroy();
        Ok(report)
    }

    fn look(&self, outlook: Outlook, view: Option<View>) {
        let state = &mut *self.state.borrow_mut();
        (state.outlook, state.moves, state.shown) = (outlook, state.moves + 1, None);
        state.drawn = view.zip(state.drawn.map(|(_, size)| size));
    }

    fn drawn(&self, op: &str) -> Result<(View, Size)> {
        self.state
            .borrow()
            .drawn
            .ok_or_else(|| Failure::new(format!("{op}: draw the plot on a canvas first")))
    }

    fn moved(&self, op: &str, drag: [f64; 2], factor: f64, about: [f64; 2]) -> Result<()> {
        if !(factor > 0.0 && [drag, about, [factor; 2]].as_flattened().iter().all(|it| it.is_finite())) {
            return Err(Failure::new(format!("{op}: pixels must be finite, and a factor above 0")));
        }
        let ((view, Size([_, height], _)), pose) = (self.drawn(op)?, self.state.borrow().outlook.pose);
        let (view, pose) = (
            view.pan(drag[0], drag[1]).zoom(factor, about),
            pose.moved(drag.map(|by| by / f64::from(height)), factor),
        );
        self.look(Outlook { x: Some(view.x().limits()), y: Some(view.y().limits()), pose }, Some(view));
        Ok(())
    }
}

#[wasm_bindgen]
impl Plot {
    pub fn draw(&self, canvas: JsValue, options: JsValue) -> Promise {
        promise(|| {
            let (this, canvas) = (self.0.clone(), argument::<Canvas>("draw", "canvas", &canvas)?);
            let size = Options::read("draw", &options, |it| Size(canvas.size(), 1.0).unless(it))?;
            let (figure, moves) = (this.figure(size), this.state.borrow().moves);
            Ok(async move {
                let report = this.draw(&figure, &canvas, size.0).await?;
                let state = &mut *this.state.borrow_mut();
                if state.moves == moves || state.drawn.is_none() {
                    (state.drawn, state.shown) = (Some((report.view(), size)), None);
                }
                Ok(report.remarks)
            })
        })
    }

    pub fn encode(&self, options: JsValue) -> Promise {
        promise(|| {
            let (figure, format) = Options::read("encode", &options, |it| {
                let last = self.0.drawn("encode").map_or(Size([800, 600], 1.0), |(_, size)| size);
                let figure = self.0.figure(last.unless(it)?);
                Ok((
                    figure,
                    it.choice("format", &[("png", Format::Png), ("svg", Format::Svg)])?.unwrap_or_default(),
                ))
            })?;
            Ok(async move { Ok(Uint8Array::from(figure.encode_async(format).await?.bytes())) })
        })
    }

    pub fn pan(&self, right: JsValue, down: JsValue) -> Result<()> {
        self.0.moved(
            "pan",
            [argument("pan", "right", &right)?, argument("pan", "down", &down)?],
            1.0,
            [0.0; 2],
        )
    }

    pub fn zoom(&self, factor: JsValue, x: JsValue, y: JsValue) -> Result<()> {
        let about = [argument("zoom", "x", &x)?, argument("zoom", "y", &y)?];
        self.0.moved("zoom", [0.0; 2], argument("zoom", "factor", &factor)?, about)
    }

    pub fn reset(&self) {
        self.0.look(self.0.home, None);
    }

    #[wasm_bindgen(getter)]
    pub fn view(&self) -> JsValue {
        let pair = |limits: [f64; 2]| JsValue::from(Array::from_iter(limits.map(JsValue::from)));
        match &*self.0.state.borrow() {
            state if matches!(self.0.kind, Kind::Solid(_)) => state.outlook.pose.to_js(),
            State { drawn: Some((view, _)), .. } => {
                object([("x", pair(view.x().limits())), ("y", pair(view.y().limits()))])
            }
            _ => JsValue::UNDEFINED,
        }
    }

    #[wasm_bindgen(js_name = setView)]
    pub fn set_view(&self, view: JsValue) -> Result<()> {
        let outlook = Options::read("setView", &view, |it| match self.0.kind {
            Kind::Solid(_) => Ok(Outlook { pose: Pose::read(it)?, ..self.0.home }),
            _ => Ok(Outlook { x: Some(it.need("x")?), y: Some(it.need("y")?), ..self.0.home }),
        })?;
        self.0.look(outlook, None);
        Ok(())
    }

    pub fn pick(&self, x: JsValue, y: JsValue) -> Promise {
        promise(|| {
            let (this, pixel) = (self.0.clone(), [argument("pick", "x", &x)?, argument("pick", "y", &y)?]);
            let (view, size) = this.drawn("pick")?;
            let (figure, known, moves) =
                (this.figure(size), this.state.borrow().shown.clone(), this.state.borrow().moves);
            Ok(async move {
                if !view.contains(pixel) || matches!(this.kind, Kind::Solid(_)) {
                    return Ok(JsValue::UNDEFINED);
                }
                let shown = if let Some(shown) = known {
                    shown
                } else {
                    Rc::new(Shown::read(&this.kind, figure).await?)
                };
                let state = &mut *this.state.borrow_mut();
                if state.moves == moves {
                    state.shown = Some(shown.clone());
                }
                Ok(shown.at(&view, pixel, size.1))
            })
        })
    }
}
