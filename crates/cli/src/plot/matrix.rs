//! `plot heatmap` of an array, or of a table's numbers.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use warpweft_viz::{Heatmap, Reduce};

use super::arguments::{OfData, refuse};
use super::choice::has_row_labels;
use super::input::{Columns, Content, Input, Source, listed};
use super::rows::Rows;
use super::style::{contoured, with_sides};
use super::{Plot, gather};
use crate::output::note;

/// The columns that hold the cells: that of `--color`, or all that hold numbers.
fn cell_columns(of: &OfData, source: &Source) -> Result<Vec<usize>> {
    if let Some(name) = &of.color {
        ensure!(of.shape.is_some(), "--color needs -x and -y to place its values, or --shape to fold them");
        return Ok(vec![source.find(name)?]);
    }
    let all: Vec<usize> = (0..source.names().len()).collect();
    let samples = source.sample(&all)?;
    let (kept, left): (Vec<_>, Vec<_>) = all.into_iter().partition(|&column| {
        matches!(samples[column].content, Content::Numbers | Content::Nothing)
            && !(column == 0 && has_row_labels(source))
    });
    let left_out = listed(left.iter().map(|&column| format!("{:?}", source.names()[column])));
    ensure!(!kept.is_empty(), "no column holds numbers: there are {left_out}; see --delimiter and --header");
    if !left.is_empty() {
        note(format_args!("note: the matrix leaves out {left_out}"));
    }
    Ok(kept)
}

/// The cells, and the shape that the input gives them.
fn read(of: &OfData) -> Result<(Rows, Vec<usize>)> {
    let input = Input::open(of)?;
    match if of.color.is_some() { input } else { input.prefer_array()? } {
        Input::Array(array)
            if of.common.condition.is_none() && of.common.set.is_empty() && of.color.is_none() =>
        {
            let shape = array.squeezed(2);
            Ok((Rows::InPlace(Arc::new(Columns::named(vec![(String::new(), array)])), vec![0]), shape))
        }
        input => {
            let source = input.into_source()?;
            let columns = cell_columns(of, &source)?;
            let cells = gather::cells(of, source, &columns)?;
            let rows = cells.len()? as usize / columns.len();
            Ok((cells, vec![rows, columns.len()]))
        }
    }
}

pub(super) fn heatmap(of: &OfData) -> Result<Plot> {
    let common = &of.common;
    refuse("heatmap", &[("--by", of.by.is_some()), ("--density", of.density)])?;
    refuse("a matrix, whose axes count cells", &common.of_log_axes())?;
    let sides = common.sides([None, None], [false; 2], None)?;
    let (cells, shape) = read(of)?;
    let len = cells.len()?;
    let [rows, columns] = match (of.shape, &shape[..]) {
        (Some([rows, columns]), _) => {
            let wanted = rows as u64 * columns as u64;
            ensure!(wanted == len, "--shape {rows}x{columns} takes {wanted} numbers, but there are {len}");
            [rows, columns]
        }
        (None, &[rows, columns]) => [rows, columns],
        _ => bail!(
            "an array of shape {shape:?} is no matrix; --shape ROWSxCOLS folds its {len} numbers into one"
        ),
    };
    let map = Heatmap::new(cells.data()?.remove(0), rows, columns).reduce(of.reduce.unwrap_or(Reduce::Mean));
    Ok(with_sides(contoured!(map, common, of.color.clone()), &sides).into())
}
