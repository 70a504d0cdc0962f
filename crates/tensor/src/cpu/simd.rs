//! Loops compiled for the widest instructions that the processor has.

/// Runs `$body` in a copy compiled for AVX2 and FMA where the processor has them.
///
/// Only code that is inlined into the body is compiled that way, so what it calls is `#[inline(always)]`.
macro_rules! vectorized {
    ($body:expr) => {
        $crate::cpu::simd::dispatch(
            #[inline(always)]
            move || $body,
        )
    };
}
pub(super) use vectorized;

/// The bound matters: any other kind of closure is called through a shim, which need not be inlined.
#[inline(always)]
pub(super) fn dispatch<R>(body: impl FnOnce() -> R) -> R {
    pulp::Arch::new().dispatch(body)
}

/// Sets each word of `$out` to `$value`, given the words at its position in each source as the named types.
macro_rules! each {
    ($out:expr, $($name:ident: $type:ty = $source:expr),+ => $value:expr) => {{
        let out: &mut [u32] = $out;
        $crate::cpu::simd::vectorized!({
            $(let $name: &[u32] = &$source[..out.len()];)+
            for at in 0..out.len() {
                $(let $name = <$type as $crate::cpu::simd::Word>::from_word($name[at]);)+
                out[at] = $crate::cpu::simd::Word::to_word($value);
            }
        })
    }};
}
pub(super) use each;

/// A value that is held in a 32-bit word.
pub(super) trait Word: Copy {
    fn from_word(word: u32) -> Self;
    fn to_word(self) -> u32;
}

macro_rules! words {
    ($($type:ty: $from:expr, $to:expr;)*) => {$(
        impl Word for $type {
            #[inline(always)]
            fn from_word(word: u32) -> Self {
                $from(word)
            }

            #[inline(always)]
            fn to_word(self) -> u32 {
                $to(self)
            }
        }
    )*};
}
words! {
    f32: f32::from_bits, f32::to_bits;
    i32: u32::cast_signed, i32::cast_unsigned;
    u32: u32::from, u32::from;
    bool: |word| word != 0, u32::from;
}

/// How many running totals a fold keeps: enough vectors to hide the latency of an addition.
const LANES: usize = 32;

/// Combines `term` of each of `values`, in an order that depends on their number alone.
#[inline(always)]
pub(super) fn fold<T: Copy>(
    values: &[T],
    identity: T,
    term: impl Fn(T) -> T,
    combine: impl Fn(T, T) -> T,
) -> T {
    let (groups, rest) = values.as_chunks::<LANES>();
    let (eights, rest) = rest.as_chunks::<8>();
    let mut total = identity;
    if values.len() >= 8 {
        let mut eight = [identity; 8];
        if !groups.is_empty() {
            let mut lanes = [identity; LANES];
            for group in groups {
                for at in 0..LANES {
                    lanes[at] = combine(lanes[at], term(group[at]));
                }
            }
            for at in 0..8 {
                eight[at] =
                    combine(combine(lanes[at], lanes[at + 8]), combine(lanes[at + 16], lanes[at + 24]));
            }
        }
        for group in eights {
            for at in 0..8 {
                eight[at] = combine(eight[at], term(group[at]));
            }
        }
        // Seeing the tree below, the compiler would keep the totals above in vectors of two.
        let [a, b, c, d, e, f, g, h] = std::hint::black_box(eight);
        total = combine(combine(combine(a, e), combine(c, g)), combine(combine(b, f), combine(d, h)));
    }
    for &value in rest {
        total = combine(total, term(value));
    }
    total
}

/// The sum of the products of `a` and `b`, in an order that depends on their length alone.
pub(super) fn dot(a: &[f32], b: &[f32]) -> f32 {
    vectorized!({
        let ((a, a_rest), (b, b_rest), mut lanes) =
            (a.as_chunks::<LANES>(), b.as_chunks::<LANES>(), [0.0; LANES]);
        for (a, b) in a.iter().zip(b) {
            for at in 0..LANES {
                lanes[at] += a[at] * b[at];
            }
        }
        let rest: f32 = a_rest.iter().zip(b_rest).map(|(a, b)| a * b).sum();
        fold(&std::hint::black_box(lanes), 0.0, |lane| lane, |a, b| a + b) + rest
    })
}
