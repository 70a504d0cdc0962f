//! The CPU back end: the jobs that a GPU runs, on all cores.
//!
//! Every job reads its input, or finishes its results, through a [`Program`](warpweft_kernels::Program). Those
//! are interpreted a block of elements at a time, so that choosing each step costs little, the step itself is
//! one vectorised loop, and the values between steps stay in the first-level cache. Values of every type are
//! held as 32-bit words, or two for a 64-bit type, as in a shader's registers.
//!
//! No result depends on the number of threads.

mod assemble;
mod attention;
mod convolution;
mod gather;
mod index;
mod interpret;
mod map;
mod matmul;
mod number;
mod output;
mod quantized;
mod random;
mod reduce;
mod rows;
pub(crate) mod scan;
mod scatter;
mod scratch;
mod simd;
pub(crate) mod sort;
mod steps;
#[cfg(all(test, not(target_family = "wasm")))]
mod tests;
mod threads;
pub(crate) mod weights;
mod wide;
mod window;

pub(crate) use number::with_number;
use warpweft_kernels::{DType, Job, math};
use warpweft_runtime::{Buffer, Result};

/// The most elements that are interpreted at once.
const BLOCK: usize = 1024;

/// The words that hold one value of `dtype`.
fn words(dtype: DType) -> usize {
    dtype.widened().size() / 4
}

/// Computes `job`, whose buffers are on the host.
pub(crate) fn run(job: &Job) -> Result<Buffer<u8>> {
    let output = match job {
        Job::Map(program) => map::run(program),
        Job::Reduce { op, input, shape } => reduce::run(*op, input, *shape),
        Job::Rows { op, input, len, epsilon, epilogue } => rows::run(*op, input, *len, *epsilon, epilogue),
        Job::Assemble { len, dtype, parts, .. } => assemble::run(*len, *dtype, parts),
        Job::Pick(picking) => index::run(picking),
        Job::Scatter(scattering) => scatter::run(scattering),
        Job::Slide(sliding, epilogue) => window::run(sliding, epilogue),
        Job::Convolve(convolution, epilogue) => convolution::run(convolution, epilogue),
        Job::Project(projection, epilogue) => weights::project(projection, epilogue),
        Job::Dequantize(matrix) => weights::dequantize(matrix),
        Job::Attend(attending) => attention::attend(attending),
        Job::Append(appending) => attention::append(appending),
        Job::Matmul { product, epilogue } => matmul::run(product, epilogue),
    };
    output?.into_buffer()
}
