//! Attention, its cache, and rotary embedding.

use warpweft_tensor::{
    Attention, DType, Device, KvCache, KvFormat, Pairing, Rotary, Tensor,
    runtime::{Buffer, GpuConfig},
};

use crate::{
    Outcome,
    backends::{BASELINE, GPU, open},
    reference::{
        Array, Place, assert_close, assert_exact, assert_fails,
        attention::{Case, attention, frequencies, turned},
        products::{is_software, offered},
    },
};

on_every_backend!(many_queries, few_queries, a_cache_in_each_format, rotary_embedding, empty_and_refused);
on_own_gpus!(a_captured_step_replays_at_later_positions, scores_are_never_stored, heads_span_bindings);
stamp!(other_widths_and_types: cpu &Device::cpu(), gpu &GPU);
stamp!(every_configuration: gpu &GPU, baseline &BASELINE);

fn many_queries(device: &Device) -> Outcome {
    let case = |sizes| Case::new(sizes, DType::F32);
    for (sizes, causal) in [
        ([2, 4, 2, 133, 133, 16], true),
        ([1, 1, 1, 30, 301, 16], true),
        ([1, 2, 1, 21, 5, 16], true),
        ([1, 3, 3, 1, 1, 16], false),
    ] {
        Case { causal, place: Place::PADDED, ..case(sizes) }.check(device)?;
    }
    // So few queries that their keys are split.
    Case { causal: true, scale: 9.0, ..case([1, 1, 1, 9, 800, 16]) }.check(device)?;
    Case { scale: 20.0, ..case([1, 2, 2, 40, 70, 16]) }.check(device)?;
    Case { masked: true, causal: true, scale: 20.0, ..case([2, 2, 1, 19, 37, 16]) }.check(device)
}

fn few_queries(device: &Device) -> Outcome {
    let case = |sizes| Case::new(sizes, DType::F32);
    Case { masked: true, ..case([2, 2, 2, 3, 13, 24]) }.check(device)?;
    // Long enough to be split, with parts that see nothing, and heads that go together.
    Case { masked: true, causal: true, scale: 9.0, ..case([1, 2, 1, 2, 1100, 24]) }.check(device)
}

fn other_widths_and_types(device: &Device) -> Outcome {
    Case { place: Place::STRIDED, ..Case::new([1, 2, 1, 20, 20, 5], DType::BF16) }.check(device)?;
    Case::new([1, 1, 1, 18, 9, 72], DType::F16).check(device)?;
    // Too wide for the kernels.
    Case { masked: true, causal: true, scale: 0.1, ..Case::new([1, 2, 1, 3, 4, 260], DType::F32) }
        .check(device)
}

fn every_configuration(device: &Device) -> Outcome {
    let widths = if is_software(device) { &[16][..] } else { &[8, 64, 96, 128, 256] };
    for (&width, [queries, keys]) in
        widths.iter().flat_map(|width| [[40, 90], [2, 1300]].map(|sizes| (width, sizes)))
    {
        let case =
            Case { causal: true, scale: 3.0, ..Case::new([1, 4, 1, queries, keys, width], DType::F32) };
        case.check(device)?;
        let names = offered();
        // A software driver takes a second over each shader, so it gets the last alone.
        for &name in &names[if is_software(device) { names.len() - 1 } else { 0 }..] {
            Case { configuration: Some(name), ..case }.check(device)?;
        }
    }
    Ok(())
}

fn a_cache_in_each_format(device: &Device) -> Outcome {
    let case = Case::new([2, 4, 2, 28, 28, 24], DType::F32);
    case.check_cached(KvFormat::F32, None, &[1, 1, 26], device)?;
    case.check_cached(KvFormat::F16, Some(Pairing::Halves), &[18, 1, 3, 1], device)?;
    case.check_cached(KvFormat::Q8, Some(Pairing::Neighbors), &[18, 1, 3, 1], device)
}

fn a_captured_step_replays_at_later_positions(config: GpuConfig) -> Outcome {
    let ((device, gpu), tokens) = (open(config), Array::random(&[1, 1, 8, 8], DType::F32, -1.0..1.0, 1));
    let (mut cache, input) = (KvCache::new(1, [1, 1, 8], KvFormat::F32, &device)?, Buffer::<f32>::zeros(8)?);
    let (rotary, turned) =
        (Rotary::new(&frequencies(8), Pairing::Halves, &device)?, turned(&tokens, Pairing::Halves, 0));
    let wanted = attention([&turned, &turned, &tokens], 8f64.sqrt().recip(), |[.., query, key]| key <= query);
    cache.reserve(8)?;
    let (step, mixed) = gpu.capture(|| {
        let x = Tensor::from_buffer(input.clone(), [1, 1, 1, 8], &device)?;
        cache.attend(0, [&x; 3], Some(&rotary))
    })?;
    // The last three tokens are forgotten, and then given again.
    for position in (0..8).chain(5..8) {
        input.write(
            &tokens.narrow(2, position, 1).values.iter().map(|&value| value as f32).collect::<Vec<_>>(),
        )?;
        cache.set_len(position)?;
        step.replay()?;
        assert_close(&mixed, &wanted.narrow(2, position, 1), [0.0, 1e-5], position);
    }
    Ok(())
}

fn scores_are_never_stored(config: GpuConfig) -> Outcome {
    let ((device, gpu), ones) = (open(config), Array::from_fn(&[1, 600, 16], DType::F32, |_| 1.0));
    let x = ones.on(&device)?.reshape([1, 600, 2, 8])?.transpose(1, 2)?;
    let joined = x.attention(&x, &x, Attention::new())?.transpose(1, 2)?.reshape([1, 600, 16])?;
    assert_close(&joined, &ones, [1e-6, 0.0], "equal values");
    // A large GPU splits the keys in two. The scores would be 75 times the input.
    let (dispatches, bytes) = (gpu.stats().dispatches, gpu.stats().memory.peak_live);
    assert!(dispatches <= 2 && bytes <= 5 * 600 * 16 * 4, "{dispatches} dispatches, {bytes} bytes");
    Ok(())
}

fn heads_span_bindings(config: GpuConfig) -> Outcome {
    let device = open(config.max_binding_bytes(4096)).0;
    Case::new([3, 4, 2, 50, 60, 8], DType::F32).check(&device)?;
    let mut cache = KvCache::new(1, [1, 2, 8], KvFormat::F16, &device)?;
    assert_fails(cache.reserve(129), "129 tokens are over the 128 whose keys fit one binding");
    cache.reserve(128)
}

#[test]
fn gradients_are_those_of_the_definition() -> Outcome {
    let (device, sees) = (Device::cpu(), |[_, _, query, key]: [usize; 4]| key < query);
    let inputs = [(2, 3, 1), (1, 2, 2), (1, 2, 3)]
        .map(|(heads, tokens, seed)| Array::random(&[1, heads, tokens, 4], DType::F64, -1.0..1.0, seed));
    let [q, k, v] = inputs.each_ref().map(|input| input.on(&device)?.tracked());
    let tracked = [q?, k?, v?];
    let loss =
        tracked[0].attention(&tracked[1], &tracked[2], Attention::new().causal(true))?.square()?.sum(..)?;
    let gradients = loss.backward()?;
    for (which, input) in inputs.iter().enumerate() {
        let nudged = |at: usize, by: f64| {
            let mut inputs = inputs.clone();
            inputs[which].values[at] += by;
            attention(inputs.each_ref(), 0.5, sees).values.iter().map(|value| value * value).sum::<f64>()
        };
        let slopes: Vec<_> =
            (0..input.values.len()).map(|at| (nudged(at, 1e-6) - nudged(at, -1e-6)) / 2e-6).collect();
        let wanted = Array::vector(&slopes, DType::F64).reshape(&input.shape);
        assert_close(gradients.get(&tracked[which]).unwrap(), &wanted, [0.0, 1e-7], which);
    }
    Ok(())
}

fn rotary_embedding(device: &Device) -> Outcome {
    let x = Array::random(&[1, 2, 3, 6], DType::F32, -1.0..1.0, 1);
    for pairing in [Pairing::Halves, Pairing::Neighbors] {
        let got = x.on(device)?.rotary(&Rotary::new(&frequencies(6), pairing, device)?, 100_000)?;
        assert_close(&got, &turned(&x, pairing, 100_000), [0.0, 1e-6], pairing);
    }
    Ok(())
}

fn empty_and_refused(device: &Device) -> Outcome {
    let of = |shape: [usize; 4]| Tensor::ones(shape, DType::F32, device).unwrap();
    let (x, plain) = (of([1, 4, 2, 8]), Attention::new());
    let none = of([1, 2, 0, 8]);
    assert_exact(
        &x.attention(&none, &none, plain)?,
        &Array::from_fn(&[1, 4, 2, 8], DType::F32, |_| 0.0),
        "no keys",
    );
    assert_fails(x.attention(&of([1, 3, 2, 8]), &of([1, 3, 2, 8]), plain), "must divide");
    assert_fails(x.attention(&x, &of([1, 4, 3, 8]), plain), "a value each");
    assert_fails(x.squeeze(0)?.attention(&x, &x, plain), "[batch, heads, tokens, width]");
    assert_fails(x.attention(&x, &x, plain.mask(&x)), "it must be bools that broadcast to [1, 4, 2, 2]");

    assert_fails(KvCache::new(1, [1, 1, 12], KvFormat::F16, device), "not a multiple of 8");
    let mut cache = KvCache::new(1, [1, 4, 8], KvFormat::F16, device)?;
    cache.reserve(1)?;
    assert_fails(cache.attend(0, [&x; 3], None), "2 more tokens do not fit");
    assert_fails(cache.attend(1, [&x; 3], None), "no layer 1");
    assert_fails(
        cache.attend(0, [&of([1, 2, 1, 8]); 3], None),
        "do not fit KvCache(1 layers of f16 [1, 4, 8]",
    );
    assert_fails(cache.set_len(2), "over the capacity of 1");
    assert_fails(x.rotary(&Rotary::new(&[1.0], Pairing::Halves, device)?, 0), "turns [.., tokens, 2]");
    Ok(())
}
