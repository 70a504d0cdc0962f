use std::f64::consts::TAU;

use warpweft_runtime::AdapterKind;

use super::*;

fn everywhere(test: impl Fn(Option<&Gpu>) -> Result<()>) -> Result<()> {
    test(None).and_then(|()| test(Some(&Gpu::open()?)))
}

/// Each body's position, and its velocity at that time under the potential -m/r.
fn bodies(system: &System, m: f64) -> Result<Vec<[f64; 4]>> {
    let (state, count) = (system.state.to_vec()?, system.bodies as usize);
    let body = |index: usize| {
        let [x, y, u, v] = [0, 1, 2, 3].map(|row| f64::from(state[row * count + index]));
        let kick = m / x.hypot(y).powi(3) * f64::from(STEP) / 2.0;
        [x, y, u - x * kick, v - y * kick]
    };
    Ok((0..count).map(body).collect())
}

#[test]
fn a_circular_orbit_keeps_its_energy_over_many_turns() -> Result<()> {
    const M: f64 = 4.0;
    everywhere(|gpu| {
        let mut system = System::new(Potential::parse("-m / r")?, PLANETS, gpu)?;
        system.set_parameter("m", M as f32);
        let radii: Vec<_> = bodies(&system, M)?.iter().map(|[x, y, ..]| x.hypot(*y)).collect();
        let steps_a_turn = TAU * (radii[0].powi(3) / M).sqrt() / f64::from(STEP);
        // A software driver takes milliseconds over a step.
        let turns = if gpu.is_some_and(|gpu| gpu.info().kind == AdapterKind::Software) { 10 } else { 100 };
        let (mut turned, mut last) = (0.0, 0.0);
        for _ in 0..4 * turns {
            (0..(steps_a_turn / 4.0).ceil() as u32).try_for_each(|_| system.step(STEP, [0.0; 2]))?;
            let bodies = bodies(&system, M)?;
            for ([x, y, u, v], radius) in bodies.iter().zip(&radii) {
                let (energy, circular) = ((u * u + v * v) / 2.0 - M / x.hypot(*y), -M / (2.0 * radius));
                assert!((energy / circular - 1.0).abs() < 1e-4, "{energy} for {circular} on {gpu:?}");
                assert!((x.hypot(*y) / radius - 1.0).abs() < 2e-3);
            }
            let angle = bodies[0][1].atan2(bodies[0][0]);
            (turned, last) = (turned + (angle - last).rem_euclid(TAU), angle);
        }
        let by_kepler = system.time / (steps_a_turn * f64::from(STEP));
        assert!(by_kepler >= f64::from(turns) && (turned / TAU / by_kepler - 1.0).abs() < 2e-3, "{turned}");
        Ok(())
    })
}

#[test]
fn the_field_follows_the_sun_and_the_bodies_stay_behind() -> Result<()> {
    everywhere(|gpu| {
        let mut system = System::new(Potential::parse("x + 10y + k")?, PLANETS, gpu)?;
        let before = system.places()?[0].to_vec()?;
        system.step(0.0, [0.5, 1.0])?;
        assert!(system.places()?[0].to_vec()?.iter().zip(before).all(|(now, before)| *now == before - 0.5));
        let field = Buffer::zeros(4)?;
        system.field([2, 2], 1.0, &field)?;
        assert_eq!(field.to_vec()?, [-5.0, -4.0, -15.0, -14.0]);
        Ok(())
    })
}

#[test]
fn a_body_that_is_lost_starts_afresh() -> Result<()> {
    everywhere(|gpu| {
        let mut system = System::new(Potential::parse("sqrt(-1 - r)")?, 20, gpu)?;
        let homes = system.places()?[0].to_vec()?;
        for text in ["sqrt(-1 - r)", "-1e30 x"] {
            system.set_potential(Potential::parse(text)?)?;
            system.step(STEP, [0.0; 2])?;
            assert_eq!(system.places()?[0].to_vec()?, homes);
        }
        Ok(())
    })
}

#[test]
fn a_potential_is_one_short_value() -> Result<()> {
    assert!(Potential::parse("-m / r + a sin(t) x")?.parameters().eq(["m", "a"]));
    assert!(Potential::parse("r = 2; r x")?.parameters().eq([""; 0]));
    assert_eq!(Potential::parse("r + *").unwrap_err().diagnostic().unwrap().span, 4..5);
    let doubling = "f(x) = sin(sin(sin(sin(x)))); g(x) = f(f(f(f(f(f(x)))))); h(x) = g(g(g(g(g(g(g(x))))))); h(h(h(h(h(h(h(r)))))))";
    for (text, reason) in
        [("x, y", "one value"), ("x^2 + y^2 = 1", "no equation"), (doubling, "more than 1000")]
    {
        assert!(Potential::parse(text).unwrap_err().to_string().contains(reason), "{text}");
    }
    Ok(())
}
