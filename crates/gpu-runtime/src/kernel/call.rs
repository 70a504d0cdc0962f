//! Binding a caller's kernel by name, and checking what is bound.

use std::any::TypeId;

use bytemuck::Pod;

use super::{Kernel, reflect::Variable};
use crate::{
    Buffer, Bytes, Error, Gpu, Result,
    buffer::{Access, Span},
    pipeline::SlotKind,
    pool::ALIGN,
    record::{Arg, Command, Dispatch, Words, fold_grid},
};

/// One run of a [`Kernel`], being given its arguments. A mistake in any is reported by [`Self::run`].
#[must_use = "a call does nothing until it is run"]
pub struct Call<'a> {
    kernel: &'a Kernel,
    /// The grid, or the first mistake.
    grid: Result<[u32; 3]>,
    /// One for each of the kernel's variables.
    args: Vec<Option<Arg>>,
}

pub(super) fn row_of_groups(kernel: &Kernel, threads: u64) -> Result<[u32; 3]> {
    let groups = threads.div_ceil(kernel.reflection.workgroup_size[0].into());
    let limit = kernel.gpu.capabilities().max_groups;
    if groups > limit.into() && !kernel.reflection.sees_grid {
        let message = format!(
            "{threads} threads make {groups} workgroups, and an axis holds {limit}; to have the grid folded, take \
             @builtin(num_workgroups) and number the groups as id.x + count.x * (id.y + count.y * id.z)"
        );
        return Err(kernel.reflection.error(&message, None));
    }
    fold_grid(&kernel.gpu, groups)
}

pub(super) fn checked_grid(kernel: &Kernel, grid: [u32; 3]) -> Result<[u32; 3]> {
    let limit = kernel.gpu.capabilities().max_groups;
    match grid.iter().all(|&extent| extent <= limit) {
        true => Ok(grid),
        false => {
            Err(Error::Limit(format!("{}: a grid of {grid:?}; an axis holds {limit}", kernel.pipeline.label)))
        }
    }
}

/// The WGSL scalar that `T` is, if it is one.
fn scalar_of<T: 'static>() -> Option<naga::Scalar> {
    use naga::Scalar;
    let known = [
        (TypeId::of::<f32>(), Scalar::F32),
        (TypeId::of::<u32>(), Scalar::U32),
        (TypeId::of::<i32>(), Scalar::I32),
        (TypeId::of::<f64>(), Scalar::F64),
        (TypeId::of::<u64>(), Scalar::U64),
        (TypeId::of::<i64>(), Scalar::I64),
    ];
    known.into_iter().find(|(id, _)| *id == TypeId::of::<T>()).map(|(_, scalar)| scalar)
}

impl<'a> Call<'a> {
    pub(super) fn new(kernel: &'a Kernel, grid: Result<[u32; 3]>) -> Self {
        Self { kernel, grid, args: vec![None; kernel.reflection.variables.len()] }
    }

    /// Gives the storage variable `name` a buffer or a slice of one, wherever its data now is.
    ///
    /// The elements must be of the array's scalar type, or for structs of its size; [`Buffer::cast`] says
    /// that a difference is meant. A slice that does not begin on a multiple of 256 bytes costs a copy.
    pub fn bind<T: Pod + Send + Sync>(self, name: &str, buffer: &Buffer<T>) -> Self {
        self.set(name, |variable, kind| {
            let (rust, size) = (std::any::type_name::<T>(), size_of::<T>() as u32);
            let fits = variable.element.is_none_or(|(stride, scalar)| match (scalar_of::<T>(), scalar) {
                (Some(ours), Some(theirs)) => ours == theirs,
                // Narrow elements may be packed into words, and scalars may fill a struct.
                (ours, _) => stride == size || (stride.is_multiple_of(size) && (size < 4 || ours.is_some())),
            });
            match kind {
                SlotKind::Value(_) => Err("is a uniform; pass its value with `uniform`".into()),
                _ if !fits => Err(format!("cannot be bound to a buffer of {rust} ({size} bytes each)")),
                SlotKind::Read => Ok(Arg::Exact(buffer.span.clone(), Access::Read)),
                SlotKind::Write => match buffer
                    .check_writable("it is read_write")
                    .and(buffer.span.check_words("it is read_write"))
                {
                    Ok(()) => Ok(Arg::Exact(buffer.span.clone(), Access::Update)),
                    Err(error) => Err(format!("cannot be bound: {error}")),
                },
            }
        })
    }

    /// Gives the uniform variable `name` its value, which must be laid out as WGSL lays it out.
    pub fn uniform<T: Pod>(self, name: &str, value: &T) -> Self {
        self.set(name, |variable, kind| {
            let bytes = bytemuck::bytes_of(value);
            match kind {
                SlotKind::Value(_)
                    if variable.scalar.zip(scalar_of::<T>()).is_some_and(|(theirs, ours)| theirs != ours) =>
                {
                    Err(format!("cannot be given a value of type {}", std::any::type_name::<T>()))
                }
                SlotKind::Value(size) if bytes.len() as u64 == variable.least_bytes => {
                    let mut words = Words::from_elem(0, size as usize / 4);
                    bytemuck::cast_slice_mut(&mut words)[..bytes.len()].copy_from_slice(bytes);
                    Ok(Arg::Value(words))
                }
                SlotKind::Value(_) => Err(format!(
                    "is {} bytes, but {} is {}",
                    variable.least_bytes,
                    std::any::type_name::<T>(),
                    bytes.len()
                )),
                _ => Err("is a storage buffer; pass a buffer with `bind`".into()),
            }
        })
    }

    fn set(mut self, name: &str, arg: impl FnOnce(&Variable, SlotKind) -> Result<Arg, String>) -> Self {
        let variables = &self.kernel.reflection.variables;
        let outcome = match variables.iter().position(|variable| variable.name == name) {
            None => {
                let names: Vec<_> = variables.iter().map(|variable| format!("`{}`", variable.name)).collect();
                Err(self
                    .kernel
                    .reflection
                    .error(&format!("it has no `{name}`; it has {}", names.join(", ")), None))
            }
            Some(index) => (variables[index].slot.map(|slot| arg(&variables[index], slot.kind)).transpose())
                .map(|arg| self.args[index] = arg)
                .map_err(|why| self.refuse(&variables[index], &why)),
        };
        self.grid = self.grid.and_then(|grid| outcome.map(|()| grid));
        self
    }

    fn refuse(&self, variable: &Variable, why: &str) -> Error {
        self.kernel.reflection.error(&format!("`{}` {why}", variable.name), Some(variable.line))
    }

    /// Records the call. It runs after all earlier work, and reading a buffer waits for it.
    ///
    /// # Errors
    /// [`Error::Shader`], quoting the variable's line, for a name, type or size that does not fit, a variable
    /// left unbound, or a buffer both written and bound elsewhere; [`Error::OverBudget`]; [`Error::DeviceLost`].
    pub fn run(self) -> Result<()> {
        let _span = tracing::trace_span!("dispatch", label = &*self.kernel.pipeline.label).entered();
        let (gpu, commands) = self.commands()?;
        commands.into_iter().try_for_each(|command| gpu.enqueue(command))
    }

    /// The dispatch, between the copies that its misaligned slices need.
    pub(crate) fn commands(self) -> Result<(&'a Gpu, Vec<Command>)> {
        let Kernel { gpu, pipeline, reflection } = self.kernel;
        let grid = self.grid.clone()?;
        let mut bound = Vec::new();
        for (variable, arg) in
            reflection.variables.iter().zip(&self.args).filter(|(variable, _)| variable.slot.is_some())
        {
            bound.push((variable, arg.as_ref().ok_or_else(|| self.refuse(variable, "was given no value"))?));
        }
        if grid.contains(&0) {
            return gpu.health().check().map(|()| (gpu, Vec::new()));
        }

        gpu.wants(pipeline)?;
        let (mut commands, mut after, mut args) = (Vec::new(), Vec::new(), Vec::new());
        for &(variable, arg) in &bound {
            let Arg::Exact(span, access) = arg else {
                args.push(arg.clone());
                continue;
            };
            self.check_buffer(variable, span, *access, &bound)?;
            let stride = span.storage.stride(gpu)?;
            if span.bytes.start.is_multiple_of(ALIGN)
                && span.bytes.start / stride == (span.bytes.end - 1) / stride
            {
                args.push(arg.clone());
                continue;
            }
            let scratch = Buffer::<u8>::zeros(span.len())?.span;
            commands.push(Command::copy(span, &scratch)?);
            if *access != Access::Read {
                after.push(Command::copy(&scratch, span)?);
            }
            args.push(Arg::Exact(scratch, *access));
        }
        commands.push(Command::Dispatch(Dispatch {
            pipeline: pipeline.clone(),
            args,
            immediates: Words::new(),
            grid,
            work: grid.map(u64::from).iter().product(),
        }));
        commands.append(&mut after);
        Ok((gpu, commands))
    }

    fn check_buffer(
        &self,
        variable: &Variable,
        span: &Span,
        access: Access,
        bound: &[(&Variable, &Arg)],
    ) -> Result<()> {
        let (len, limit) = (span.len(), self.kernel.gpu.capabilities().max_binding_bytes);
        if len == 0 || len.next_multiple_of(4) < variable.least_bytes {
            return Err(self.refuse(
                variable,
                &format!("needs at least {} bytes; the buffer has {len}", variable.least_bytes),
            ));
        }
        if len > limit {
            let why = format!(
                "is given {}, and a binding holds {}; run the kernel on slices",
                Bytes(len),
                Bytes(limit)
            );
            return Err(self.refuse(variable, &why));
        }
        let rival = bound.iter().find(|(other, arg)| {
            !std::ptr::eq(*other, variable)
                && matches!(arg, Arg::Exact(theirs, _) if theirs.storage.aliases(&span.storage))
        });
        match rival.filter(|_| access != Access::Read) {
            Some((other, _)) => Err(self.refuse(
                variable,
                &format!("is written, so its buffer cannot also be `{}`, even in another range", other.name),
            )),
            None => Ok(()),
        }
    }
}

impl std::fmt::Debug for Call<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Call").field("kernel", self.kernel).field("grid", &self.grid).finish_non_exhaustive()
    }
}
