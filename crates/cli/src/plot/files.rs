//! The files that a plot writes: checked at the start, and written together or not at all.

use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use warpweft_io::{ElementType, npy, replace_file};
use warpweft_viz::{Encoded, Format, Grid};

use super::Numbers;
use super::arguments::Common;
use crate::output::note;

pub(super) struct Files<'a> {
    picture: Option<&'a Path>,
    grid: Option<&'a Path>,
    pub(super) format: Format,
}

fn check_target(path: &Path, input: &Path) -> Result<()> {
    ensure!(!path.is_dir(), "it is a folder");
    let input = if input == "-" { Path::new("/dev/stdin") } else { input };
    if let Ok(target) = path.canonicalize() {
        ensure!(input.canonicalize().ok().as_ref() != Some(&target), "it is the input");
        // A pipe or a device is written to in place.
        if !target.is_file() {
            return Ok(());
        }
    }
    let folder = path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
    ensure!(folder.is_dir(), "there is no folder {}", folder.display());
    tempfile::tempfile_in(folder).map_err(|error| std::io::Error::from(error.kind()))?;
    Ok(())
}

impl<'a> Files<'a> {
    pub(super) fn new(common: &'a Common, input: &Path) -> Result<Self> {
        let (picture, grid) = (common.output.as_deref(), common.grid.as_deref());
        let format = picture.map(Format::of).transpose()?.unwrap_or_default();
        if let Some(grid) = grid {
            let is_npy = grid.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy"));
            ensure!(is_npy, "{}: --grid writes .npy", grid.display());
        }
        for path in picture.into_iter().chain(grid) {
            check_target(path, input).with_context(|| format!("cannot write {}", path.display()))?;
        }
        Ok(Self { picture, grid, format })
    }

    pub(super) fn write(&self, encoded: &Encoded, numbers: &Numbers) -> Result<()> {
        let save = || self.picture.map_or(Ok(()), |path| encoded.save(path));
        let Some(path) = self.grid else { return Ok(save()?) };
        let layers = encoded.report().panels.iter().flat_map(|panel| &panel.layers);
        let grids: Vec<&Grid> = match numbers {
            Numbers::Layers(first) => layers.skip(*first).filter_map(|layer| layer.grid.as_ref()).collect(),
            Numbers::Given(grid) => vec![grid],
        };
        let first = grids.first().context("--grid: nothing was drawn")?;
        ensure!(
            grids.iter().all(|grid| grid.shape() == first.shape()),
            "--grid cannot stack these series, since x is sorted in only some of them"
        );
        let shape: Vec<usize> = (grids.len() > 1)
            .then_some(grids.len())
            .into_iter()
            .chain(first.shape().iter().copied())
            .collect();
        let written = replace_file(path, |file| -> Result<()> {
            npy::write_header(&mut *file, ElementType::F64, &shape)?;
            for value in grids.iter().flat_map(|grid| grid.values()) {
                file.write_all(&value.to_le_bytes())?;
            }
            file.flush()?;
            // Before the grid takes its name, so that a failure here leaves neither file.
            Ok(save()?)
        });
        match written {
            Err(error) if error.is::<warpweft_viz::Error>() => return Err(error),
            other => other.with_context(|| format!("cannot write {}", path.display()))?,
        }
        if let [low, .., high] = first.edges() {
            note(format_args!("note: the grid's {} bins run from {low} to {high}", first.values().len()));
        } else if let (Numbers::Layers(_), [_, _, ..]) = (numbers, first.shape()) {
            let view = encoded.report().view();
            let ([left, right], [bottom, top]) = (view.x().limits(), view.y().limits());
            note(format_args!(
                "note: the view runs from {left} to {right} in x, and from {bottom} to {top} in y"
            ));
        }
        Ok(())
    }
}
