//! Times every hand-picked matmul configuration on a range of shapes: the data that the default plan is fitted to.

use std::io::Write;
use std::sync::{Arc, Mutex};

use warpweft_benches::{Case, Failure, Gemm};
use warpweft_tensor::{
    DType::{F16, F32},
    Device,
    runtime::{
        Gpu,
        internal::{Choice, Hooks, set_hooks},
    },
};

/// The batch, M, K and N, which are tried in f32, and whether in f16 as well.
#[rustfmt::skip]
const SHAPES: &[([usize; 4], bool)] = &[
    ([1, 4096, 4096, 4096], true), ([1, 2048, 2048, 2048], true), ([1, 1024, 1024, 1024], true),
    ([1, 512, 512, 512], true), ([1, 256, 256, 256], false), ([1, 64, 64, 64], true),
    // A small transformer's layers, at 128 and 8192 tokens.
    ([1, 128, 384, 1152], true), ([1, 128, 384, 384], false), ([1, 128, 384, 1536], false), ([1, 128, 1536, 384], false),
    ([1, 8192, 384, 1152], true), ([1, 8192, 384, 384], false), ([1, 8192, 384, 1536], false), ([1, 8192, 1536, 384], false),
    ([12, 128, 32, 128], false), ([12, 128, 128, 32], false), ([768, 128, 32, 128], false), ([768, 128, 128, 32], false),
    ([768, 128, 64, 128], true),
    // Skinny, deep and tiny.
    ([1, 1, 4096, 14336], true), ([1, 16, 4096, 4096], true), ([1, 4096, 4096, 16], false), ([1, 14336, 4096, 1], false),
    ([1, 64, 65536, 64], false), ([90000, 4, 8, 8], false),
];

/// A configuration this many times slower than the default is timed once, and not shown.
const HOPELESS: f64 = 2.5;

#[derive(Default)]
struct State {
    forced: Option<usize>,
    candidates: Vec<String>,
    default: usize,
}

#[derive(Default)]
struct Steering(Mutex<State>);

impl Steering {
    fn state(&self) -> std::sync::MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }
}

impl Hooks for Steering {
    fn choose(&self, choice: &Choice<'_>) -> Option<usize> {
        let mut state = self.state();
        let names = choice.candidates[..choice.usual].iter().map(|candidate| candidate.name.to_string());
        (state.candidates, state.default) = (names.collect(), choice.default);
        state.forced
    }
}

/// The GPU's time for one run, in microseconds.
fn microseconds(gpu: &Gpu, case: &Case, repetitions: u32) -> Result<f64, Failure> {
    let timer = gpu.timer()?;
    (0..repetitions).try_for_each(|_| case.start().map(drop))?;
    Ok(timer.finish()?.busy.as_secs_f64() * 1e6 / f64::from(repetitions))
}

pub(crate) fn sweep(device: &Device, gpu: &Gpu, wanted: impl Fn(&str) -> bool) -> Result<(), Failure> {
    let steering = Arc::new(Steering::default());
    set_hooks(gpu, steering.clone());
    let plain = SHAPES.iter().flat_map(|&(sizes, halves)| {
        [Some(F32), halves.then_some(F16)].into_iter().flatten().map(move |dtype| Gemm::new(sizes, dtype))
    });
    // The layout of the right factor matters most at the extremes.
    let gemms =
        plain.flat_map(|gemm| [Some(gemm), (gemm.sizes[2] == 4096).then_some(gemm.transposed())]).flatten();
    for gemm in gemms.filter(|gemm| wanted(&gemm.to_string())) {
        steering.state().forced = None;
        let case = gemm.case(device)?;
        case.check()?;
        let State { candidates, default, .. } = std::mem::take(&mut *steering.state());
        let usual = microseconds(gpu, &case, 3)?;

        // Starting them all before the first wait compiles them side by side.
        for index in 0..candidates.len() {
            steering.state().forced = Some(index);
            case.start()?;
        }
        let mut times = Vec::new();
        for index in 0..candidates.len() {
            steering.state().forced = Some(index);
            if microseconds(gpu, &case, 1)? < HOPELESS * usual + 10.0 {
                times.push((microseconds(gpu, &case, (20e3 / usual).clamp(5.0, 100.0) as u32)?, index));
            }
        }
        times.sort_by(|a, b| a.0.total_cmp(&b.0));
        let shown: Vec<_> = times
            .iter()
            .map(|&(time, index)| {
                format!("{}{} {time:.1}", if index == default { "*" } else { "" }, candidates[index])
            })
            .collect();
        writeln!(std::io::stdout(), "{gemm}: {}", shown.join(", "))?;
    }
    eprintln!("microseconds, fastest first; * marks the default");
    Ok(())
}
