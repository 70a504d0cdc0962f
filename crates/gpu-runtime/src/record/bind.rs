//! A cache of bind groups: creating one costs more than all the rest of a dispatch.

use std::{num::NonZeroU64, sync::Arc};

use hashbrown::{HashMap, HashSet};
use smallvec::SmallVec;

use crate::{Result, health::Health, pipeline::Layout};

/// Past this many, the cache starts again. A model's run needs a few hundred.
const CAPACITY: usize = 8192;

/// One binding of a group.
pub(super) struct Resource<'a> {
    pub(super) raw: &'a wgpu::Buffer,
    /// None for a buffer that the cache must not keep alive.
    pub(super) id: Option<u64>,
    pub(super) offset: u64,
    pub(super) size: u64,
}

/// A layout's id, and the id, offset and size of each binding.
type Key = (u64, SmallVec<[[u64; 3]; 6]>);

#[derive(Default)]
pub(super) struct BindGroups(HashMap<Key, wgpu::BindGroup>);

impl BindGroups {
    pub(super) fn get(
        &mut self,
        health: &Arc<Health>,
        layout: &Layout,
        resources: &[Resource<'_>],
    ) -> Result<wgpu::BindGroup> {
        let names = resources.iter().map(|resource| Some([resource.id?, resource.offset, resource.size]));
        let key = names.collect::<Option<_>>().map(|names| (layout.id, names));
        if let Some(group) = key.as_ref().and_then(|key| self.0.get(key)) {
            return Ok(group.clone());
        }

        let entries: SmallVec<[_; 8]> = (layout.signature.slots.iter().zip(resources))
            .map(|(slot, &Resource { raw, offset, size, .. })| wgpu::BindGroupEntry {
                binding: slot.binding,
                resource: wgpu::BindingResource::Buffer(wgpu::BufferBinding {
                    buffer: raw,
                    offset,
                    size: NonZeroU64::new(size),
                }),
            })
            .collect();
        let descriptor =
            wgpu::BindGroupDescriptor { label: Some("warpweft"), layout: &layout.group, entries: &entries };
        let group = health.guard(|| health.device.create_bind_group(&descriptor))?;
        if let Some(key) = key {
            if self.0.len() >= CAPACITY {
                self.0.clear();
            }
            self.0.insert(key, group.clone());
        }
        Ok(group)
    }

    /// Drops the groups that keep any of these allocations alive.
    pub(super) fn forget(&mut self, ids: &HashSet<u64>) {
        self.0.retain(|(_, names), _| !names.iter().any(|[id, ..]| ids.contains(id)));
    }
}
