//! Operators of the caller's own.

use bytemuck::{Pod, Zeroable};
use warpweft_primitives::{Gpu, Operator, Reduce, Scan, internal::Tuning};

use crate::{
    Outcome,
    data::*,
    devices::{BASELINE, FULL},
};

on_both!(items_are_combined_in_order);

/// Joins a range to the next one only, so that any swap, gap or repeat spoils the result for good.
pub(crate) const ADJACENT: &str = "
    const EMPTY = vec2(1u, 0u);
    fn identity() -> vec2u { return EMPTY; }
    fn combine(a: vec2u, b: vec2u) -> vec2u {
        if all(a == EMPTY) { return b; }
        if all(b == EMPTY) { return a; }
        return select(vec2(~0u, ~1u), vec2(a.x, b.y), a.y == b.x && b.x <= b.y);
    }";

pub(crate) fn unit_ranges(len: usize) -> Vec<[u32; 2]> {
    (0..len as u32).map(|index| [index, index + 1]).collect()
}

fn items_are_combined_in_order(gpu: &Gpu) -> Outcome {
    let adjacent = Operator::new(ADJACENT)?;
    for (len, stall) in [(1, 0), (2049, 0), (70_001, 0), (70_001, 4)] {
        let (input, output, total) = (buffer(&unit_ranges(len)), untouched(len), untouched(1));
        Scan::new(&adjacent).of(&input, &output).tuned(Tuning { stall, ..Tuning::default() }).execute(gpu)?;
        holds(&output, &(1..=len as u32).map(|end| [0, end]).collect::<Vec<_>>());
        Reduce::new(&adjacent).of(&input, &total).execute(gpu)?;
        holds(&total, &[[0, len as u32]]);
    }
    Ok(())
}

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
struct Summary {
    low: [i32; 3],
    padding: u32,
    high: [f32; 2],
    x: u32,
    more_padding: u32,
}

#[test]
fn a_struct_may_have_padding_and_any_names() -> Outcome {
    // Its names are also the kernels' own, a built-in that they call, and a swizzle.
    let operator = Operator::new("
        struct Value { low: vec3i, @align(16) high: array<f32, 2>, x: u32 }
        alias Sum = Value;
        const x = 1000; const p = -1.0;
        fn select(a: u32, b: u32) -> u32 { return a + b; } // fn thread
        fn identity() -> Sum { return Value(vec3(x), array(p, p), 0); }
        fn combine(a: Value, b: Sum) -> Value {
            let main = min(a.low, b.low);
            return Value(vec3(main.x, main.yz), array(max(a.high[0], b.high[0]), max(a.high[1], b.high[1])), select(a.x, b.x));
        }")?;
    let summary = |low, high, x| Summary { low, high, x, ..Summary::zeroed() };
    let items = random(3000, |rng| {
        summary([(); 3].map(|()| rng.i32(-999..999)), [rng.f32(), rng.f32()], rng.u32(..9))
    });
    let combine = |a: Summary, b: Summary| {
        summary(
            [0, 1, 2].map(|i| a.low[i].min(b.low[i])),
            [0, 1].map(|i| a.high[i].max(b.high[i])),
            a.x + b.x,
        )
    };
    let output = untouched(items.len());
    Scan::new(operator).exclusive().of(&buffer(&items), &output).execute(&FULL)?;
    holds(&output, &scanned(&items, summary([1000; 3], [-1.0; 2], 0), combine, true));
    Ok(())
}

#[test]
fn the_widest_item_fits_the_baseline() -> Outcome {
    let product = Operator::<[[f32; 4]; 4]>::new(
        "
        fn identity() -> mat4x4f { return mat4x4f(1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1); }
        fn combine(a: mat4x4f, b: mat4x4f) -> mat4x4f { return a * b; }",
    )?;
    // Permutations, whose products are exact and depend on the order.
    let permutations = random(600, |rng| {
        let mut rows = [0, 1, 2, 3];
        rng.shuffle(&mut rows);
        rows
    });
    let matrix = |rows: [usize; 4]| rows.map(|one| [0, 1, 2, 3].map(|row| f32::from(row == one)));
    let (input, total) =
        (buffer(&permutations.iter().copied().map(matrix).collect::<Vec<_>>()), untouched(1));
    Reduce::new(product).of(&input, &total).execute(&BASELINE)?;
    holds(&total, &[matrix(permutations.into_iter().fold([0, 1, 2, 3], |a, b| b.map(|row| a[row])))]);
    Ok(())
}

#[test]
fn items_may_have_three_words_or_wide_fields() -> Outcome {
    let triples = Operator::new(
        "alias T = array<u32, 3>; fn identity() -> T { return T(); }
        fn combine(a: T, b: T) -> T { return T(a[0] + b[0], a[1] ^ b[1], max(a[2], b[2])); }",
    )?;
    let (items, output) = (random(2501, |rng| [(); 3].map(|()| rng.u32(..))), untouched(2501));
    Scan::new(triples).of(&buffer(&items), &output).execute(&FULL)?;
    holds(
        &output,
        &scanned(&items, [0; 3], |a, b| [a[0].wrapping_add(b[0]), a[1] ^ b[1], a[2].max(b[2])], false),
    );

    let longs = Operator::new(
        "fn identity() -> i64 { return 0; } fn combine(a: i64, b: i64) -> i64 { return a + b; }",
    )?;
    let (items, total) = ([1i64 << 40, -3, 1 << 33], untouched(1));
    let result = Reduce::new(longs).of(&buffer(&items), &total).execute(&FULL);
    match FULL.capabilities().f64 && FULL.capabilities().i64 {
        true => result.map(|()| holds(&total, &[items.iter().sum()]))?,
        false => refused(result, "64-bit integers"),
    }
    Ok(())
}

#[test]
fn a_bad_operator_is_named() {
    const IDENTITY: &str = "fn identity() -> u32 { return 0; }";
    const COMBINE: &str = "fn combine(a: u32, b: u32) -> u32 { return a + b; }";
    let of_type = |item: &str| {
        format!(
            "fn identity() -> {item} {{ return {item}(); }} fn combine(a: {item}, b: {item}) -> {item} {{ return a; }}"
        )
    };
    for (wgsl, words) in [
        (format!("{IDENTITY}\nfn combine(a: u32, b: u32) -> u32 {{ return a + c; }}"), "line 2"),
        (IDENTITY.into(), "needs `fn combine"),
        (COMBINE.into(), "needs `fn identity"),
        (format!("{IDENTITY} fn combine(a: u32, b: i32) -> u32 {{ return a; }}"), "one type throughout"),
        (format!("{IDENTITY}\n{COMBINE}\nvar<private> calls: u32;"), "line 3: `var` is not allowed"),
        (
            format!("{IDENTITY} {COMBINE} fn wait() {{ workgroupBarrier(); }}"),
            "`workgroupBarrier` is not allowed",
        ),
        (format!("{IDENTITY} {COMBINE} @compute @workgroup_size(1) fn main() {{}}"), "entry point"),
        (of_type("vec2u"), "8 bytes in WGSL, and 4 in Rust"),
        (of_type("f32"), "of f32 in WGSL, and of u32 in Rust"),
        (
            format!("{IDENTITY} {COMBINE} fn slope(x: f32) -> f32 {{ return dpdx(x); }}"),
            "`slope` uses what only a fragment",
        ),
        (format!("{IDENTITY} {COMBINE} fn quit() {{ discard; }}"), "`quit` uses what only a fragment"),
        (format!("enable f16; {IDENTITY} {COMBINE}"), "`enable` is not allowed"),
        ("var ".repeat(2 << 20), "the limit is 4 MiB"),
        (of_type("bool"), "numbers of 32 or 64 bits"),
        (of_type("array<u32, 17>"), "68 bytes; the limit is 64"),
        (format!("{IDENTITY} const X = {}1;", "(".repeat(5000)), "nest over"),
    ] {
        refused(Operator::<u32>::new(&wgsl), words);
    }
}
