//! Intervals over boxes that the caller gives.

use askama::Template;
use serde::{Deserialize, Serialize};

use super::*;
use crate::{Binding, Interface, Shader, params, render, shader::sealed::Sealed};

/// The interval of one output over many boxes. It binds `program`, `constants`, `boxes`, `scratch` and `out`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "expr/shapes/boxes.wgsl")]
pub struct Boxes;

params! {
    /// The parameters of [`Boxes`].
    BoxesParams {
        /// The boxes.
        count: u32,
        /// The instructions.
        len: u32,
        /// The registers past [`REGISTERS`].
        spills: u32,
        /// The sides of a box.
        variables: u32,
        /// The intervals for a box.
        outputs: u32,
        /// The place of the first box in `boxes`.
        first_side: u32,
        /// The place of its interval in `out`, wrapped if it lies before.
        first_out: u32,
        /// The intervals in `out`.
        out_len: u32,
    }
}

impl Sealed for Boxes {}

impl Shader for Boxes {
    const FAMILY: &'static str = "formula_intervals";

    fn label(&self) -> String {
        "formula intervals".into()
    }

    fn interface(&self) -> Interface {
        let own = [
            Binding::read("boxes", "vec2<f32>"),
            Binding::write("scratch", "vec4<f32>"),
            Binding::write("out", "u32"),
        ];
        interface(BoxesParams::interface(), formula().into_iter().chain(own))
    }

    fn body(&self) -> String {
        render(self)
    }
}
