//! From the object that describes a plot to a figure.

use warpweft_expr::{self as expr, Axis, Evaluator, Inputs, Shape};
use warpweft_viz::{
    AxisScale, BoxError, Color, ColorScale, Colormap, Curve, Field, Figure, Heatmap, Histogram, Line, Mask,
    Reduce, Samples, Scatter, Theme, TimeUnit,
};
use warpweft_web::{
    argument::{Options, argument, entries},
    failure::{Failure, Result},
};
use wasm_bindgen::JsValue;

use super::{column::Column, solid::Solid};
use crate::{device::Device, formula::Formula};

/// What there is to know of a plot besides its figure.
pub(super) enum Kind {
    /// Its x, if it has any, its y, and the values that colour it.
    Points {
        x: Option<Column>,
        y: Column,
        values: Option<Column>,
    },
    /// Numbers on a grid, or in bins.
    Cells,
    /// A curve or a region, on axes of one scale.
    Shape,
    Solid(Solid),
}

/// A formula, and the values of its parameters.
struct Function(expr::Formula, Vec<(String, f64)>);

impl Function {
    fn read(device: &Device, options: &mut Options) -> Result<Self> {
        let formula = match options.raw("formula") {
            text if text.is_string() => device.formula(text, JsValue::UNDEFINED)?,
            other => argument::<Formula>("plot", "formula", &other)?,
        };
        let number =
            |(name, value): (String, JsValue)| argument("plot", &name, &value).map(|value| (name, value));
        let parameters = entries("plot", "parameters", &options.raw("parameters"))?.into_iter().map(number);
        Ok(Self(formula.inner, parameters.collect::<Result<_>>()?))
    }

    fn shape(device: &Device, options: &mut Options) -> Result<Shape> {
        let Self(formula, parameters) = Self::read(device, options)?;
        let mut shape = Shape::new(&formula, device.inner.as_gpu())?;
        parameters.iter().try_for_each(|(name, value)| shape.set(name, *value).map(drop))?;
        Ok(shape)
    }
}

fn plane(samples: &Samples) -> expr::View {
    let view = samples.view();
    let ([left, right], [bottom, top]) = (view.x().limits(), view.y().limits());
    expr::View::new(view.width(), view.height()).x(left, right).y(bottom, top)
}

fn field(device: &Device, Function(formula, parameters): Function) -> Result<Field<'static>> {
    let evaluator = Evaluator::new(&formula, device.inner.as_gpu())?;
    let inputs =
        parameters.iter().fold(Inputs::new(), |inputs, (name, value)| inputs.parameter(name, *value as f32));
    Ok(Field::new(move |samples| -> std::result::Result<_, BoxError> {
        let view = samples.view();
        let ([left, right], [bottom, top]) = (view.x().limits(), view.y().limits());
        let inputs = (inputs.clone())
            .axis("x", Axis::centers(left..right, view.width().into()))
            .axis("y", Axis::centers(top..bottom, view.height().into()));
        Ok(evaluator.run(&inputs)?.into_buffer())
    }))
}

pub(super) fn color(options: &mut Options, name: &'static str) -> Result<Option<Color>> {
    Ok(options.get::<String>(name)?.map(|text| text.parse()).transpose()?)
}

/// The builders share these methods, but no trait.
macro_rules! inked {
    ($options:expr, $plot:expr) => {
        color($options, "color")?.into_iter().fold($plot, |plot, color| plot.color(color))
    };
}

macro_rules! colored {
    ($options:expr, $plot:expr) => {{
        let scales =
            [("linear", ColorScale::Linear), ("log", ColorScale::Log), ("equalized", ColorScale::Equalized)];
        let map = $options.get::<String>("colormap")?.map(|name| Colormap::named(&name)).transpose()?;
        let plot = map.into_iter().fold($plot, |plot, map| plot.colormap(map));
        let plot = $options
            .choice("colorScale", &scales)?
            .into_iter()
            .fold(plot, |plot, scale| plot.color_scale(scale));
        let plot = $options
            .apply(plot, "colorLimits", |plot, [low, high]: [f64; 2]| plot.color_limits(low, high))?;
        $options.apply(plot, "colorLabel", |plot, label: String| plot.color_label(label))?
    }};
}

fn reduce(options: &mut Options) -> Result<Option<Reduce>> {
    options.choice(
        "reduce",
        &[("sum", Reduce::Sum), ("mean", Reduce::Mean), ("min", Reduce::Min), ("max", Reduce::Max)],
    )
}

type Reader = fn(&Device, &mut Options) -> Result<(Figure<'static>, Kind)>;

const KINDS: [(&str, Reader); 8] = [
    ("scatter", |_, it| {
        let (x, y, values) = (Column::need(it, "x")?, Column::need(it, "y")?, Column::get(it, "values")?);
        let plot =
            values.iter().fold(Scatter::new(x.data(), y.data()), |plot, values| plot.values(values.data()));
        let plot = reduce(it)?.into_iter().fold(inked!(it, plot), Scatter::reduce);
        Ok((colored!(it, plot).build(), Kind::Points { x: Some(x), y, values }))
    }),
    ("line", |_, it| {
        let (x, y) = (Column::get(it, "x")?, Column::need(it, "y")?);
        let plot = x.iter().fold(Line::new(y.data()), |plot, x| plot.x(x.data()));
        Ok((inked!(it, plot).build(), Kind::Points { x, y, values: None }))
    }),
    ("histogram", |_, it| {
        let plot = Histogram::new(Column::need(it, "values")?.data());
        let plot = it.apply(plot, "bins", Histogram::bins)?;
        Ok((inked!(it, plot).build(), Kind::Cells))
    }),
    ("heatmap", |_, it| {
        let values = Column::need(it, "values")?;
        let Some([rows, columns]) = it.get::<[usize; 2]>("shape")?.or(values.shape[..].try_into().ok())
        else {
            return Err(Failure::new(format!(
                "plot: a heatmap needs two axes or a `shape`, not {:?}",
                values.shape
            )));
        };
        let plot = reduce(it)?.into_iter().fold(Heatmap::new(values.data(), rows, columns), Heatmap::reduce);
        Ok((colored!(it, plot).build(), Kind::Cells))
    }),
    ("field", |device, it| {
        let plot = field(device, Function::read(device, it)?)?;
        let plot = it.apply(plot, "contours", |plot, levels: usize| plot.contours(levels))?;
        Ok((colored!(it, plot).build(), Kind::Cells))
    }),
    ("curve", |device, it| {
        let shape = Function::shape(device, it)?;
        let plot = Curve::new(move |samples| {
            Ok(shape.render(&expr::Curve::new(plane(samples)).reach(samples.reach()))?)
        });
        Ok((inked!(it, plot).line_width(2.0).grid_lines(true).build(), Kind::Shape))
    }),
    ("region", |device, it| {
        let shape = Function::shape(device, it)?;
        let plot = Mask::new(move |samples| Ok(shape.render(&expr::Mask::new(plane(samples)))?));
        Ok((inked!(it, plot).build(), Kind::Shape))
    }),
    ("solid", |device, it| Ok((Figure::new(), Kind::Solid(Solid::read(Function::shape(device, it)?, it)?)))),
];

/// The figure with all but its limits, which change.
pub(super) fn figure(device: &Device, it: &mut Options) -> Result<(Figure<'static>, Kind)> {
    let read = it.choice("kind", &KINDS)?.ok_or_else(|| Failure::new("plot: `kind` must be given"))?;
    let (mut figure, kind) = read(device, it)?;
    figure = it.apply(figure, "title", |figure, text: String| figure.title(text))?;
    figure = it.apply(figure, "xLabel", |figure, text: String| figure.x_label(text))?;
    figure = it.apply(figure, "yLabel", |figure, text: String| figure.y_label(text))?;
    if matches!(kind, Kind::Points { .. }) {
        let scales = [
            ("linear", AxisScale::Linear),
            ("log", AxisScale::Log),
            ("time", AxisScale::Time(TimeUnit::Seconds)),
        ];
        figure = it.choice("xScale", &scales)?.into_iter().fold(figure, Figure::x_scale);
        figure = it.choice("yScale", &scales)?.into_iter().fold(figure, Figure::y_scale);
    }
    figure = it
        .choice("theme", &[("light", Theme::Light), ("dark", Theme::Dark)])?
        .into_iter()
        .fold(figure, Figure::theme);
    figure = color(it, "background")?.into_iter().fold(figure, Figure::background);
    // A browser's CPU path cannot stand in for data that only the GPU has, and would hide a lost device.
    Ok((figure.gpu(device.inner.as_gpu()).fallback(false), kind))
}
