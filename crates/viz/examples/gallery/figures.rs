//! The gallery's figures.

use warpweft_expr::{self as expr, Axis, Camera, Evaluator, Formula, Inputs, Shape, Surface};
use warpweft_viz::*;

use super::data::{Noise, clusters, galaxy, hills, readings, square};

type Make = fn() -> Figure<'static>;

pub(crate) const ALL: &[(&str, Make)] = &[
    ("density", density),
    ("heatmap", heatmap),
    ("markers", markers),
    ("categories", categories),
    ("lines", lines),
    ("histogram", histogram),
    ("scales", scales),
    ("field", field),
    ("curves", curves),
    ("solid", solid),
    ("subplots", subplots),
];

fn density() -> Figure<'static> {
    let [x, y] = galaxy(2_000_000);
    let stars =
        Scatter::new(x, y).colormap(Colormap::named("inferno").unwrap().part(0.12, 1.0)).theme(Theme::Dark);
    stars
        .x_limits(-10.0, 10.0)
        .y_limits(-7.0, 7.0)
        .title("Two million points")
        .x_label("x (kpc)")
        .y_label("y (kpc)")
        .build()
}

fn heatmap() -> Figure<'static> {
    let heights =
        square(1000, 3.0, |x, y| if (x - 2.1).hypot(y - 2.0) < 0.4 { f64::NAN } else { hills(x, y) });
    let map = Heatmap::new(heights, 1000, 1000).extent(-3.0, 3.0, -3.0, 3.0).equal_aspect(true).contours(12);
    map.title("Contours, and a hole in the data")
        .x_label("east (km)")
        .y_label("north (km)")
        .color_label("height (m)")
        .build()
}

fn markers() -> Figure<'static> {
    let mut noise = Noise(3);
    let mass: Vec<f64> = (0..400).map(|_| 10f64.powf(5.0 * noise.uniform() - 2.0)).collect();
    let warmth = noise.normals(mass.len(), 37.0, 1.5);
    let rate: Vec<f64> = mass
        .iter()
        .zip(&warmth)
        .map(|(m, t)| 3.4 * m.powf(0.75) * (0.25 * (t - 37.0) + 0.15 * noise.normal()).exp())
        .collect();
    let law = Line::new(vec![3.4 * 0.01f64.powf(0.75), 3.4 * 1000f64.powf(0.75)]).x(vec![0.01, 1000.0]);
    let points = Scatter::new(mass, rate)
        .values(warmth)
        .color_label("temperature (°C)")
        .x_scale(AxisScale::Log)
        .y_scale(AxisScale::Log);
    let points =
        points.title("Markers coloured by value").x_label("mass (kg)").y_label("power (W)").grid_lines(true);
    points.build().layer(law.color(Color::rgb(214, 39, 40)).label("mass to the power ¾"))
}

fn categories() -> Figure<'static> {
    let (x, y, kind) =
        clusters(600_000, &[[-1.5, 1.0, 0.7], [1.6, 1.2, 0.45], [0.0, -0.6, 1.0], [2.4, -1.6, 0.3]]);
    Scatter::new(x, y)
        .categories(kind, ["alpha", "beta", "gamma", "delta"])
        .title("Categories mix where they meet")
        .build()
}

fn lines() -> Figure<'static> {
    const WEEK: usize = 7 * 86400;
    let seconds: Vec<i64> = (0..WEEK as i64).map(|second| 1_709_510_400 + second).collect();
    let (mut roof, mut cellar) = (readings(WEEK, 4, 21.0), readings(WEEK, 5, 12.0));
    roof[230_000..262_000].fill(f32::NAN);
    cellar[410_000] += 7.0;
    let both = Line::new(roof)
        .label("roof")
        .series(cellar)
        .label("cellar")
        .x(seconds)
        .x_scale(AxisScale::Time(TimeUnit::Seconds));
    both.title("A reading each second: one gap, and one spike")
        .y_label("temperature (°C)")
        .size(800, 440)
        .build()
}

fn histogram() -> Figure<'static> {
    let mut noise = Noise(6);
    let mut times = |len, mean, deviation| {
        noise.normals(len, mean, deviation).into_iter().map(f64::exp).collect::<Vec<_>>()
    };
    let (cached, cold) = (times(300_000, 1.2, 0.45), times(120_000, 3.0, 0.6));
    let first =
        Histogram::new(cached).label("cached").bins(80).x_scale(AxisScale::Log).x_label("latency (ms)");
    first
        .title("Histograms share their bins")
        .size(800, 440)
        .build()
        .layer(Histogram::new(cold).bins(80).label("cold"))
}

fn scales() -> Figure<'static> {
    let charges = square(300, 2.0, |x, y| {
        1.0 / (x - 0.7).hypot(y - 0.31).powi(2) - 0.4 / (x + 0.8).hypot(y + 0.4).powi(2)
    });
    let (signed, sizes) = (
        Buffer::from(charges.clone()),
        Buffer::from(charges.iter().map(|charge| charge.abs()).collect::<Vec<_>>()),
    );
    let map = |data: &Buffer<f32>, scale, name, title| {
        Heatmap::new(data, 300, 300).color_scale(scale).colormap(Colormap::named(name).unwrap()).title(title)
    };
    let panels = [
        map(&sizes, ColorScale::Log, "magma", "Log").color_limits(0.01, None),
        map(&sizes, ColorScale::Equalized, "cividis", "Equalised"),
        map(&signed, ColorScale::SymLog(0.1), "coolwarm", "Symmetric log").color_limits(-100.0, 100.0),
        map(&signed, ColorScale::Diverging(0.0), "RdBu_r", "Diverging").color_limits(-2.0, 5.0),
    ];
    Figure::grid(2, 2, panels).size(800, 640)
}

fn field() -> Figure<'static> {
    let formula =
        "sin(3 * hypot(x - 1, y)) / (1 + hypot(x - 1, y)) + sin(3 * hypot(x + 1, y)) / (1 + hypot(x + 1, y))";
    let waves = Field::new(move |samples| {
        let view = samples.view();
        let ([left, right], [bottom, top]) = (view.x().limits(), view.y().limits());
        let across = Inputs::new().axis("x", Axis::centers(left..right, view.width().into()));
        let grid = across.axis("y", Axis::centers(top..bottom, view.height().into()));
        Ok(Evaluator::new(&Formula::parse(formula)?, samples.gpu())?.run(&grid)?.into_buffer())
    });
    waves
        .color_scale(ColorScale::Diverging(0.0))
        .contours([0.0])
        .x_limits(-6.0, 6.0)
        .y_limits(-4.5, 4.5)
        .title("A formula as a field")
        .build()
}

fn plane(samples: &Samples) -> expr::View {
    let ([left, right], [bottom, top]) = (samples.view().x().limits(), samples.view().y().limits());
    expr::View::new(samples.view().width(), samples.view().height()).x(left, right).y(bottom, top)
}

pub(crate) fn curve(equation: &'static str) -> Curve<'static> {
    Curve::new(move |samples| {
        let picture = expr::Curve::new(plane(samples)).reach(samples.reach());
        Ok(Shape::new(&Formula::parse(equation)?, samples.gpu())?.render(&picture)?)
    })
}

fn curves() -> Figure<'static> {
    let region = "max(hypot(x + 3, y - 2) - 1.5, 1.2 - hypot(x + 2.4, y - 2.4))";
    let moon = Mask::new(move |samples| {
        Ok(Shape::new(&Formula::parse(region)?, samples.gpu())?.render(&expr::Mask::new(plane(samples)))?)
    });
    let figure = moon
        .label("a shape")
        .x_limits(-6.0, 6.0)
        .y_limits(-4.0, 4.0)
        .grid_lines(true)
        .title("Shapes and equations")
        .build();
    let equations = ["y = tan(x)", "y = floor(x)", "y^2 = x^3 - 2x + 1"];
    equations.into_iter().fold(figure, |figure, equation| figure.layer(curve(equation).label(equation)))
}

fn solid() -> Figure<'static> {
    const EYE: [f64; 3] = [2.2, 1.7, 3.0];
    let formula =
        "((sin(6x) * cos(6y) + sin(6y) * cos(6z) + sin(6z) * cos(6x)) / 0.4)^2 + (x^2 + y^2 + z^2)^12 - 1";
    let gyroid = Solid::new(move |samples| {
        let camera = Camera::perspective(EYE, [0.0; 3], 30.0).depths(3.0, 5.2);
        let picture = Surface::new(camera, samples.view().width(), samples.view().height()).steps(160);
        Ok(Shape::new(&Formula::parse(formula)?, samples.gpu())?.render(&picture)?)
    });
    gyroid
        .seen_from(EYE, [0.0; 3], [0.0, 1.0, 0.0])
        .color(Color::rgb(235, 150, 60))
        .title("A gyroid in a ball")
        .size(400, 400)
        .build()
}

fn subplots() -> Figure<'static> {
    let (x, y, kind) = clusters(240, &[[1.0, 2.0, 0.5], [3.0, 3.2, 0.6], [4.0, 1.0, 0.4]]);
    let turns = |wave: fn(f64) -> f64| {
        (0..2000)
            .map(|step| wave(f64::from(step) * 0.02) * (-f64::from(step) / 900.0).exp())
            .collect::<Vec<_>>()
    };
    let mut noise = Noise(7);
    let dice: Vec<u8> = (0..5000).map(|_| (0..3).map(|_| 1 + (6.0 * noise.uniform()) as u8).sum()).collect();
    let table: Vec<i32> = (0..36).map(|cell| (cell / 6 + 1) * (cell % 6 + 1) % 7).collect();
    let panels: [Figure; 6] = [
        Scatter::new(x, y).categories(kind, ["a", "b", "c"]).title("Markers").into(),
        Line::new(turns(|t| (1.5 * t).sin())).x(turns(f64::cos)).title("A path").into(),
        Histogram::new(dice).title("Three dice").into(),
        Contours::new(square(60, 3.0, hills), 60, 60).extent(-3.0, 3.0, -3.0, 3.0).title("Contours").into(),
        Heatmap::new(table, 6, 6).title("Products modulo 7").into(),
        Line::new(turns(f64::cos).iter().map(|y| 1e9 + 1e-3 * y).collect::<Vec<_>>())
            .title("A small change")
            .y_label("Hz")
            .into(),
    ];
    Figure::grid(2, 3, panels).title("Subplots").size(1080, 640)
}
