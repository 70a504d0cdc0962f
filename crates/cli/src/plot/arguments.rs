//! What can be typed after `warpweft plot`.

use std::path::PathBuf;

use clap::{Arg, Args, Subcommand, ValueEnum};
use warpweft_viz::{ColorScale, Colormap, Levels, Reduce};

use super::values::{self, Limits};
use crate::table;

const EXAMPLES: &str = "\
Examples:
  warpweft plot heatmap matrix.npy --reduce max -o matrix.png
  warpweft plot scatter trips.parquet -x lon -y lat --color fare --where 'fare > 0' -o trips.png
  warpweft plot line log.csv -x time -y low -y high --xlim 2024-03-01, -o log.svg
  warpweft plot hist model.safetensors --tensor lm_head.weight --log y -o weights.png
  warpweft plot field 'sin(k x y)' --set k=9 --contours 5 -o field.png
  warpweft plot shape 'hypot(hypot(x, y) - 1, z) - 0.3' -o ring.png
  warpweft plot curve 'y = tan(x)' --xlim -2pi,2pi -o tan.svg";

#[derive(Args)]
#[command(after_help = EXAMPLES, subcommand_value_name = "KIND", subcommand_help_heading = "Kinds")]
pub(crate) struct Arguments {
    #[command(subcommand)]
    pub(super) kind: Kind,
}

const COLOURS: &str = "Colours";

/// Leaves out of a kind's help the options, or whole headings, that it always refuses.
fn hiding(names: &'static [&str]) -> impl Fn(Arg) -> Arg {
    |argument| {
        let is_refused = |name: &&str| argument.get_id() == name || argument.get_help_heading() == Some(name);
        let is_hidden = names.iter().any(is_refused);
        argument.hide(is_hidden)
    }
}

#[derive(Subcommand)]
pub(super) enum Kind {
    /// A matrix as colours or, with -x and -y, the density of points
    #[command(mut_args = hiding(&["by", "density"]))]
    Heatmap(OfData),
    /// Points: markers if they are few, and else their density
    #[command(mut_args = hiding(&["bins", "contours", "shape", "density"]))]
    Scatter(OfData),
    /// One or more series, joined in the order of the rows
    #[command(mut_args = hiding(&["color", "reduce", "bins", "density", "shape", COLOURS]))]
    Line(OfData),
    /// How many values fall in each bin
    #[command(mut_args = hiding(&["shape", COLOURS]))]
    Hist(OfData),
    /// A formula of x and y as colours
    #[command(mut_args = hiding(&["turn", "zlim"]))]
    Field(OfFormula),
    /// Where a formula is below zero, or a condition holds; with z, a lit solid
    #[command(mut_args = hiding(&["condition", "log", COLOURS]))]
    Shape(OfFormula),
    /// The curve of an equation in x and y
    #[command(mut_args = hiding(&["condition", "log", "turn", "zlim", COLOURS]))]
    Curve(OfFormula),
}

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct OfData {
    /// A CSV, Parquet, Arrow, .npy or .safetensors file; - for stdin
    pub(super) file: PathBuf,

    /// The column along x. An array's columns are 0, 1 and so on. hist takes several
    #[arg(short, value_name = "COL")]
    pub(super) x: Vec<String>,

    /// The column along y; several give several series. With -x, hist reduces it in each bin
    #[arg(short, value_name = "COL")]
    pub(super) y: Vec<String>,

    /// The column that gives points their colour, or that hist reduces in each bin
    #[arg(long, value_name = "COL")]
    pub(super) color: Option<String>,

    /// The column of categories, for scatter, line and hist
    #[arg(long, value_name = "COL")]
    pub(super) by: Option<String>,

    /// How the values in a pixel or a bin become one: count, sum, mean, min, max or magnitude
    #[arg(long, value_name = "HOW", value_parser = values::reduce)]
    pub(super) reduce: Option<Reduce>,

    /// The bins of hist, or those of a heatmap of points, which may be ACROSSxUP
    #[arg(long, value_name = "N", value_parser = values::bins)]
    pub(super) bins: Option<(u32, Option<u32>)>,

    /// Scale each histogram so that its area is 1
    #[arg(long)]
    pub(super) density: bool,

    /// Read the numbers, row by row, as a matrix of this shape, for heatmap
    #[arg(long, value_name = "ROWSxCOLS", value_parser = values::shape)]
    pub(super) shape: Option<[usize; 2]>,

    /// The tensor of a .safetensors file to take as the array
    #[arg(long, value_name = "NAME")]
    pub(super) tensor: Option<String>,

    #[command(flatten)]
    pub(super) common: Common,

    #[command(flatten)]
    pub(super) table: table::Arguments,
}

#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct OfFormula {
    /// The formula, or a Fidget .vm file
    #[arg(allow_hyphen_values = true)]
    pub(super) formula: String,

    /// See a solid from so many degrees around z and above the xy plane [default: 30,25]
    #[arg(long, value_name = "AROUND,ABOVE", allow_hyphen_values = true, value_parser = values::angles)]
    pub(super) turn: Option<[f64; 2]>,

    /// Cut a solid to this range of z
    #[arg(long, value_name = "A,B", allow_hyphen_values = true, value_parser = values::limits)]
    pub(super) zlim: Option<Limits>,

    #[command(flatten)]
    pub(super) common: Common,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(super) enum Logged {
    X,
    Y,
    #[value(alias = "colour")]
    Color,
}

#[derive(Args)]
pub(super) struct Common {
    /// Keep the rows, or a field's pixels, where this condition holds
    #[arg(long = "where", value_name = "FORMULA", allow_hyphen_values = true)]
    pub(super) condition: Option<String>,

    /// Give a formula's variable a value, such as 2.5 or pi/4; may be repeated
    #[arg(long, value_name = "NAME=VALUE", allow_hyphen_values = true)]
    pub(super) set: Vec<String>,

    /// The picture: a .png or an .svg file
    #[arg(short, long, value_name = "OUT", required_unless_present = "grid", help_heading = "Output")]
    pub(super) output: Option<PathBuf>,

    /// Write the numbers behind the picture, top row first
    #[arg(long, value_name = "OUT.npy", help_heading = "Output")]
    pub(super) grid: Option<PathBuf>,

    /// In pixels [default: 800x600, times the pixel scale]
    #[arg(long, value_name = "WxH", value_parser = values::size, help_heading = "Output")]
    pub(super) size: Option<[u32; 2]>,

    /// Enlarge text, lines and markers: 2 for a dense screen, 3 for print
    #[arg(long, value_name = "FACTOR", help_heading = "Output")]
    pub(super) pixel_scale: Option<f32>,

    /// The data area alone
    #[arg(long, help_heading = "Output")]
    pub(super) bare: bool,

    /// Light on dark
    #[arg(long, help_heading = "Output")]
    pub(super) dark: bool,

    /// The text above the plot
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "Axes")]
    pub(super) title: Option<String>,

    /// x at the left and the right: numbers or dates, of which one may be left out
    #[arg(long, value_name = "A,B", allow_hyphen_values = true, value_parser = values::limits)]
    #[arg(help_heading = "Axes")]
    pub(super) xlim: Option<Limits>,

    /// y at the bottom and the top
    #[arg(long, value_name = "A,B", allow_hyphen_values = true, value_parser = values::limits)]
    #[arg(help_heading = "Axes")]
    pub(super) ylim: Option<Limits>,

    /// The text under x [default: the column's name]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "Axes")]
    pub(super) xlabel: Option<String>,

    /// The text beside y [default: the column's name]
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = "Axes")]
    pub(super) ylabel: Option<String>,

    /// What is logarithmic, such as x,y
    #[arg(long, value_name = "WHAT", value_delimiter = ',', ignore_case = true, help_heading = "Axes")]
    pub(super) log: Vec<Logged>,

    /// A colour map, such as viridis, magma or RdBu; _r reverses it
    #[arg(long, value_name = "NAME", value_parser = Colormap::named, help_heading = COLOURS)]
    pub(super) cmap: Option<Colormap>,

    /// The values at the ends of the colour map
    #[arg(long, value_name = "A,B", allow_hyphen_values = true, value_parser = values::limits)]
    #[arg(help_heading = COLOURS)]
    pub(super) clim: Option<Limits>,

    /// linear, log, equalized, symlog[=EDGE] or diverging[=CENTRE]
    #[arg(long, value_name = "SCALE", value_parser = values::color_scale, help_heading = COLOURS)]
    pub(super) cscale: Option<ColorScale>,

    /// The text beside the colour bar
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, help_heading = COLOURS)]
    pub(super) clabel: Option<String>,

    /// Level lines over a heatmap or a field: about N, or at a list of values such as -1,1 or 0,
    #[arg(long, value_name = "N|A,B", allow_hyphen_values = true, value_parser = values::levels)]
    #[arg(help_heading = COLOURS)]
    pub(super) contours: Option<Levels>,
}

/// An option as it is typed, and whether it was.
pub(super) type Given = (&'static str, bool);

/// Refuses the first of `options` that was given, since `plot` has no use for it.
pub(super) fn refuse(plot: &str, options: &[Given]) -> anyhow::Result<()> {
    match options.iter().find(|(_, is_given)| *is_given) {
        Some((option, _)) => anyhow::bail!("{option} means nothing for {plot}"),
        None => Ok(()),
    }
}

impl Common {
    /// The options that need a colour map.
    pub(super) fn of_colors(&self) -> [Given; 6] {
        [
            ("--cmap", self.cmap.is_some()),
            ("--clim", self.clim.is_some()),
            ("--cscale", self.cscale.is_some()),
            ("--clabel", self.clabel.is_some()),
            ("--log color", self.log.contains(&Logged::Color)),
            ("--contours", self.contours.is_some()),
        ]
    }

    pub(super) fn of_log_axes(&self) -> [Given; 2] {
        [("--log x", self.log.contains(&Logged::X)), ("--log y", self.log.contains(&Logged::Y))]
    }
}
