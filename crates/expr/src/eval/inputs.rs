//! The values of a formula's variables.

use rustc_hash::FxHashMap;
use warpweft_runtime::Buffer;

use super::{Axis, Real};
use crate::{
    Error, Result,
    error::{listed, nearest},
};

/// The shaders number a grid's points in 32 bits.
const MAX_GRID_POINTS: u64 = u32::MAX as u64;

#[derive(Clone, Debug)]
pub(super) enum Input<T: Real> {
    Column(Buffer<T>),
    /// With the points between its samples.
    Axis(Axis, u64),
    Parameter(T),
    Cell(Buffer<T>),
}

/// Names and their values: columns, the axes of a grid, and parameters.
///
/// The points are those of the grid, or the rows of the columns; with neither there is one point. A name that is
/// given again replaces its earlier value. Names that a formula does not use are allowed, so one set of inputs
/// serves whatever is typed. Inputs of `f64` are evaluated in f64, on the CPU.
#[derive(Clone, Debug)]
#[must_use]
pub struct Inputs<T: Real = f32> {
    names: Vec<String>,
    values: Vec<Input<T>>,
    places: FxHashMap<String, usize>,
}

/// The inputs of an evaluator's variables, in its order.
pub(super) struct Bound<T: Real> {
    pub(super) variables: Vec<Input<T>>,
    pub(super) points: u64,
}

impl<T: Real> Bound<T> {
    pub(super) fn as_f32(&self) -> Option<&Bound<f32>> {
        (self as &dyn std::any::Any).downcast_ref()
    }
}

impl Inputs {
    /// No inputs yet, in f32. `Inputs::<f64>::default()` begins inputs in f64.
    pub fn new() -> Self {
        Self::default()
    }
}

impl<T: Real> Default for Inputs<T> {
    fn default() -> Self {
        Self { names: Vec::new(), values: Vec::new(), places: FxHashMap::default() }
    }
}

impl<T: Real> Inputs<T> {
    /// A value for each point, wherever the buffer's data now is. It may be a slice at any offset.
    pub fn column(self, name: &str, values: &Buffer<T>) -> Self {
        self.with(name, Input::Column(values.clone()))
    }

    /// An axis of the grid. The first that is given varies fastest, so `x` and then `y` gives an image's rows.
    pub fn axis(self, name: &str, axis: Axis) -> Self {
        self.with(name, Input::Axis(axis, 0))
    }

    /// One value for all points. A new value never means a new shader.
    pub fn parameter(self, name: &str, value: T) -> Self {
        self.with(name, Input::Parameter(value))
    }

    /// A parameter in a buffer of one element, which a kernel may compute, or you may write between the replays of a
    /// [capture](super::Evaluator::capture).
    pub fn parameter_in(self, name: &str, value: &Buffer<T>) -> Self {
        self.with(name, Input::Cell(value.clone()))
    }

    fn with(mut self, name: &str, value: Input<T>) -> Self {
        match self.places.get(name) {
            Some(&place) => self.values[place] = value,
            None => {
                self.places.insert(name.into(), self.values.len());
                self.names.push(name.into());
                self.values.push(value);
            }
        }
        self
    }

    /// Checks the inputs against each other, and finds those of `variables`.
    pub(super) fn bind(&self, variables: &[String]) -> Result<Bound<T>> {
        let invalid = |message: String| Err(Error::Invalid(message));
        let (mut values, mut grid) = (self.values.clone(), None);
        for (name, value) in self.names.iter().zip(&mut values) {
            if let Input::Axis(axis, stride) = value {
                *stride = grid.unwrap_or(1);
                grid = Some(stride.saturating_mul(axis.len));
                if !axis.is_within(T::LARGEST) {
                    return invalid(format!("the range of the axis `{name}` is not finite in {}", T::NAME));
                }
            }
        }
        if grid > Some(MAX_GRID_POINTS) {
            return invalid(format!("the grid has more than {MAX_GRID_POINTS} points"));
        }

        let mut points = grid.map(|points| (points, None));
        for (name, value) in self.names.iter().zip(&values) {
            match (value, points) {
                (Input::Column(column), None) => points = Some((column.len(), Some(name))),
                (Input::Column(column), Some((points, other))) if column.len() != points => {
                    let other = other.map_or("the grid".into(), |other| format!("`{other}`"));
                    return invalid(format!(
                        "the column `{name}` has {} values, but {other} has {points}",
                        column.len()
                    ));
                }
                (Input::Cell(cell), _) if cell.len() != 1 => {
                    return invalid(format!(
                        "the parameter `{name}` is in a buffer of {} values, not one",
                        cell.len()
                    ));
                }
                _ => {}
            }
        }

        let find = |name: &String| match self.places.get(name) {
            Some(&place) => Ok(values[place].clone()),
            None => Err(self.missing(name)),
        };
        let variables = variables.iter().map(find).collect::<Result<_>>()?;
        Ok(Bound { variables, points: points.map_or(1, |(points, _)| points) })
    }

    fn missing(&self, name: &str) -> Error {
        let hint = match nearest(name, self.names.iter().map(String::as_str)) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("the inputs are: {}", listed(&self.names)),
        };
        Error::Invalid(format!("no value is given for `{name}`; {hint}"))
    }
}
