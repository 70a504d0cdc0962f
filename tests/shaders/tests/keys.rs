//! A stored key gives its shader back, and a damaged one gives an error.

use std::collections::BTreeSet;

use warpweft_shaders::{Target, Variant, rebuild};

fn variants() -> Vec<Variant> {
    [
        warpweft_kernels::variants(),
        warpweft_primitives::internal::variants(),
        warpweft_expr::internal::variants(),
        warpweft_viz::internal::variants(),
    ]
    .concat()
}

#[test]
fn every_variant_comes_back_from_its_key() {
    for variant in variants() {
        let again =
            rebuild(variant.family, &variant.key).unwrap_or_else(|why| panic!("{}: {why}", variant.key));
        assert_eq!(again.key, variant.key);
        assert_eq!(again.has_foreign_code, variant.has_foreign_code);
        assert!(again.wgsl(Target::default()) == variant.wgsl(Target::default()), "{}", variant.label);
    }
}

#[test]
fn an_unknown_family_or_key_is_named() {
    assert!(rebuild("teleport", "{}").unwrap_err().contains("no such kernel"));
    assert!(rebuild("map", "{}").unwrap_err().contains("missing field"));
    assert!(rebuild("map", &"[".repeat(100_000)).is_err());
    assert!(rebuild("map", &" ".repeat(9 << 20)).unwrap_err().contains("8 MiB"));
}

/// Where `key` has a number or a flag as a value.
fn values(key: &str) -> Vec<std::ops::Range<usize>> {
    let starts = key.match_indices([':', '[', ',']).map(|(at, _)| at + 1);
    let spans = starts.filter_map(|start| Some(start..start + key[start..].find([',', ']', '}'])?));
    spans
        .filter(|span| key[span.clone()].parse::<u32>().is_ok() || key[span.clone()].parse::<bool>().is_ok())
        .collect()
}

#[test]
fn a_key_with_other_numbers_renders_briefly_or_is_refused() {
    let (mut random, mut refused, mut rendered) = (fastrand::Rng::with_seed(7), BTreeSet::new(), 0);
    let numbers = [0, 1, 2, 3, 4, 8, 64, 128, 253, 255, 256, 1024, 65536, 1 << 31, u32::MAX];
    for variant in variants().iter().filter(|variant| !values(&variant.key).is_empty()) {
        for _ in 0..24 {
            let mut key = variant.key.clone();
            for _ in 0..random.usize(1..3) {
                let span = random.choice(values(&key)).unwrap();
                let other = match key[span.clone()].parse::<bool>() {
                    Ok(flag) => (!flag).to_string(),
                    Err(_) => random.choice(numbers).unwrap().to_string(),
                };
                key.replace_range(span, &other);
            }
            match std::panic::catch_unwind(|| rebuild(variant.family, &key))
                .unwrap_or_else(|_| panic!("{key}"))
            {
                Ok(other) => {
                    assert!(other.wgsl(Target::default()).len() < 4 << 20, "{key}");
                    rendered += 1;
                }
                Err(_) => drop(refused.insert(variant.family)),
            }
        }
    }
    assert!(rendered > 100 && refused.is_superset(&["matmul", "map", "scan", "sort_pass", "formula"].into()));
}
