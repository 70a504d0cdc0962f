//! The gallery's data, which is all made up by formulas and seeded noise.

use std::f64::consts::TAU;

/// SplitMix64, so that the pictures do not change with a crate's version.
pub(crate) struct Noise(pub(crate) u64);

impl Noise {
    pub(crate) fn uniform(&mut self) -> f64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) >> 11) as f64 / (1u64 << 53) as f64
    }

    pub(crate) fn normal(&mut self) -> f64 {
        (-2.0 * (1.0 - self.uniform()).ln()).sqrt() * (TAU * self.uniform()).cos()
    }

    pub(crate) fn normals(&mut self, len: usize, mean: f64, deviation: f64) -> Vec<f64> {
        (0..len).map(|_| mean + deviation * self.normal()).collect()
    }
}

/// `value` on a square of `side` cells from -`reach` to `reach`, top row first.
pub(crate) fn square(side: usize, reach: f64, value: impl Fn(f64, f64) -> f64) -> Vec<f32> {
    let at = |cell: usize| reach * ((2 * cell + 1) as f64 / side as f64 - 1.0);
    (0..side * side).map(|cell| value(at(cell % side), -at(cell / side)) as f32).collect()
}

/// Three hills and two hollows.
pub(crate) fn hills(x: f64, y: f64) -> f64 {
    let bump = |x0: f64, y0: f64, width: f64| (-((x - x0).powi(2) + (y - y0).powi(2)) / width).exp();
    8.0 * bump(0.2, 1.3, 0.9) + 4.0 * bump(1.6, -0.4, 0.6) + 3.0 * bump(-1.7, -1.5, 0.5)
        - 6.0 * bump(0.1, -1.5, 0.7)
        - 3.5 * bump(-1.5, 0.4, 0.8)
}

/// The stars of a two-armed spiral.
pub(crate) fn galaxy(len: usize) -> [Vec<f32>; 2] {
    let mut noise = Noise(1);
    let mut star = |index: usize| {
        let radius = -1.6 * ((1.0 - noise.uniform()) * (1.0 - noise.uniform())).ln();
        let scatter = if index.is_multiple_of(5) { 2.0 } else { 0.2 + 0.9 / (0.3 + radius * radius) };
        let angle = 2.9 * (0.4 + radius).ln() + (index % 2) as f64 * TAU / 2.0 + scatter * noise.normal();
        ((radius * angle.cos()) as f32, (0.72 * radius * angle.sin()) as f32)
    };
    <(Vec<f32>, Vec<f32>)>::into((0..len).map(&mut star).unzip())
}

/// Points around `centres`, and the number of each one's centre.
pub(crate) fn clusters(len: usize, centres: &[[f64; 3]]) -> (Vec<f64>, Vec<f64>, Vec<u8>) {
    let mut noise = Noise(2);
    let mut point = |index: usize| {
        let ([x, y, spread], along) = (centres[index % centres.len()], noise.normal());
        (
            x + spread * along,
            y + spread * (0.45 * along + 0.7 * noise.normal()),
            (index % centres.len()) as u8,
        )
    };
    (0..len).map(&mut point).collect()
}

/// A day's cycle, a drift and noise.
pub(crate) fn readings(len: usize, seed: u64, level: f64) -> Vec<f32> {
    let (mut noise, mut drift) = (Noise(seed), 0.0);
    let mut reading = |index: usize| {
        drift += 0.003 * noise.normal();
        (level + 2.5 * (TAU * index as f64 / 86400.0).sin() + drift + 0.15 * noise.normal()) as f32
    };
    (0..len).map(&mut reading).collect()
}
