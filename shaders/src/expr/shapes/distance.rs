//! Distances to a curve.

use askama::Template;
use serde::{Deserialize, Serialize};

use super::*;
use crate::{Binding, Interface, Shader, params, render, shader::sealed::Sealed};

/// Turns [`Sample::Crossings`] into distances. It binds `tiles`, `crossings` and `out`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Template)]
#[template(path = "expr/shapes/distance.wgsl")]
pub struct Distance;

params! {
    /// The parameters of [`Distance`].
    DistanceParams {
        /// The pixels, in whole rows.
        count: u32,
        /// The pixels in a row.
        width: u32,
        /// The first row's place in the picture.
        top: u32,
        /// The pixels on each side that the lattice also covers.
        margin: u32,
        /// The greatest distance.
        reach: f32,
        /// As in [`SampleParams`].
        table: u32,
        /// As in [`SampleParams`].
        shift: u32,
        /// As in [`SampleParams`].
        out_start: u32,
        /// As in [`SampleParams`].
        out_len: u32,
    }
}

impl Sealed for Distance {}

impl Shader for Distance {
    const FAMILY: &'static str = "shape_distance";

    fn label(&self) -> String {
        "shape distance".into()
    }

    fn interface(&self) -> Interface {
        let bindings = [
            Binding::read("tiles", "vec2<u32>"),
            Binding::read("crossings", "vec2<f32>"),
            Binding::write("out", "f32"),
        ];
        interface(DistanceParams::interface(), bindings)
    }

    fn body(&self) -> String {
        render(self)
    }
}
