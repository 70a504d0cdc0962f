//! The results of an evaluation.

use std::sync::Arc;

use warpweft_runtime::Buffer;

use super::Real;
use crate::{Error, Result};

/// Every output at every point: one buffer, with a row for each output. It is where it was computed.
#[derive(Clone, Debug)]
pub struct Outputs<T: Real = f32> {
    pub(super) buffer: Buffer<T>,
    pub(super) names: Arc<[String]>,
}

impl<T: Real> Outputs<T> {
    /// The number of points, which is the length of each row.
    pub fn points(&self) -> u64 {
        self.buffer.len().checked_div(self.names.len() as u64).unwrap_or(0)
    }

    /// The row of the first output called `name`, such as `value` or `d/dx`. Nothing is copied.
    ///
    /// # Errors
    /// If there is no such output. The message suggests the nearest.
    pub fn get(&self, name: &str) -> Result<Buffer<T>> {
        let row = self.names.iter().position(|output| output == name);
        self.row(row.ok_or_else(|| Error::unknown("output", name, &self.names))?)
    }

    /// The row at `index`. Nothing is copied.
    ///
    /// # Errors
    /// If there are not so many outputs.
    pub fn row(&self, index: usize) -> Result<Buffer<T>> {
        if index >= self.names.len() {
            return Err(Error::Invalid(format!(
                "there is no row {index} among {} outputs",
                self.names.len()
            )));
        }
        let start = index as u64 * self.points();
        Ok(self.buffer.slice(start..start + self.points())?)
    }

    /// All the rows, one after another.
    pub fn into_buffer(self) -> Buffer<T> {
        self.buffer
    }
}
