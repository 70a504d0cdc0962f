//! The tests of formulas, in one binary so that they link once.

mod backends;
mod curves;
mod intervals;
mod language;
mod ops;
mod points;
mod programs;
mod shapes;
mod surfaces;
mod symbolic;
