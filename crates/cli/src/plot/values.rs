//! Reading the values of options.

use warpweft_expr::Formula;
use warpweft_viz::{ColorScale, Levels, Reduce};

type Parsed<T> = Result<T, String>;

/// The library's limits on a picture, which it would apply only after the input is read.
const MAX_SIDE: u64 = 1 << 15;
const MAX_PIXELS: u64 = 1 << 28;

const REDUCTIONS: [(&str, Reduce); 6] = [
    ("count", Reduce::Count),
    ("sum", Reduce::Sum),
    ("mean", Reduce::Mean),
    ("min", Reduce::Min),
    ("max", Reduce::Max),
    ("magnitude", Reduce::Magnitude),
];

#[derive(Clone)]
pub(super) enum Limit {
    Number(f64),
    /// As it was typed, since `--dates` says how to read it.
    Date(String),
}

pub(super) type Limits = [Option<Limit>; 2];

/// A finite number, or a constant such as `2pi`.
fn number(text: &str) -> Parsed<f64> {
    let constant = || Formula::parse_with(text, [""; 0]).and_then(|formula| formula.at(&[])).ok()?.pop();
    let value = text.trim().parse().ok().or_else(constant);
    value.filter(|value| value.is_finite()).ok_or_else(|| format!("{:?} is no finite number", text.trim()))
}

pub(super) fn limits(text: &str) -> Parsed<Limits> {
    let [from, to] = text.split(',').map(str::trim).collect::<Vec<_>>()[..] else {
        return Err("give two ends with a comma between them, such as -1,1 or 0,".into());
    };
    let limit = |end: &str| match end {
        "" => Ok(None),
        _ if warpweft_io::table::looks_like_date(end) => Ok(Some(Limit::Date(end.into()))),
        _ => number(end).map(|value| Some(Limit::Number(value))),
    };
    Ok([limit(from)?, limit(to)?])
}

pub(super) fn angles(text: &str) -> Parsed<[f64; 2]> {
    let (around, above) = text.split_once(',').ok_or("give two angles in degrees, such as 30,25")?;
    let angles = [number(around)?, number(above)?];
    if angles[1].abs() <= 90.0 { Ok(angles) } else { Err("the second angle is from -90 to 90".into()) }
}

fn pair(text: &str, example: &str) -> Parsed<[u64; 2]> {
    let sides = text.split_once(['x', 'X', '×', ',']);
    let sides = sides.and_then(|(a, b)| Some([a.trim().parse().ok()?, b.trim().parse().ok()?]));
    sides.ok_or_else(|| format!("give two whole numbers, such as {example}"))
}

pub(super) fn size(text: &str) -> Parsed<[u32; 2]> {
    let sides = pair(text, "800x600")?;
    if !sides.iter().all(|side| (1..=MAX_SIDE).contains(side)) || sides[0] * sides[1] > MAX_PIXELS {
        return Err(format!("a side is from 1 to {MAX_SIDE}, and both multiply to at most {MAX_PIXELS}"));
    }
    Ok(sides.map(|side| side as u32))
}

pub(super) fn shape(text: &str) -> Parsed<[usize; 2]> {
    let sides = pair(text, "480x640")?;
    if !sides.iter().all(|side| (1..=i32::MAX as u64).contains(side)) {
        return Err(format!("a side is from 1 to {}", i32::MAX));
    }
    Ok(sides.map(|side| side as usize))
}

pub(super) fn bins(text: &str) -> Parsed<(u32, Option<u32>)> {
    match text.trim().parse() {
        Ok(count @ 1..=0x10_0000) => Ok((count, None)),
        Err(_) if text.contains(['x', 'X', '×', ',']) => size(text).map(|[across, up]| (across, Some(up))),
        _ => Err("give a whole number from 1 to 1048576".into()),
    }
}

pub(super) fn reduce(text: &str) -> Parsed<Reduce> {
    let found = REDUCTIONS.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
    found
        .map(|&(_, reduce)| reduce)
        .ok_or_else(|| format!("give one of {}", REDUCTIONS.map(|r| r.0).join(", ")))
}

pub(super) fn name_of(reduce: Reduce) -> &'static str {
    REDUCTIONS.iter().find(|(_, known)| *known == reduce).map_or("", |(name, _)| name)
}

pub(super) fn color_scale(text: &str) -> Parsed<ColorScale> {
    let (name, value) = text.split_once('=').map_or((text, None), |(name, value)| (name, Some(value)));
    match (name.to_ascii_lowercase().as_str(), value.map(number).transpose()?) {
        ("linear", None) => Ok(ColorScale::Linear),
        ("log", None) => Ok(ColorScale::Log),
        ("equalised" | "equalized", None) => Ok(ColorScale::Equalized),
        ("symlog", edge) => Ok(ColorScale::SymLog(edge.unwrap_or(1.0))),
        ("diverging", centre) => Ok(ColorScale::Diverging(centre.unwrap_or(0.0))),
        _ => Err("give linear, log, equalized, symlog[=EDGE] or diverging[=CENTRE]".into()),
    }
}

pub(super) fn levels(text: &str) -> Parsed<Levels> {
    // No lines at all is of no use, so 0 is the level.
    if let Ok(count @ 1..) = text.trim().parse() {
        return Ok(Levels::About(count));
    }
    text.strip_suffix(',').unwrap_or(text).split(',').map(number).collect::<Parsed<_>>().map(Levels::At)
}
