//! Launching the product of one vector with a matrix.

use std::sync::LazyLock;

use warpweft_runtime::{
    Buffer, Gpu, Result,
    internal::{Candidate, Choice, Launch, choose, multiprocessors},
};
use warpweft_shaders::kernels::{Matvec, MatvecParams, THREADS, Width};

use super::{Projection, made_up};
use crate::{
    DType, Format, Program,
    bind::{lanes, output, word},
    map,
};

/// The rows that a team takes, and its threads.
pub(crate) static CONFIGS: LazyLock<Vec<[u32; 2]>> = LazyLock::new(|| {
    (0..4).flat_map(|rows| (3..=THREADS.ilog2()).map(move |team| [1 << rows, 1 << team])).collect()
});

/// The configuration for `rows` rows of `units`.
fn usual(gpu: &Gpu, format: Format, rows: usize, units: u32) -> [u32; 2] {
    let team = units.next_power_of_two().clamp(8, 128);
    // Each further row spares reading the vector again, as long as there are threads enough to fill the GPU.
    let spare = rows * team as usize / (multiprocessors(gpu) as usize * 512);
    let most =
        if matches!(format, Format::Quantized(it) if it.low_bits() + it.high_bits() <= 4) { 8 } else { 4 };
    // With still more to spare, a smaller team has fewer sums to add up. Decoding hides the loads of later units less well.
    let most_halvings = if matches!(format, Format::Quantized(_)) { 0 } else { u32::MAX };
    let smaller = team >> spare.div_ceil(2 * most).max(1).ilog2().min(most_halvings);
    [1 << spare.clamp(1, most).ilog2(), smaller.max(team.min(16))]
}

/// Runs `projection`, which has been checked and aligned.
pub(super) fn run(gpu: &Gpu, projection: &Projection, epilogue: &Program) -> Result<Buffer<u8>> {
    static CANDIDATES: LazyLock<Vec<(String, [u32; 8])>> = LazyLock::new(|| {
        CONFIGS
            .iter()
            .map(|&[rows, team]| (format!("{rows}x{team}"), [rows, team, 1, 1, 1, 1, 1, 1]))
            .collect()
    });
    let matrix = &projection.matrix;
    let usual = usual(gpu, matrix.format, matrix.rows, word(matrix.columns)? / matrix.format.unit());
    let candidates: Vec<_> = CANDIDATES
        .iter()
        .map(|(name, knobs)| Candidate { name: name.as_str().into(), knobs: *knobs })
        .collect();
    let (family, kind) = match matrix.format {
        Format::Floats(dtype) => ("matvec", dtype as u32),
        Format::Quantized(quantization) => ("matvec_quantized", quantization as u32),
    };
    let choice = Choice {
        family,
        kind,
        sizes: &[matrix.rows as u64, matrix.columns as u64],
        candidates: &candidates,
        usual: candidates.len(),
        default: CONFIGS.iter().position(|&config| config == usual).expect("every pair of sizes is listed"),
        trial: &|| made_up(projection),
    };
    let start = |gpu: &Gpu, index: usize| {
        map::finished(gpu, epilogue, DType::F32, |epilogue| launch(gpu, projection, CONFIGS[index], epilogue))
    };
    let variant = (&epilogue.steps, projection.norm.is_some(), projection.gated);
    start(gpu, choose(gpu, &choice, variant, |gpu, index| start(gpu, index).map(drop)))
}

fn launch(
    gpu: &Gpu,
    projection: &Projection,
    [rows, team]: [u32; 2],
    epilogue: &Program,
) -> Result<Buffer<u8>> {
    let (Projection { vectors, matrix, norm, gated, .. }, format) = (projection, projection.matrix.format);
    let (out, outputs) = (output(epilogue.len, epilogue.dtype())?, word(projection.outputs())?);
    let mut launch = Launch::default();
    launch.write(&out).read(vectors).read(&matrix.buffer);
    if matches!(format, Format::Quantized(_)) {
        launch.read(&matrix.buffer);
    }
    let epsilon = norm.as_ref().map_or(0.0, |(gain, epsilon)| {
        launch.read(gain);
        *epsilon
    });
    let (units, pitch) = (word(matrix.columns)? / format.unit(), word(matrix.pitch() / 16)?);
    launch.params(&MatvecParams { outputs, units, pitch, epsilon });
    let shader = Matvec {
        format,
        team,
        rows: rows.max(1 + u32::from(*gated)),
        lanes: lanes(gpu),
        normalized: norm.is_some(),
        gated: *gated,
        epilogue: epilogue.bind(Width::One, &mut launch)?,
        f16: gpu.capabilities().f16,
    };
    launch.weigh(u64::from(shader.extent()) * matrix.columns as u64);
    launch.run(gpu, &shader, outputs.div_ceil(shader.extent()).into()).map(|()| out)
}
