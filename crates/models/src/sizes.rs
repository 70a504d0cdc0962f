//! Checks on the numbers in a model's settings.

/// The largest size: far above any real one, and small enough that the product of two fits 64 bits.
const MAX_SIZE: usize = 1 << 24;

/// Refuses a size that is 0 or absurd, by its name.
pub(crate) fn check_sizes(sizes: &[(&str, usize)]) -> Result<(), String> {
    match sizes.iter().find(|(_, size)| !(1..=MAX_SIZE).contains(size)) {
        Some((name, size)) => Err(format!("{name} is {size}; it must be from 1 to {MAX_SIZE}")),
        None => Ok(()),
    }
}

pub(crate) fn check_multiple(
    (name, size): (&str, usize),
    (of, divisor): (&str, usize),
) -> Result<(), String> {
    check_sizes(&[(name, size), (of, divisor)])?;
    if size.is_multiple_of(divisor) {
        Ok(())
    } else {
        Err(format!("{name} {size} is not a multiple of {of} {divisor}"))
    }
}

pub(crate) fn check_epsilon(name: &str, epsilon: f64) -> Result<(), String> {
    if (0.0..f64::INFINITY).contains(&epsilon) {
        Ok(())
    } else {
        Err(format!("{name} {epsilon} is negative or not finite"))
    }
}
