//! A solar system in a typed potential. The integrator is a formula too, so one text runs on a GPU and on the CPU.
//!
//! Bodies are held as seen from the sun, since that is where the potential is measured from. The steps are leapfrog's, with
//! each velocity half a step behind its position: an orbit's energy then wobbles, but does not drift.

use std::collections::HashMap;

use warpweft_expr::{Axis, Error, Evaluator, Formula, Inputs, Result, Tier};
use warpweft_runtime::{Buffer, Gpu};

/// The first bodies, which stay until they are flung away. The rest are dust, which lives for a while and starts afresh.
pub const PLANETS: u64 = 7;

/// The time in a step.
pub const STEP: f32 = 0.002;

/// A longer formula, at every pixel of every frame, could hang the page of someone who has only followed a link.
const MAX_OPERATIONS: usize = 1000;

/// A body of age 0 has just been placed, and gets the velocity of a circular orbit. `da` and `db` are the sun's move.
const LEAPFROG: &str = "
    n = round(index)
    is_planet = n < planets
    home = if(is_planet, 0.2 * 1.31^n, 0.16 + 1.5 fract(0.754878 n))
    angle = 2π fract(0.56984 n)
    life = if(is_planet, inf, 4 + 8 fract(0.414214 n))

    turning = sqrt(max(x gx + y gy, 0)) / hypot(x, y)
    u1 = if(age == 0, -y turning - 0.5 gx dt, u - gx dt)
    v1 = if(age == 0, x turning - 0.5 gy dt, v - gy dt)
    x1 = x + u1 dt - da
    y1 = y + v1 dt - db
    stays = hypot(x1, y1) < 6 and age < life
    if(stays, x1, home cos(angle)), if(stays, y1, home sin(angle)), u1, v1, if(stays, age + dt, 0)";

/// The rows of the state, as that formula names and gives them.
const STATE: [&str; 5] = ["x", "y", "u", "v", "age"];

/// A function of `x` and `y` from the sun, their length `r`, the time `t`, and any parameters.
#[derive(Clone, Debug)]
pub struct Potential {
    value: Formula,
    /// The value, and its derivatives by `x` and `y`.
    pub gradient: Formula,
}

impl Potential {
    /// # Errors
    /// If `text` is no formula, has several outputs, or is too long.
    pub fn parse(text: &str) -> Result<Self> {
        // Faults are looked for in the text as it was typed.
        let mut value = Formula::parse(text)?;
        if value.operations() > MAX_OPERATIONS {
            return Err(Error::Invalid(format!(
                "the formula has more than {MAX_OPERATIONS} operations, too many for every pixel"
            )));
        }
        if value.outputs().len() != 1 || value.is_equation() {
            return Err(Error::Invalid(
                "a potential is one value, such as -1/r, and no equation or list".into(),
            ));
        }
        if value.variable_index("r").is_ok() {
            value = Formula::parse(&format!("r = hypot(x, y);\n{text}")).map_err(|_| {
                Error::Invalid("`r` is the distance from the sun; give this variable another name".into())
            })?;
        }
        Ok(Self { gradient: value.with_gradient(["x", "y"])?, value })
    }

    /// The variables that are the user's to set.
    pub fn parameters(&self) -> impl Iterator<Item = &str> {
        self.value.variables().iter().map(String::as_str).filter(|name| !["x", "y", "t"].contains(name))
    }
}

/// A potential's evaluators.
struct Forces {
    potential: Potential,
    value: Evaluator,
    gradient: Evaluator,
    /// Whether the text has stood long enough to be worth a compiled shader.
    is_settled: bool,
}

impl Forces {
    fn new(potential: Potential, gpu: Option<&Gpu>) -> Result<Self> {
        let (value, gradient) =
            (Evaluator::new(&potential.value, gpu)?, interpreted(&potential.gradient, gpu)?);
        Ok(Self { potential, value, gradient, is_settled: false })
    }
}

/// An evaluator that never compiles a shader of its own, which would gain nothing on a few thousand bodies.
///
/// # Errors
/// If the device is lost.
pub fn interpreted(formula: &Formula, gpu: Option<&Gpu>) -> Result<Evaluator> {
    Evaluator::new(formula, gpu)?.pin(if gpu.is_some() { Tier::Interpreted } else { Tier::Cpu })
}

/// Bodies and a sun. On a GPU, nothing here reads anything back.
pub struct System {
    gpu: Option<Gpu>,
    bodies: u64,
    forces: Forces,
    leapfrog: Evaluator,
    state: Buffer<f32>,
    gradient: Buffer<f32>,
    parameters: HashMap<String, f32>,
    sun: [f32; 2],
    time: f64,
}

impl System {
    /// Bodies on circular orbits around a sun at the origin.
    ///
    /// # Errors
    /// If the device fails, as for every method.
    pub fn new(potential: Potential, bodies: u64, gpu: Option<&Gpu>) -> Result<Self> {
        let mut system = Self {
            gpu: gpu.cloned(),
            bodies,
            forces: Forces::new(potential, gpu)?,
            leapfrog: interpreted(&Formula::parse(LEAPFROG)?, gpu)?,
            state: Buffer::zeros(STATE.len() as u64 * bodies)?,
            gradient: Buffer::zeros(3 * bodies)?,
            parameters: HashMap::new(),
            sun: [0.0; 2],
            time: 0.0,
        };
        system.restart().map(|()| system)
    }

    /// Puts every body back on a circular orbit.
    pub fn restart(&mut self) -> Result<()> {
        self.state.write(&vec![f32::INFINITY; self.state.len() as usize])?;
        self.time = 0.0;
        self.step(0.0, self.sun)
    }

    /// The bodies go on from where they are. This uploads bytecode, and compiles nothing.
    pub fn set_potential(&mut self, potential: Potential) -> Result<()> {
        self.forces = Forces::new(potential, self.gpu.as_ref())?;
        Ok(())
    }

    /// Lets the field's evaluator compile the present potential in the background.
    pub fn settle(&mut self) {
        self.forces.is_settled = true;
    }

    /// How the field was last evaluated.
    pub fn tier(&self) -> Tier {
        self.forces.value.tier()
    }

    /// A parameter is 1 until it is set.
    pub fn set_parameter(&mut self, name: &str, value: f32) {
        self.parameters.insert(name.into(), value);
    }

    /// Where the sun is.
    pub fn sun(&self) -> [f32; 2] {
        self.sun
    }

    /// The bodies' `x` and `y` from the sun.
    pub fn places(&self) -> Result<[Buffer<f32>; 2]> {
        Ok([self.row(&self.state, 0)?, self.row(&self.state, 1)?])
    }

    /// Goes on by `dt`, in which time the sun moves to `sun`.
    pub fn step(&mut self, dt: f32, sun: [f32; 2]) -> Result<()> {
        let [x, y] = self.places()?;
        self.forces.gradient.run_into(&self.inputs().column("x", &x).column("y", &y), &self.gradient)?;
        let mut inputs = Inputs::new()
            .axis("index", Axis::linspace(0.0..=(self.bodies - 1) as f64, self.bodies))
            .column("gx", &self.row(&self.gradient, 1)?)
            .column("gy", &self.row(&self.gradient, 2)?)
            .parameter("planets", PLANETS as f32)
            .parameter("dt", dt)
            .parameter("da", sun[0] - self.sun[0])
            .parameter("db", sun[1] - self.sun[1]);
        for (index, name) in (0..).zip(STATE) {
            inputs = inputs.column(name, &self.row(&self.state, index)?);
        }
        (self.sun, self.time) = (sun, self.time + f64::from(dt));
        self.leapfrog.run_into(&inputs, &self.state)
    }

    /// Fills `out` with the potential at each pixel of a picture that has the origin in its middle, top row first.
    pub fn field(&self, [width, height]: [u32; 2], pixels_per_unit: f32, out: &Buffer<f32>) -> Result<()> {
        let [right, top] = [width, height].map(|side| f64::from(side as f32 / 2.0 / pixels_per_unit));
        let [a, b] = self.sun.map(f64::from);
        let inputs = (self.inputs())
            .axis("x", Axis::centers(-right - a..right - a, width.into()))
            .axis("y", Axis::centers(top - b..-top - b, height.into()));
        match self.forces.value.clone() {
            value if self.gpu.is_some() && !self.forces.is_settled => value.pin(Tier::Interpreted)?,
            value => value,
        }
        .run_into(&inputs, out)
    }

    fn inputs(&self) -> Inputs {
        let set =
            |inputs: Inputs, name| inputs.parameter(name, self.parameters.get(name).copied().unwrap_or(1.0));
        self.forces.potential.parameters().fold(Inputs::new().parameter("t", self.time as f32), set)
    }

    fn row(&self, rows: &Buffer<f32>, index: u64) -> Result<Buffer<f32>> {
        Ok(rows.slice(index * self.bodies..(index + 1) * self.bodies)?)
    }
}

#[cfg(test)]
mod tests;
