//! Reading a caller's WGSL with naga: is it valid on this device, and what does it bind?

use naga::{AddressSpace, TypeInner, valid};

use crate::{
    Bytes, Capabilities, Error, Result, Subgroups,
    pipeline::{Signature, Slot, SlotKind},
};

const MAX_SOURCE_BYTES: usize = 4 << 20;

/// WebGPU's default limits on uniforms with dynamic offsets.
const MAX_UNIFORMS: usize = 8;
const MAX_UNIFORM_BYTES: u32 = 16 << 10;

/// A variable in `@group(0)`.
pub(super) struct Variable {
    pub(super) name: String,
    pub(super) line: u32,
    /// None if the entry point never uses it.
    pub(super) slot: Option<Slot>,
    /// The fewest bytes that it can be bound to.
    pub(super) least_bytes: u64,
    /// Its type, if that is a scalar.
    pub(super) scalar: Option<naga::Scalar>,
    /// For a plain array, the bytes from one element to the next, and their scalar type if they have one.
    pub(super) element: Option<(u32, Option<naga::Scalar>)>,
}

pub(crate) struct Reflection {
    label: String,
    wgsl: String,
    pub(crate) entry: String,
    pub(super) workgroup_size: [u32; 3],
    /// Whether the entry point takes `num_workgroups`, and so can undo a folded grid.
    pub(super) sees_grid: bool,
    uses_subgroups: bool,
    /// In order of binding number.
    pub(super) variables: Vec<Variable>,
}

/// An error in the shader `label`, quoting `line` of `wgsl`.
pub(crate) fn shader_error(label: &str, wgsl: &str, message: &str, line: Option<u32>) -> Error {
    let quoted = line.and_then(|line| Some((line, wgsl.lines().nth((line as usize).checked_sub(1)?)?)));
    let message = match quoted {
        Some((line, text)) => format!("line {line}: {}\n{line:>5} | {:.200}", message.trim(), text.trim()),
        None => message.trim().into(),
    };
    Error::Shader { label: label.into(), message, line }
}

/// The first line of `wgsl` that has `text`.
fn line_with(wgsl: &str, text: &str) -> Option<u32> {
    wgsl.lines().zip(1..).find_map(|(line, number)| line.contains(text).then_some(number))
}

const ENABLE_SUBGROUPS: &str = "enable subgroups;";

/// naga keeps no span of an attribute, so errors about this one look for its text.
const SIZE_ATTRIBUTE: &str = "@workgroup_size";

fn line_of(wgsl: &str, span: naga::Span) -> Option<u32> {
    span.is_defined().then(|| span.location(wgsl).line_number)
}

pub(super) fn check_size(label: &str, wgsl: &str) -> Result<()> {
    if wgsl.len() > MAX_SOURCE_BYTES {
        let message = format!(
            "the source is {}; the limit is {}",
            Bytes(wgsl.len() as u64),
            Bytes(MAX_SOURCE_BYTES as u64)
        );
        return Err(shader_error(label, "", &message, None));
    }
    Ok(())
}

/// Refuses a source that is too long or too deep to hand to a compiler.
pub(crate) fn check_depth(label: &str, wgsl: &str) -> Result<()> {
    check_size(label, wgsl)?;
    super::depth::check(wgsl).map_err(|(message, line)| shader_error(label, wgsl, &message, Some(line)))
}

/// Validates `wgsl` with no device. For a valid module that no device could run as a [`Kernel`](crate::Kernel), gives
/// the reason.
///
/// # Errors
/// [`Error::Shader`], quoting the line at fault.
pub fn check_offline(label: &str, wgsl: &str) -> Result<Option<Error>> {
    let ample = Capabilities {
        f16: true,
        f64: true,
        i64: true,
        subgroups: Some(Subgroups { min: 4, max: 128 }),
        cooperative_matrix: None,
        timestamps: false,
        max_immediate_bytes: 0,
        max_binding_bytes: u64::MAX,
        max_buffer_bytes: u64::MAX,
        max_storage_buffers: u32::MAX,
        max_workgroup_bytes: u32::MAX,
        max_workgroup_threads: u32::MAX,
        max_groups: u32::MAX,
    };
    crate::task::on_deep_stack(|| {
        let Err(no_kernel) = Reflection::new(&ample, label, wgsl) else { return Ok(None) };
        validated(label, &wgsl.replace(ENABLE_SUBGROUPS, ""), valid::Capabilities::all())
            .map(|_| Some(no_kernel))
    })
}

/// Parses and validates a caller's WGSL, which recurses deeply.
pub(super) fn validated(
    label: &str,
    wgsl: &str,
    can: valid::Capabilities,
) -> Result<(naga::Module, valid::ModuleInfo)> {
    check_depth(label, wgsl)?;
    let line_of = |span| line_of(wgsl, span);
    let fail = |message: &str, line| shader_error(label, wgsl, message, line);

    let module = naga::front::wgsl::parse_str(wgsl)
        .map_err(|error| fail(error.message(), error.labels().find_map(|(span, _)| line_of(span))))?;
    let mut validator = valid::Validator::new(valid::ValidationFlags::all(), can);
    validator
        .subgroup_stages(valid::ShaderStages::COMPUTE | valid::ShaderStages::FRAGMENT)
        .subgroup_operations(valid::SubgroupOperationSet::all());
    let info = validator.validate(&module).map_err(|error| {
        let causes =
            std::iter::successors(Some(error.as_inner() as &dyn std::error::Error), |cause| cause.source());
        let message: Vec<_> = causes.map(ToString::to_string).collect();
        // Spans run from the whole function down to the expression at fault.
        let line = error.spans().filter_map(|(span, _)| line_of(*span)).last();
        let message = message.join(": ");
        fail(
            &message,
            if message.contains("Workgroup size") { line_with(wgsl, SIZE_ATTRIBUTE) } else { line },
        )
    })?;
    Ok((module, info))
}

impl Reflection {
    pub(crate) fn new(caps: &Capabilities, label: &str, wgsl: &str) -> Result<Self> {
        // naga refuses this directive and browsers demand it; a source may have it or not.
        let wgsl = wgsl.replace(ENABLE_SUBGROUPS, "");
        let (module, info) = validated(label, &wgsl, capabilities(caps))?;
        let line_of = |span| line_of(&wgsl, span);
        let fail = |message: &str, line| shader_error(label, &wgsl, message, line);
        let size_line = line_with(&wgsl, SIZE_ATTRIBUTE);

        if let Some((handle, unset)) = module.overrides.iter().find(|(_, constant)| constant.init.is_none()) {
            let name = unset.name.as_deref().unwrap_or_default();
            return Err(fail(
                &format!("the override `{name}` needs a default; pass values as uniforms"),
                line_of(module.overrides.get_span(handle)),
            ));
        }
        let entries: Vec<_> = module
            .entry_points
            .iter()
            .enumerate()
            .filter(|(_, e)| e.stage == naga::ShaderStage::Compute)
            .collect();
        let [(index, entry)] = entries[..] else {
            return Err(fail(
                &format!("a kernel needs exactly one @compute entry point; this has {}", entries.len()),
                None,
            ));
        };
        if entry.workgroup_size_overrides.is_some() {
            return Err(fail("@workgroup_size must be constant, not an override", size_line));
        }

        let (mut variables, mut workgroup_bytes) = (Vec::new(), 0);
        for (handle, global) in module.global_variables.iter() {
            let used = !info.get_entry_point(index)[handle].is_empty();
            let (name, ty) = (global.name.clone().unwrap_or_default(), &module.types[global.ty].inner);
            let line = line_of(module.global_variables.get_span(handle));
            let refuse = |why: &str| Err(fail(&format!("`{name}` {why}"), line));
            let size = ty.size(module.to_ctx());
            let kind = match global.space {
                AddressSpace::WorkGroup if used => {
                    workgroup_bytes += u64::from(size);
                    continue;
                }
                AddressSpace::Storage { access } if access.contains(naga::StorageAccess::STORE) => {
                    SlotKind::Write
                }
                AddressSpace::Storage { .. } => SlotKind::Read,
                AddressSpace::Uniform if size <= MAX_UNIFORM_BYTES => {
                    SlotKind::Value(size.next_multiple_of(4))
                }
                AddressSpace::Uniform if used => {
                    return refuse("is a uniform of more than 16 KiB; make it var<storage>");
                }
                AddressSpace::Handle if used => {
                    return refuse("is a texture or sampler; a kernel binds only buffers");
                }
                _ => continue,
            };
            let Some(binding) = global
                .binding
                .as_ref()
                .filter(|binding| !used || (binding.group == 0 && binding.binding < 1000))
            else {
                return refuse("must be in @group(0), at a @binding below 1000");
            };
            let element = match *ty {
                TypeInner::Array { base, stride, .. } => Some((stride, module.types[base].inner.scalar())),
                _ => None,
            };
            let slot = used.then_some(Slot { binding: binding.binding, kind });
            variables.push(Variable {
                name,
                line: line.unwrap_or(1),
                slot,
                least_bytes: size.into(),
                scalar: if let TypeInner::Scalar(scalar) = *ty { Some(scalar) } else { None },
                element,
            });
        }
        variables.sort_by_key(|variable| variable.slot.map(|slot| slot.binding));

        let is_grid = |binding: &Option<naga::Binding>| {
            matches!(binding, Some(naga::Binding::BuiltIn(naga::BuiltIn::NumWorkGroups)))
        };
        let sees_grid =
            entry.function.arguments.iter().any(|argument| match &module.types[argument.ty].inner {
                TypeInner::Struct { members, .. } => members.iter().any(|member| is_grid(&member.binding)),
                _ => is_grid(&argument.binding),
            });
        let without_subgroups = capabilities(caps) - valid::Capabilities::SUBGROUP;
        let uses_subgroups = cfg!(target_family = "wasm")
            && valid::Validator::new(valid::ValidationFlags::all(), without_subgroups)
                .validate(&module)
                .is_err();
        let (entry, workgroup_size) = (entry.name.clone(), entry.workgroup_size);
        let this =
            Self { label: label.into(), wgsl, entry, workgroup_size, sees_grid, uses_subgroups, variables };
        this.check_limits(caps, workgroup_bytes).map(|()| this)
    }

    fn check_limits(&self, caps: &Capabilities, workgroup_bytes: u64) -> Result<()> {
        let slots = self.signature().slots;
        let uniforms = slots.iter().filter(|slot| matches!(slot.kind, SlotKind::Value(_))).count();
        let threads = self.workgroup_size.iter().map(|&extent| u64::from(extent)).product();
        let limits = [
            ("storage buffers", (slots.len() - uniforms) as u64, caps.max_storage_buffers.into(), "<storage"),
            ("uniforms", uniforms as u64, MAX_UNIFORMS as u64, "<uniform"),
            ("threads in a workgroup", threads, caps.max_workgroup_threads.into(), SIZE_ATTRIBUTE),
            ("bytes of workgroup memory", workgroup_bytes, caps.max_workgroup_bytes.into(), "<workgroup"),
        ];
        match limits.into_iter().find(|(_, used, limit, _)| used > limit) {
            Some((what, used, limit, declared)) => Err(self.error(
                &format!("it uses {used} {what}; the limit is {limit}"),
                line_with(&self.wgsl, declared),
            )),
            None => Ok(()),
        }
    }

    /// The source as this platform's compiler wants it, with every line where it was.
    pub(crate) fn for_target(&self) -> String {
        format!("{}{}", if self.uses_subgroups { ENABLE_SUBGROUPS } else { "" }, self.wgsl)
    }

    pub(crate) fn signature(&self) -> Signature {
        Signature {
            slots: self.variables.iter().filter_map(|variable| variable.slot).collect(),
            immediate_bytes: 0,
        }
    }

    pub(super) fn error(&self, message: &str, line: Option<u32>) -> Error {
        shader_error(&self.label, &self.wgsl, message, line)
    }
}

fn capabilities(caps: &Capabilities) -> valid::Capabilities {
    use valid::Capabilities as Can;
    let mut can = Can::default();
    can.set(Can::SHADER_FLOAT16, caps.f16);
    can.set(Can::FLOAT64, caps.f64);
    can.set(Can::SHADER_INT64, caps.i64);
    can.set(Can::SUBGROUP, caps.subgroups.is_some());
    can
}
