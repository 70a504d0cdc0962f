//! The kernel that slides a window over planes directly.

use askama::Template;
use serde::{Deserialize, Serialize};

use super::{Expr, THREADS, library::Library, output::Output};
use crate::{Interface, Shader, params, render, shader::sealed::Sealed};

/// What is made of each window.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum WindowOp {
    /// The sum of its values times the weights.
    Convolve,
    /// Its greatest value; NaN if any is.
    Max,
    /// The place of that value in its plane, a u32. Ties give the first.
    ArgMax,
}

/// The rows of a convolution's window, where they are part of the shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Column {
    /// How many there are, with no dilation.
    pub taps: u32,
    /// The rows between windows.
    pub stride: u32,
}

impl Column {
    /// The results that a thread takes.
    pub const ROWS: u32 = 8;

    /// Whether it is worth a shader, and its values fit in registers.
    pub fn is_sound(self) -> bool {
        (2..=15).contains(&self.taps) && (1..=2).contains(&self.stride)
    }
}

#[derive(Template)]
#[template(path = "kernels/window/down.wgsl")]
struct Down {
    column: Column,
}

/// Slides a window over `[images, groups, channels, height, width]`, giving `[images, groups, filters, ..]`.
/// It binds `out`, and then the inputs of `image`, `weights` and `epilogue`.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "kernels/window/across.wgsl")]
pub struct Window {
    /// What is made of each window.
    pub op: WindowOp,
    /// The values, one at a time.
    pub image: Expr,
    /// For a convolution, `[groups, filters, channels, taps_y, taps_x]` of the same widened type, one at a time.
    pub weights: Option<Expr>,
    /// Set for a convolution in f32 whose threads each take a column of results, and finish them one at a time.
    pub column: Option<Column>,
    /// What becomes of the results.
    pub epilogue: Expr,
    /// Whether the device has `f16` in shaders.
    pub f16: bool,
}

params! {
    /// How a window moves over a plane. Each axis has its own.
    SlideParams {
        /// The rows of an input plane.
        height: u32,
        /// The rows of an output plane.
        out_height: u32,
        /// The rows of a window.
        taps_y: u32,
        /// The rows between windows.
        stride_y: u32,
        /// The rows between taps.
        dilation_y: u32,
        /// The rows of padding above.
        padding_y: u32,
        /// The columns of an input plane.
        width: u32,
        /// The columns of an output plane.
        out_width: u32,
        /// The columns of a window.
        taps_x: u32,
        /// The columns between windows.
        stride_x: u32,
        /// The columns between taps.
        dilation_x: u32,
        /// The columns of padding on the left.
        padding_x: u32,
    }
}

params! {
    /// The parameters of [`Window`], which come before [`SlideParams`] and those of its expressions.
    WindowParams {
        /// The threads that have work.
        count: u32,
        /// The input planes of a group.
        channels: u32,
        /// Its output planes.
        filters: u32,
        /// The output planes of an image.
        all_filters: u32,
    }
}

impl Window {
    fn output(&self) -> Output {
        Output::new(self.epilogue.dtype(), self.epilogue.width, self.f16)
    }

    fn programs(&self) -> impl Iterator<Item = (&'static str, &Expr)> + Clone {
        let weights = self.weights.iter().map(|weights| ("weight", weights));
        [("image", &self.image)].into_iter().chain(weights).chain([("finish", &self.epilogue)])
    }
}

impl Sealed for Window {}

impl Shader for Window {
    const FAMILY: &'static str = "window";

    fn label(&self) -> String {
        let op = format!("{:?}", self.op).to_lowercase();
        format!("window {op} {}{}", self.image.dtype(), self.epilogue.summary())
    }

    fn interface(&self) -> Interface {
        let mut interface = WindowParams::interface();
        interface.params.extend(SlideParams::interface().params);
        self.output().declare(&mut interface);
        self.programs().for_each(|(name, expr)| expr.declare(name, &mut interface));
        interface
    }

    fn body(&self) -> String {
        let programs = self.programs().map(|(name, expr)| expr.source(name, name == "finish"));
        let kernel = self.column.map_or_else(|| render(self), |column| render(&Down { column }));
        Library::link(programs.chain([kernel, render(&self.output())]), self.programs().map(|(_, expr)| expr))
    }
}
