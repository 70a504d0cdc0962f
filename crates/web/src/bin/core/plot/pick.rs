//! What lies under a pointer.

use warpweft_runtime::js::object;
use warpweft_viz::{Figure, Grid, View};
use warpweft_web::failure::Result;
use wasm_bindgen::JsValue;

use super::describe::Kind;

/// Up to this many points are told apart. More are told by the pixel.
const MOST_POINTS: usize = 100_000;
/// How near a point must be, in pixels before the pixel scale.
const REACH: f64 = 12.0;

/// A copy on the host of what one picture shows.
pub(super) enum Shown {
    /// Each point's x, y and value.
    Points(Vec<(f64, f64, Option<f64>)>),
    Grid(Option<Grid>),
}

impl Shown {
    pub(super) async fn read(kind: &Kind, figure: Figure<'static>) -> Result<Self> {
        Ok(match kind {
            Kind::Points { x, y, values } if y.len() <= MOST_POINTS => {
                let mut columns = Vec::new();
                for column in [x.as_ref(), Some(y), values.as_ref()] {
                    columns.push(if let Some(column) = column { column.read().await? } else { Vec::new() });
                }
                let at = |column: usize, index: usize| columns[column].get(index).copied();
                let point = |index| (at(0, index).unwrap_or(index as f64), columns[1][index], at(2, index));
                Self::Points((0..y.len()).map(point).collect())
            }
            Kind::Points { .. } | Kind::Cells => {
                Self::Grid(figure.keep_grids(true).render_async().await?.report().grid().cloned())
            }
            Kind::Shape | Kind::Solid(_) => Self::Grid(None),
        })
    }

    pub(super) fn at(&self, view: &View, pixel: [f64; 2], pixel_scale: f64) -> JsValue {
        let [x, y] = view.to_data(pixel);
        let found = |x: f64, y: f64, value: Option<f64>, index: Option<usize>| {
            let value = value.filter(|value| !value.is_nan());
            object([("x", x.into()), ("y", y.into()), ("value", value.into()), ("index", index.into())])
        };
        match self {
            Self::Points(points) => {
                let away = |&(x, y, _): &(f64, f64, _)| {
                    let [column, row] = view.to_pixel([x, y]);
                    (column - pixel[0]).hypot(row - pixel[1])
                };
                let near =
                    points.iter().map(away).enumerate().filter(|(_, away)| *away <= REACH * pixel_scale);
                match near.min_by(|a, b| a.1.total_cmp(&b.1)) {
                    Some((index, _)) => found(points[index].0, points[index].1, points[index].2, Some(index)),
                    None => found(x, y, None, None),
                }
            }
            Self::Grid(grid) => found(x, y, grid.as_ref().and_then(|grid| cell(grid, view, pixel)), None),
        }
    }
}

fn cell(grid: &Grid, view: &View, pixel: [f64; 2]) -> Option<f64> {
    let along = |axis: usize, side: u32, cells: usize| {
        ((pixel[axis] - f64::from(view.corner()[axis])) / f64::from(side) * cells as f64) as usize
    };
    let index = match *grid.shape() {
        [_] => grid.edges().partition_point(|&edge| edge <= view.to_data(pixel)[0]).checked_sub(1)?,
        // A sorted line has four rows, of which the last is each column's greatest sample.
        [4, columns] if view.height() != 4 => 3 * columns + along(0, view.width(), columns),
        [rows, columns] => along(1, view.height(), rows) * columns + along(0, view.width(), columns),
        _ => return None,
    };
    grid.values().get(index).copied()
}
