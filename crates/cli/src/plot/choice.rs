//! Which columns a plot draws: those that are named, and the obvious ones for the rest.

use anyhow::{Result, bail, ensure};

use super::arguments::OfData;
use super::gather::Column;
use super::input::{Content, Sample, Source, listed};
use super::style::Side;
use crate::output::note;

/// The obvious columns are sought among the first so many.
const MOST_TRIED: usize = 32;
/// More lines than this are drawn only if they are named.
const MOST_SERIES: usize = 10;

pub(super) struct Chooser<'a> {
    of: &'a OfData,
    source: &'a Source,
    pub(super) x: Vec<usize>,
    pub(super) y: Vec<usize>,
    pub(super) color: Option<usize>,
    samples: Vec<(usize, Sample)>,
    /// The columns that no option names, if any are to be chosen.
    free: Vec<(usize, Sample)>,
}

/// Whether the first column is the row labels that pandas and R write under an empty heading.
pub(super) fn has_row_labels(source: &Source) -> bool {
    matches!(source.names(), [first, second, ..] if first == "Unnamed: 0" || first == "c1" && second != "c2")
}

impl<'a> Chooser<'a> {
    /// Finds the named columns. Unless they are `enough`, it looks at the others too.
    pub(super) fn new(of: &'a OfData, source: &'a Source, enough: bool) -> Result<Self> {
        let find = |names: &[String]| names.iter().map(|name| source.find(name)).collect::<Result<Vec<_>>>();
        let (x, y, color, by) =
            (find(&of.x)?, find(&of.y)?, find(of.color.as_slice())?, find(of.by.as_slice())?);
        let named = [&x[..], &y, &color].concat();
        let others = usize::from(has_row_labels(source))..if enough { 0 } else { source.names().len() };
        let others = others.filter(|column| !named.contains(column) && !by.contains(column)).take(MOST_TRIED);
        let tried: Vec<usize> = named.iter().copied().chain(others).collect();
        let samples: Vec<_> = tried.iter().copied().zip(source.sample(&tried)?).collect();
        let free = samples[named.len()..].to_vec();
        Ok(Self { of, source, x, y, color: color.first().copied(), samples, free })
    }

    /// The first free column with one of these `contents`, which is then no longer free.
    fn take(&mut self, contents: &[Content]) -> Option<usize> {
        let at = self.free.iter().position(|(_, sample)| contents.contains(&sample.content))?;
        Some(self.free.remove(at).0)
    }

    /// Says what was chosen, if anything was.
    fn announce(&self, x: Column, y: &[usize]) -> Result<()> {
        let names = self.source.names();
        if y.is_empty() && (x.is_none() || !self.x.is_empty()) {
            let all = listed(names.iter().map(|name| format!("{name:?}")));
            bail!(
                "too few columns hold numbers; choose with -x and -y among {all}, or see --delimiter and --header"
            );
        }
        let option = |flag: &str, column: usize| format!("{flag} {:?}", names[column]);
        let x = x.filter(|_| self.x.is_empty()).map(|x| option("-x", x));
        let chosen: Vec<_> =
            x.into_iter().chain(y.iter().filter(|_| self.y.is_empty()).map(|&y| option("-y", y))).collect();
        if !chosen.is_empty() && names.len() > 1 {
            note(format_args!("note: drawing {}", chosen.join(" ")));
        }
        Ok(())
    }

    fn named_x(&self) -> Result<Column> {
        ensure!(self.x.len() <= 1, "only hist takes several -x");
        Ok(self.x.first().copied())
    }

    /// x and y for points. A lone column is drawn against the number of its row.
    pub(super) fn for_points(&mut self) -> Result<(Column, Vec<usize>)> {
        const EITHER: [Content; 2] = [Content::Numbers, Content::Dates];
        let mut x = self.named_x()?.or_else(|| self.take(&EITHER));
        let mut y = self.y.clone();
        if y.is_empty() {
            let next = self.take(&[Content::Numbers]).or_else(|| self.take(&EITHER));
            y.extend(next.or_else(|| x.take_if(|_| self.x.is_empty())));
        }
        self.announce(x, &y).map(|()| (x, y))
    }

    /// x and y for lines. x is a column of dates, or a first column that rises or that categories share.
    pub(super) fn for_lines(&mut self) -> Result<(Column, Vec<usize>)> {
        let mut x = self.named_x()?.or_else(|| self.take(&[Content::Dates]));
        let mut y = self.y.clone();
        if y.is_empty() {
            let numbers: Vec<_> = self.free.iter().filter(|(_, of)| of.content == Content::Numbers).collect();
            let has_x = matches!(numbers[..], [(_, first), _, ..] if first.rises || self.of.by.is_some());
            y.extend(numbers.iter().map(|(column, _)| column));
            x = x.or_else(|| has_x.then(|| y.remove(0)));
            if y.len() > MOST_SERIES {
                note("note: more columns hold numbers than are drawn; name them with -y");
            }
            y.truncate(if self.of.by.is_some() { 1 } else { MOST_SERIES });
        }
        self.announce(x.filter(|_| !y.is_empty()), &y).map(|()| (x, y))
    }

    /// The columns to count, and the one to reduce in their bins.
    pub(super) fn for_bins(&mut self) -> Result<(Vec<usize>, Option<usize>)> {
        if !self.x.is_empty() {
            let reduced = [&self.y[..], self.color.as_slice()].concat();
            ensure!(reduced.len() <= 1, "hist reduces one column in the bins of -x: give one -y or --color");
            return Ok((self.x.clone(), reduced.first().copied()));
        }
        if !self.y.is_empty() {
            return Ok((self.y.clone(), self.color));
        }
        let x = self.take(&[Content::Numbers]).or_else(|| self.take(&[Content::Dates]));
        self.announce(x, &[]).map(|()| (x.into_iter().collect(), self.color))
    }

    /// The axes for these columns. `y_label` stands in for the name of the column along y.
    pub(super) fn sides(&self, x: &[Column], y: &[usize], y_label: Option<String>) -> Result<[Side; 2]> {
        let holds_dates = |column: &usize| {
            self.samples.iter().any(|(known, sample)| known == column && sample.content == Content::Dates)
        };
        let labels = [
            (x.len() == 1).then(|| x[0].map_or("row".into(), |x| self.source.label(x))),
            y_label.or((y.len() == 1).then(|| self.source.label(y[0]))),
        ];
        let dates = [
            x.iter().all(|x| x.as_ref().is_some_and(holds_dates)),
            !y.is_empty() && y.iter().all(holds_dates),
        ];
        self.of.common.sides(labels, dates, self.of.table.dates)
    }
}
