//! Arrays as the columns of a table.

use anyhow::{Result, bail, ensure};

use super::Array;

const MAX_COLUMNS: usize = 1 << 20;
/// How many elements of an array are read at a time, unless one row has more.
const CHUNK: usize = 1 << 18;

#[derive(Clone)]
pub(in crate::plot) struct Columns {
    pub(super) names: Vec<String>,
    /// Either one array whose rows hold all the columns, or an array for each.
    arrays: Vec<Array>,
    /// Whether the names are the columns' indices.
    pub(super) is_numbered: bool,
}

impl Columns {
    pub(super) fn of_array(array: Array) -> Result<Self> {
        let width = match array.squeezed(1)[..] {
            [] | [_] if array.shape.len() != 2 => 1,
            // A lone row is a point or two if it is short, and else a series that kept a batch axis.
            [len] if array.shape[0] == 1 && (2..=4).contains(&len) => len,
            [_] => 1,
            [_, width @ 1..=MAX_COLUMNS] => width,
            _ => bail!(
                "an array of shape {:?} is no table, which has one axis, or two with 1 to {MAX_COLUMNS} columns",
                array.shape
            ),
        };
        let names = (0..width).map(|index| index.to_string()).collect();
        Ok(Self { names, arrays: vec![array], is_numbered: true })
    }

    /// Each array, whatever its shape, is one column.
    pub(in crate::plot) fn named(arrays: Vec<(String, Array)>) -> Self {
        let (names, arrays) = arrays.into_iter().unzip();
        Self { names, arrays, is_numbered: false }
    }

    /// The array that holds a column, and the column's place in a row of it.
    fn place(&self, column: usize) -> (usize, usize) {
        if self.is_numbered { (0, column) } else { (column, 0) }
    }

    fn width(&self) -> usize {
        self.names.len() / self.arrays.len()
    }

    /// How many rows the `chosen` columns have.
    pub(in crate::plot) fn len(&self, chosen: &[usize]) -> Result<usize> {
        let len = |column: usize| self.arrays[self.place(column).0].len() / self.width();
        let first = chosen.first().copied().unwrap_or(0);
        for &other in chosen {
            let [a, b] = [first, other].map(|column| &self.names[column]);
            ensure!(
                len(first) == len(other),
                "{a:?} has {} values, but {b:?} has {}",
                len(first),
                len(other)
            );
        }
        Ok(len(first))
    }

    /// The `chosen` columns, some rows at a time.
    pub(in crate::plot) fn chunks<'a>(
        &'a self,
        chosen: &'a [usize],
    ) -> Result<impl Iterator<Item = Result<Vec<Vec<f64>>>> + 'a> {
        let (rows, width) = (self.len(chosen)?, self.width());
        let step = (CHUNK / width).max(1);
        Ok((0..rows).step_by(step).map(move |start| {
            let (mut held, mut bytes) = (None, Vec::new());
            let read = |&column: &usize| {
                let (array, place) = self.place(column);
                if held.replace(array) != Some(array) {
                    bytes = self.arrays[array].read(start * width..rows.min(start + step) * width)?;
                }
                self.arrays[array].widen(&bytes, place, width)
            };
            chosen.iter().map(read).collect()
        }))
    }
}
