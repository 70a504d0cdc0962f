//! The configurations that a device offers a tuner: the hand-picked ones, and for floats every sensible tile besides.

use std::{cell::RefCell, collections::HashMap, rc::Rc, sync::LazyLock};

use warpweft_runtime::{Gpu, internal::Candidate};
use warpweft_shaders::kernels::{DType, Engine, Tile};

use super::configs::{CONFIGS, Config, Hardware};

pub(super) struct Menu {
    pub(super) configs: Vec<Config>,
    /// The same, as a tuner sees them.
    pub(super) candidates: Vec<Candidate>,
    /// How many of them, from the first, are hand-picked.
    pub(super) usual: usize,
}

/// Which configurations suit the factors.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Range {
    /// The hand-picked register tiles.
    Plain,
    /// Those and the matrix units, which no register tile comes near.
    MatrixUnits,
    /// Every register tile.
    Wide,
}

/// Each tile with 64 to 512 threads whose steps and prefetches fit in registers, named `MxNxK/ROWSxCOLUMNS/SLICES`.
static TILES: LazyLock<Vec<(String, Tile)>> = LazyLock::new(|| {
    let sides = [16, 32, 64, 128];
    let mut tiles = Vec::new();
    for [m, n] in sides.into_iter().flat_map(|m| sides.map(|n| [m, n])) {
        for [k, slices] in [8, 16, 32, 64].into_iter().flat_map(|k| [1, 2, 4, 8].map(|slices| [k, slices])) {
            for [thread_m, thread_n] in [[4, 4], [4, 8], [8, 4], [8, 8]] {
                let tile = Tile { m, n, k, thread_m, thread_n, slices };
                let engine = Engine::Registers(tile);
                if (64..=512).contains(&engine.threads())
                    && (4..=32).contains(&(k / slices))
                    && prefetched(tile) <= 32
                    && CONFIGS.iter().all(|config| config.engine != engine)
                {
                    tiles.push((format!("{m}x{n}x{k}/{thread_m}x{thread_n}/{slices}"), tile));
                }
            }
        }
    }
    tiles
});

/// The elements of the next slabs that each thread holds.
fn prefetched(tile: Tile) -> u32 {
    (tile.m + tile.n) * tile.k / Engine::Registers(tile).threads()
}

/// `tile` with guesses at what is measured for the hand-picked ones. They decide only how far K is split.
fn estimated(name: &'static str, tile: Tile) -> Config {
    let (engine, sums) = (Engine::Registers(tile), tile.thread_m * tile.thread_n);
    let registers = 48 + sums * 3 / 2 + prefetched(tile);
    let resident = (65536 / (engine.threads() * registers)).clamp(1, 8);
    Config { name, engine, rate: 11.5 * (sums as f32).sqrt(), resident }
}

fn candidate(config: &Config) -> Candidate {
    let [m, n, k] = config.engine.extent();
    let threads = config.engine.threads();
    let knobs = match config.engine {
        Engine::Registers(tile) => [m, n, k, threads, tile.thread_m, tile.thread_n, tile.slices, 1],
        Engine::Cooperative(_) => [m, n, k, threads, 8, 8, 1, 2],
    };
    Candidate { name: config.name.into(), knobs }
}

/// Makes the table that the first product on `gpu` would otherwise stop for.
pub fn prepare(gpu: &Gpu) {
    Menu::of(Hardware::of(gpu, DType::F32), Range::Wide);
}

impl Menu {
    pub(super) fn of(hardware: Hardware, range: Range) -> Rc<Self> {
        thread_local!(static KNOWN: RefCell<HashMap<(Hardware, Range), Rc<Menu>>> = RefCell::default());
        let make = || {
            let fit = |config: Config| config.on(hardware, range == Range::MatrixUnits);
            let mut configs: Vec<_> = CONFIGS.iter().copied().filter_map(fit).collect();
            let usual = configs.len();
            if range == Range::Wide {
                configs.extend(TILES.iter().filter_map(|(name, tile)| fit(estimated(name, *tile))));
            }
            Rc::new(Self { candidates: configs.iter().map(candidate).collect(), configs, usual })
        };
        KNOWN.with_borrow_mut(|known| known.entry((hardware, range)).or_insert_with(make).clone())
    }
}
