//! A formula and its slope, in every tier.

use warpweft_expr::{Axis, Evaluator, Formula, Inputs, Tier};

use crate::{Outcome, gpu};

pub(crate) async fn a_formula_in_every_tier() -> Outcome {
    let (device, formula) = (gpu().await?, Formula::parse("k asinh(x) + sin(x)")?.with_gradient(["x"])?);
    let inputs = Inputs::new().axis("x", Axis::linspace(0.0..=99.0, 100)).parameter("k", 2.0);
    for tier in [Tier::Cpu, Tier::Interpreted, Tier::Compiled] {
        let outputs = Evaluator::new(&formula, device.as_gpu())?.pin(tier)?.run_async(&inputs).await?;
        let rows = outputs.into_buffer().to_vec_async().await?;
        for at in 0..100 {
            let x = at as f32;
            assert!((rows[at] - 2.0 * x.asinh() - x.sin()).abs() < 1e-5, "{tier}, at {x}");
            assert!((rows[100 + at] - 2.0 / x.hypot(1.0) - x.cos()).abs() < 1e-5, "{tier}, slope at {x}");
        }
    }
    Ok(String::new())
}
