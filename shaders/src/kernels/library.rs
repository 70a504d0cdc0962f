//! The functions that programs call.

use askama::Template;

use super::{DType, Expr};
use crate::render;

#[derive(Template)]
#[template(path = "kernels/ops.wgsl")]
pub(super) struct Library {
    long: bool,
    double: bool,
}

impl Library {
    /// What `programs` may call. The functions of 64-bit types are left out where they have none.
    pub(super) fn source<'a>(programs: impl IntoIterator<Item = &'a Expr> + Clone) -> String {
        let has = |dtype| programs.clone().into_iter().any(|expr| expr.has(dtype));
        render(&Self { long: has(DType::I64) || has(DType::F64), double: has(DType::F64) })
    }
}
