//! Binding layouts, shared by all pipelines that bind alike.

use std::{
    num::NonZeroU64,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use warpweft_shaders::Interface;

use crate::{Result, health::Health, turnstile::LastHandle};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum SlotKind {
    Read,
    Write,
    /// A uniform of this many bytes, passed by value in a slot of the parameter ring.
    Value(u32),
}

/// One binding of group 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Slot {
    pub(crate) binding: u32,
    pub(crate) kind: SlotKind,
}

/// What a pipeline binds, in order of binding number.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    pub(crate) slots: Vec<Slot>,
    pub(crate) immediate_bytes: u32,
}

impl Signature {
    pub(crate) fn of(interface: &Interface, immediates: bool) -> Self {
        let buffers =
            interface.bindings.iter().map(|b| if b.writable { SlotKind::Write } else { SlotKind::Read });
        let kinds = buffers.chain((!immediates).then_some(SlotKind::Value(interface.param_bytes())));
        Self {
            slots: kinds.zip(0..).map(|(kind, binding)| Slot { binding, kind }).collect(),
            immediate_bytes: if immediates { interface.param_bytes() } else { 0 },
        }
    }
}

pub(crate) struct Layout {
    pub(crate) id: u64,
    pub(crate) signature: Signature,
    pub(crate) group: wgpu::BindGroupLayout,
    pub(crate) pipeline: wgpu::PipelineLayout,
    /// A cache may keep pipelines for longer than their device's other objects.
    _last: LastHandle,
}

impl Layout {
    pub(crate) fn new(health: &Arc<Health>, signature: Signature) -> Result<Arc<Self>> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let entry = |&Slot { binding, kind }: &Slot| {
            let (ty, size) = match kind {
                SlotKind::Value(bytes) => (wgpu::BufferBindingType::Uniform, NonZeroU64::new(bytes.into())),
                _ => (wgpu::BufferBindingType::Storage { read_only: kind == SlotKind::Read }, None),
            };
            let ty =
                wgpu::BindingType::Buffer { ty, has_dynamic_offset: size.is_some(), min_binding_size: size };
            wgpu::BindGroupLayoutEntry { binding, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None }
        };
        let entries: Vec<_> = signature.slots.iter().map(entry).collect();
        health.guard(|| {
            let label = Some("warpweft");
            let group = health
                .device
                .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
            let pipeline = health.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                label,
                bind_group_layouts: &[Some(&group)],
                immediate_size: signature.immediate_bytes,
            });
            Arc::new(Self {
                id: NEXT.fetch_add(1, Relaxed),
                signature,
                group,
                pipeline,
                _last: LastHandle::new(&health.device),
            })
        })
    }
}
