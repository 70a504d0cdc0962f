//! Attention and rotary embedding by their definitions.

use warpweft_tensor::{Attention, DType, Device, KvCache, KvFormat, Pairing, Result, Rotary};

use super::{Array, Place, assert_close, products::evaluate_with};

/// `sees` is given `[batch, head, query, key]`.
pub(crate) fn attention([q, k, v]: [&Array; 3], scale: f64, sees: impl Fn([usize; 4]) -> bool) -> Array {
    let (sharing, mut values) = (q.shape[1] / k.shape[1], Vec::new());
    let row = |array: &'_ Array, [batch, head, token]: [usize; 3]| {
        let [_, heads, tokens, width] = array.shape[..] else { panic!("it has four axes") };
        array.values[((batch * heads + head) * tokens + token) * width..][..width].to_vec()
    };
    for at in 0..q.shape[..3].iter().product() {
        let place @ [batch, head, query] =
            [at / q.shape[2] / q.shape[1], at / q.shape[2] % q.shape[1], at % q.shape[2]];
        let seen = (0..k.shape[2])
            .filter(|&key| sees([batch, head, query, key]))
            .map(|key| [batch, head / sharing, key]);
        let score = |key| row(q, place).iter().zip(row(k, key)).map(|(a, b)| a * b * scale).sum::<f64>();
        let scores: Vec<_> = seen.map(|key| (score(key), row(v, key))).collect();
        let peak = scores.iter().fold(f64::MIN, |peak, (score, _)| peak.max(*score));
        let total: f64 = scores.iter().map(|(score, _)| (score - peak).exp()).sum();
        let mixed = |column| {
            scores
                .iter()
                .map(|(score, value): &(f64, Vec<f64>)| (score - peak).exp() / total * value[column as usize])
                .sum::<f64>()
        };
        values.extend((0..v.shape[3] as u32).map(mixed));
    }
    Array { shape: [&q.shape[..3], &v.shape[3..]].concat(), dtype: q.dtype, values }
}

pub(crate) fn frequencies(width: usize) -> Vec<f32> {
    (0..width / 2).map(|pair| 100f32.powf(-2.0 * pair as f32 / width as f32)).collect()
}

/// `x` turned from position `start`, by angles that are rounded to f32.
pub(crate) fn turned(x: &Array, pairing: Pairing, start: usize) -> Array {
    let (width, frequencies) = (x.shape[3], frequencies(x.shape[3]));
    Array::from_fn(&x.shape, x.dtype, |at| {
        let (pair, other) = match pairing {
            Pairing::Halves => (at[3] % (width / 2), (at[3] + width / 2) % width),
            _ => (at[3] / 2, at[3] ^ 1),
        };
        let (sin, cos) = f64::from((start + at[2]) as f32 * frequencies[pair]).sin_cos();
        x.at(at) * cos + x.at(&[at[0], at[1], at[2], other]) * if other > at[3] { -sin } else { sin }
    })
}

/// Random attention.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Case {
    /// The batch, the heads of the queries and of the keys, the queries, the keys, and the width.
    pub(crate) sizes: [usize; 6],
    pub(crate) dtype: DType,
    pub(crate) causal: bool,
    /// Whether a third of the keys are hidden at random, and all of them from the second query.
    pub(crate) masked: bool,
    /// A large one makes later keys outweigh all the earlier ones.
    pub(crate) scale: f64,
    pub(crate) place: Place,
    pub(crate) configuration: Option<&'static str>,
}

impl Case {
    pub(crate) fn new(sizes: [usize; 6], dtype: DType) -> Self {
        Self {
            sizes,
            dtype,
            causal: false,
            masked: false,
            scale: 0.5,
            place: Place::DENSE,
            configuration: None,
        }
    }

    fn inputs(&self) -> [Array; 3] {
        let [batch, heads, kv_heads, queries, keys, width] = self.sizes;
        [(heads, queries, 1), (kv_heads, keys, 2), (kv_heads, keys, 3)].map(|(heads, tokens, seed)| {
            Array::random(&[batch, heads, tokens, width], self.dtype, -1.0..1.0, seed)
        })
    }

    fn tolerance(&self) -> f64 {
        if self.dtype == DType::F16 { 1e-3 } else { 4e-6 * (1.0 + self.scale) }
    }

    pub(crate) fn check(self, device: &Device) -> Result<()> {
        let ([batch, _, _, queries, keys, _], [q, k, v]) = (self.sizes, self.inputs());
        let mut rng = fastrand::Rng::with_seed(4);
        let mask = Array::from_fn(&[batch, 1, queries, keys], DType::Bool, |at| {
            f64::from(at[2] != 1 && rng.u8(..3) > 0)
        });
        let wanted = attention([&q, &k, &v], self.scale, |[batch, _, query, key]| {
            (!self.causal || key + queries <= query + keys)
                && (!self.masked || mask.at(&[batch, 0, query, key]) == 1.0)
        });
        let (settings, mask) = (Attention::new().causal(self.causal).scale(self.scale), mask.on(device)?);
        let [q, k, v] = [q, k, v].map(|array| array.placed(self.place, device));
        let settings = if self.masked { settings.mask(&mask) } else { settings };
        let got = evaluate_with(self.configuration, || q?.attention(&k?, &v?, settings))?;
        assert_close(&got, &wanted, [0.0, self.tolerance()], self);
        Ok(())
    }

    /// Feeds the tokens to the second layer of a cache in `steps`, growing it as it goes.
    pub(crate) fn check_cached(
        self,
        format: KvFormat,
        pairing: Option<Pairing>,
        steps: &[usize],
        device: &Device,
    ) -> Result<()> {
        let ([batch, _, kv_heads, _, _, width], [q, k, v]) = (self.sizes, self.inputs());
        let turn = |x: &Array| pairing.map_or(x.clone(), |pairing| turned(x, pairing, 0));
        let wanted =
            attention([&turn(&q), &turn(&k), &v], (width as f64).sqrt().recip(), |[.., query, key]| {
                key <= query
            });
        let rotary = pairing.map(|pairing| Rotary::new(&frequencies(width), pairing, device)).transpose()?;
        let tolerance = match format {
            KvFormat::F32 => self.tolerance(),
            KvFormat::F16 => 1.5e-3,
            _ => 1e-2,
        };
        let mut cache = KvCache::new(2, [batch, kv_heads, width], format, device)?;
        let (q, k, v) = (q.on(device)?, k.on(device)?, v.on(device)?);
        for &tokens in steps {
            let start = cache.len();
            cache.reserve((start + tokens).next_power_of_two())?;
            let [q, k, v] = [&q, &k, &v].map(|all| all.narrow(2, start, tokens));
            let got = cache.attend(1, [&q?, &k?, &v?], rotary.as_ref())?;
            assert_close(&got, &wanted.narrow(2, start, tokens), [0.0, tolerance], (self, format, start));
            cache.set_len(start + tokens)?;
        }
        Ok(())
    }
}
