//! Numbers as people and spreadsheets write them.

const MISSING: &[&str] = &[
    "", "na", "n/a", "n.a.", "<na>", "nan", "nat", "null", "none", "nil", "missing", "\\n", ".", "..", "?",
    "-", "--", "–", "—", "#n/a", "#div/0!", "#value!", "#num!", "#ref!", "#name?", "#null!",
];

/// Every decimal of up to this many digits survives a trip through f64.
const SAFE_DIGITS: usize = 15;

pub(super) fn is_missing(cell: &str) -> bool {
    MISSING.iter().any(|word| word.eq_ignore_ascii_case(cell))
}

/// The cell as text that Rust parses, if it has this decimal mark and perhaps the other between thousands.
pub(super) fn normalise(cell: &str, mark: char) -> Option<String> {
    for (word, digit) in [("false", "0"), ("true", "1")] {
        if cell.eq_ignore_ascii_case(word) {
            return Some(digit.into());
        }
    }
    let ascii: String = cell.chars().map(to_ascii).collect();
    let (negative, unsigned) = split_sign(&ascii);
    let (body, percent) =
        unsigned.strip_suffix('%').map_or((unsigned, false), |body| (body.trim_end(), true));
    let (mantissa, exponent) = match body.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, exponent.parse::<i32>().ok()?),
        None => (body, 0),
    };
    let (whole, fraction) = mantissa.split_once(mark).unwrap_or((mantissa, ""));
    if whole.is_empty() && fraction.is_empty() || !is_digits(fraction) || !is_grouped(whole) {
        return None;
    }
    let whole: String = whole.chars().filter(char::is_ascii_digit).collect();
    let (sign, exponent) =
        (if negative { "-" } else { "" }, exponent.saturating_sub(if percent { 2 } else { 0 }));
    Some(format!("{sign}{whole}.{fraction}e{exponent}"))
}

fn to_ascii(c: char) -> char {
    match c {
        '−' | '–' => '-',
        '’' => '\'',
        // The full-width forms are ASCII, shifted.
        '！'..='～' => char::from((u32::from(c) - 0xfee0) as u8),
        _ if c.is_whitespace() => ' ',
        _ => c,
    }
}

/// Whether the number is negative, as in `-1`, `1-` and `(1)`, and the rest without a sign of currency.
fn split_sign(cell: &str) -> (bool, &str) {
    fn bare(text: &str) -> &str {
        text.trim_matches([' ', '$', '€', '£', '¥', '₹'])
    }
    let cell = bare(cell);
    let bracketed = || cell.strip_prefix('(')?.strip_suffix(')');
    match cell.strip_prefix('-').or_else(|| cell.strip_suffix('-')).or_else(bracketed) {
        Some(rest) => (true, bare(rest)),
        None => (false, bare(cell.strip_prefix('+').unwrap_or(cell))),
    }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}

/// Whether `whole` is digits, perhaps in threes, or in the twos and a last three of India.
fn is_grouped(whole: &str) -> bool {
    let Some(separator) = whole.chars().find(|c| !c.is_ascii_digit()) else { return true };
    let groups: Vec<&str> = whole.split(separator).collect();
    let [first, middle @ .., last] = &groups[..] else { return false };
    let all_of = |length| middle.iter().all(|group| group.len() == length);
    matches!(separator, ',' | '.' | ' ' | '\'')
        && groups.iter().all(|group| is_digits(group))
        && (1..=3).contains(&first.len())
        && !first.starts_with('0')
        && last.len() == 3
        && (all_of(3) || separator == ',' && all_of(2))
}

/// Whether `value`, which Rust parsed from `text`, lacks digits that the text has. One out of range lacks all.
pub(super) fn lost_digits(text: &str, value: f64) -> bool {
    if value == 0.0 || !value.is_finite() {
        return text.bytes().take_while(|b| !matches!(b, b'e' | b'E')).any(|b| matches!(b, b'1'..=b'9'));
    }
    if text.len() <= SAFE_DIGITS {
        return false;
    }
    let digits_of = |text: &str| {
        let mantissa = text.split(['e', 'E']).next().unwrap_or(text);
        mantissa.chars().filter(char::is_ascii_digit).collect::<String>().trim_matches('0').to_owned()
    };
    // Programs print floats with up to 17 digits. Only a whole number is taken to mean each of so few.
    let is_whole = value.abs() >= 2f64.powi(53)
        && text.trim_end_matches(".e0").bytes().skip(1).all(|b| b.is_ascii_digit());
    if is_whole {
        return digits_of(text) != digits_of(&format!("{value:.0}"));
    }
    let significant =
        text.bytes().take_while(|b| !matches!(b, b'e' | b'E')).skip_while(|b| !matches!(b, b'1'..=b'9'));
    if significant.filter(u8::is_ascii_digit).count() <= 17 {
        return false;
    }
    let digits = digits_of(text);
    // No f64 has more than 767 digits.
    digits.len() > 17 && digits != digits_of(&format!("{value:.*e}", digits.len().min(800) - 1))
}
