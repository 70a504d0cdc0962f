//! Gives columns their decimal mark and their order of dates, from the cells of the sample.

use super::layout::Layout;
use crate::table::column::{Column, Convention, Readings};

const DECIMAL: usize = Convention::Decimal as usize;
const DATES: usize = Convention::Dates as usize;

/// For each convention, the sides that some of the cells must be on.
fn evidence<'a>(cells: impl Iterator<Item = &'a str>) -> [[bool; 2]; 2] {
    let mut seen = [[false; 2]; 2];
    for readings in cells.filter(|cell| cell.contains(['.', ',', '/', '-'])).filter_map(Readings::of) {
        if let Some(side) = readings.side() {
            seen[readings.0 as usize][side] = true;
        }
    }
    seen
}

fn only_side(seen: [bool; 2]) -> Option<usize> {
    (seen[0] != seen[1]).then_some(usize::from(seen[1]))
}

/// A column follows its own cells, or else the others'. Their decimal mark needs support, since `1.1` may be a
/// chapter, `15.01` a day and `1,2` a list.
pub(super) fn settle(layout: &Layout, columns: &mut [Column]) {
    let all = || layout.sample.iter().flat_map(|row| &row.cells).map(String::as_str);
    let whole_file = evidence(all());
    let with_both_marks = evidence(all().filter(|cell| cell.contains('.') && cell.contains(',')))[DECIMAL];
    // A spreadsheet writes commas between cells where it writes decimal points, and else semicolons.
    let by_delimiter = b",;".iter().position(|&delimiter| delimiter == layout.dialect.delimiter);
    for column in columns {
        let index = column.index;
        let cells = || layout.sample.iter().map(|row| row.cell(index));
        let own = evidence(cells());
        let dates = if own[DATES] == [false; 2] { whole_file[DATES] } else { own[DATES] };
        column.sides[DATES] = column.sides[DATES].or(only_side(dates));
        if column.sides[DECIMAL].is_none() && own[DECIMAL] == [false; 2] {
            let has = |mark| cells().any(|cell| cell.contains(mark));
            let side = only_side(whole_file[DECIMAL]).filter(|&side| {
                with_both_marks[side] || by_delimiter == Some(side) || side == 1 && has(',') && !has('.')
            });
            column.sides[DECIMAL] = side;
            column.guesses_mark = side.is_some_and(|side| !with_both_marks[side]);
        }
        column.sides[DECIMAL] = column.sides[DECIMAL].or(only_side(own[DECIMAL]));
        column.trusts_point = by_delimiter != Some(1) && !whole_file[DECIMAL][1];
    }
}
