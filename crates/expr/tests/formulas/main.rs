//! The tests of formulas, in one binary so that they link once.

mod backends;
mod ops;
mod points;
mod programs;
mod shaders;
