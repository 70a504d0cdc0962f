//! Shaders that between them take every branch of every template, for tests to validate and compile.

use warpweft_shaders::{
    Variant,
    primitives::{
        Algebra, Ballots, Chore, CountDigits, Exchange, Histogram, Mark, Narrow, Operation, Pack, Reduce,
        Scalar, Scan, Scatter, Test, Tile, Values,
    },
};

use crate::foreign::{self, Form};

/// Every branch of every template, in shaders that fit WebGPU's default limits.
pub fn variants() -> Vec<Variant> {
    use {Chore::*, Operation::*, Scalar::*};
    let tile = |algebra, vectors, subgroups, segmented| {
        let lifted = matches!(algebra, Algebra::Best(_));
        Tile { algebra, threads: 256, rounds: 2, vectors, subgroups, segmented, lifted }
    };
    let operator = "fn identity() -> vec2f { return vec2f(1, 0); } fn combine(a: vec2f, b: vec2f) -> vec2f { return a * b.x + b; }";
    let custom = Algebra::Foreign(foreign::operator(operator, Form::of::<[f32; 2]>()).expect("it is valid"));
    let (code, _) =
        foreign::predicate("fn keep(a: i32, b: i32) -> bool { return a < b; }", Form::of::<i32>())
            .expect("it is valid");

    let scans = [
        Scan { tile: tile(Algebra::Builtin(Add, F32), true, true, false), in_place: false, totals: false },
        Scan { tile: tile(Algebra::Builtin(Add, U64), false, false, true), in_place: true, totals: false },
        Scan { tile: tile(custom.clone(), true, true, true), in_place: false, totals: true },
    ];
    let builtins = [(Multiply, U64), (Min, F64), (Max, I32), (Xor, U32), (Add, F64)]
        .map(|(op, scalar)| Algebra::Builtin(op, scalar));
    let algebras = builtins.into_iter().chain([Algebra::Best(F32), Algebra::Best(I64), custom]);
    let reductions = algebras
        .zip([true, false].into_iter().cycle())
        .map(|(algebra, subgroups)| Reduce { tile: tile(algebra, true, subgroups, false) });
    let ballots = |fewest, most, or_fewer| Some(Ballots { fewest, most, or_fewer });
    let scatters = [
        (U32, Values::None, ballots(32, 32, false)),
        (F32, Values::Word, ballots(32, 128, true)),
        (F64, Values::Words, None),
    ]
    .map(|(scalar, values, ballots)| Scatter {
        scalar,
        values,
        threads: 256,
        rows: 2,
        windows: 2,
        ballots,
    });
    let chores = [Clear, Copy, Gather, CheckCount, MarkOffsets, CountBits, SegmentOf, SpreadTotals, Lengths];
    let tests = [Test::Flags, Test::Changes(F32), Test::Threshold(U64), Test::Foreign { code, arguments: 1 }];

    let mut all = vec![Variant::of(&Pack), Variant::of(&Narrow)];
    all.extend(scans.iter().map(Variant::of));
    all.extend(reductions.map(|shader| Variant::of(&shader)));
    all.extend(scatters.iter().map(Variant::of));
    all.extend(chores.iter().map(Variant::of));
    all.extend(tests.map(|test| Variant::of(&Mark { test })));
    all.extend([U32, I32, F32, I64].map(|scalar| Variant::of(&Histogram { scalar })));
    for (scalar, both) in [(U32, false), (F64, true)] {
        all.extend([
            Variant::of(&CountDigits { scalar, narrowing: both }),
            Variant::of(&Exchange { scalar, values: both }),
        ]);
    }
    all
}
