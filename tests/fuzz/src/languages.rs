//! What people type: formulas, `einsum` equations, WGSL and colours.

use warpweft_expr::{Buffer, Evaluator, Formula, Inputs, Intervals};
use warpweft_primitives::{Operator, Predicate};
use warpweft_runtime::internal::{Bytes, check_offline};
use warpweft_tensor::{DType, Device, Tensor};
use warpweft_viz::{Color, Colormap};

use crate::{Outcome, Target, texts};

pub(crate) const TARGETS: &[Target] = &[
    Target {
        name: "formula",
        run: |bytes| use_formula(&Formula::parse(str::from_utf8(bytes)?)?),
        seeds: || {
            texts(&[
                "-3/sqrt((x-0.2)^2 + y²) + 2pi sin(6x)cos(5y) - 1e-3 |x| mod 2",
                "f(t, u) = t^u; r = hypot(x, y, `a b`) # radius\nout = if(r < 1 and not x >= y, f(r, 2), min(x, y))",
                "x**2 + y**2 = 1",
                "0 < x <= 1 or clamp(atan2(y, x), -1, 1) != smoothstep(0, 1, √x) × 2",
            ])
        },
    },
    Target {
        name: "vm",
        run: |bytes| use_formula(&Formula::parse_vm(str::from_utf8(bytes)?)?),
        seeds: || {
            texts(&[
                "# a disc\n_0 var-x\n_1 square _0\n_2 var-y\n_3 const 0.5\n_4 max _1 _2\n_5 sub _4 _3\n_6 neg _5",
            ])
        },
    },
    Target {
        name: "einsum",
        run: einsum,
        seeds: || texts(&["ij,jk->ik", "...ii,b...->b", "i j, i", "bij,bjk"]),
    },
    Target {
        name: "kernel",
        run: |bytes| Ok(check_offline("fuzz", str::from_utf8(bytes)?).map(drop)?),
        seeds: || {
            texts(&["enable f16; struct P { a: f32, b: vec3<u32> } /* a /* nested */ comment */
                @group(0) @binding(0) var<storage, read_write> data: array<vec2<f32>>;
                @group(0) @binding(1) var<uniform> p: P; var<workgroup> near: array<atomic<u32>, 64>; const N = 64;
                @compute @workgroup_size(N) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
                    if id.x < arrayLength(&data) { data[id.x] *= p.a; atomicAdd(&near[0], 1u); } }"])
        },
    },
    Target {
        name: "operator",
        run: operator,
        seeds: || {
            texts(&[
                "struct S { a: f32, b: array<u32, 1> } const K = 2.0; // a struct
                fn identity() -> S { return S(); } fn combine(a: S, b: S) -> S { return S(a.a * K, b.b); }",
                "alias T = vec2<u32>; fn keep(item: T, least: mat2x2<f32>) -> bool { return item.x > u32(least[0].y); }",
            ])
        },
    },
    Target {
        name: "names",
        run: names,
        seeds: || texts(&["#ff8000", "#abc", "#11223344", "viridis_r", "1.5GiB", "512 MB"]),
    },
];

/// What it prints must read back, and every later stage must take it.
fn use_formula(formula: &Formula) -> Outcome {
    let printed = formula.to_string();
    Formula::parse_with(&printed, formula.variables()).unwrap_or_else(|error| panic!("{printed}: {error}"));
    let variables = formula.variables();
    formula.at(&vec![0.5; variables.len()])?;
    let inputs = variables.iter().fold(Inputs::new(), |inputs, name| inputs.parameter(name, 0.5f32));
    Evaluator::new(&formula.with_gradient(variables.iter().take(2))?, None)?.run(&inputs)?;
    let _too_large = formula.to_wgsl("f");
    Intervals::new(formula, None)?.evaluate(&Buffer::from_vec(vec![[-1.0, 2.0]; variables.len()]))?;
    Ok(())
}

fn einsum(bytes: &[u8]) -> Outcome {
    let equation = str::from_utf8(bytes)?;
    // Each label has size 2 in the first four operands, and any others are scalars.
    let terms = equation.split("->").next().unwrap_or_default().split(',').take(70);
    let operands = terms.enumerate().map(|(index, term)| {
        let rank = term.matches(char::is_alphabetic).count() + usize::from(term.contains("..."));
        Tensor::ones(vec![2; if index < 4 { rank.min(4) } else { 0 }], DType::F32, &Device::cpu())
    });
    Tensor::einsum(equation, operands.collect::<Result<Vec<_>, _>>()?)?.to_vec::<f32>()?;
    Ok(())
}

fn operator(bytes: &[u8]) -> Outcome {
    let wgsl = str::from_utf8(bytes)?;
    Ok(Operator::<[u8; 8]>::new(wgsl).map(drop).or_else(|_| Predicate::<[u32; 2]>::new(wgsl).map(drop))?)
}

fn names(bytes: &[u8]) -> Outcome {
    let text = str::from_utf8(bytes)?;
    let color =
        text.parse::<Color>().inspect(|color| assert_eq!(color.to_string().parse().ok(), Some(*color)));
    anyhow::ensure!(color.is_ok() | Colormap::named(text).is_ok() | text.parse::<Bytes>().is_ok());
    Ok(())
}
